// llama.cpp passes structs by value and moves their fields between releases, so this is compiled for each build.

#include "runtime/plugin.hpp"

#include <algorithm>

#include "library.hpp"
#include "node_clock.hpp"
#include "runtime/decoder.hpp"
#include "spec.hpp"
#include "tokenizer.hpp"

// Release 1.0 deprecates llama_decode, but the builds before it have nothing else.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace inferometer::llama {
namespace {

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

ggml_type cache_type_named(const std::string& name) {
  const std::array types{GGML_TYPE_F16, GGML_TYPE_F32, GGML_TYPE_BF16, GGML_TYPE_Q8_0, GGML_TYPE_Q4_0};
  return *std::ranges::find(types, name, ggml_type_name);
}

llama_flash_attn_type flash_attention_named(const std::string& name) {
  if (name == "auto") return LLAMA_FLASH_ATTN_TYPE_AUTO;
  return name == "on" ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
}

/// "on" or "off" by the log of a new context; empty if that does not tell.
std::string logged_flash_attention(const Messages& messages) {
  const std::string setting = messages.between("llama_context: flash_attn", '\n');
  if (setting.ends_with("= enabled")) return "on";
  if (setting.ends_with("= disabled")) return "off";
  if (messages.has("Flash Attention enabled") || messages.has("Flash Attention was auto, set to enabled")) return "on";
  const bool is_off =
      messages.has("Flash Attention not supported") || messages.has("Flash Attention was auto, set to disabled");
  return is_off ? "off" : "";
}

ggml_backend_dev_t find_gpu(const Library& library, const Device& device) {
  if (device.index < std::ssize(library.gpus)) return library.gpus[device.index];
  fail(ErrorKind::unavailable, "this llama.cpp finds {}, so it has no {}. Name a build for your GPU with --library",
       count_of(library.gpus.size(), "GPU"), to_string(device));
}

Owned<llama_model> load_model(const Library& library, const Request& request) {
  // The list ends in null. With no list, the library would give long prompts to any GPU that it finds.
  std::array<ggml_backend_dev_t, 2> devices{request.device.is_cpu() ? nullptr : find_gpu(library, request.device)};
  llama_model_params parameters = llama_model_default_params();
  parameters.devices = devices.data();
  parameters.n_gpu_layers = request.device.is_cpu() ? 0 : INT16_MAX;
  const Messages messages;
  Owned<llama_model> model(llama_model_load_from_file(request.model.file().c_str(), parameters), llama_model_free);
  if (!model) messages.fail_to("load the model");
  if (llama_model_has_encoder(model.get()) || llama_model_is_diffusion(model.get()))
    fail(ErrorKind::file, "expected a decoder that generates tokens one by one; llama.cpp finds another kind of model");
  const std::int64_t vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model.get()));
  if (vocabulary != request.model.language->vocabulary) {
    fail(ErrorKind::file, "the file lists {} tokens, but llama.cpp finds {}", request.model.language->vocabulary,
         vocabulary);
  }
  return model;
}

Owned<ggml_threadpool> start_threads(const Library& library, int count) {
  if (count > GGML_MAX_N_THREADS)
    fail(ErrorKind::unavailable, "llama.cpp takes at most {} threads; found {}", GGML_MAX_N_THREADS, count);
  ggml_threadpool_params parameters = ggml_threadpool_params_default(count);
  return {library.new_pool(&parameters), library.free_pool};
}

class LlamaDecoder final : public Decoder {
 public:
  LlamaDecoder(const Library& library, const Request& request, LoadLog& log)
      : Decoder(*request.model.language),
        request_(request),
        log_(log),
        threads_(start_threads(library, request.threads)),
        model_(log.time("read", [&] { return load_model(library, request); })),
        read_back_{.version = library.version,
                   .lacks_instructions = request.device.is_cpu() ? library.lacks_instructions : "",
                   .logits_for = "last"} {
    // The library shows where its nodes run only to a callback, which would slow every step.
    if (!request.device.is_cpu())
      read_back_.accelerator.name = ggml_backend_dev_description(find_gpu(library, request.device));
  }

  void reserve(const GenerationSize& size) override {
    const std::int64_t tokens = size.longest_prompt + size.new_tokens;
    if (tokens > INT32_MAX / 2) fail(ErrorKind::usage, "llama.cpp cannot hold {} tokens. Ask for fewer", tokens);
    prompt_.reserve(size.longest_prompt);
    if (context_ && tokens <= room_) return;
    context_.reset();
    log_.time("compile", [&] { attempt("make a context", [&] { make_context(tokens); }); });
    room_ = tokens;
  }

  void forget() override { llama_memory_clear(llama_get_memory(context_.get()), false); }

  std::span<const float> prefill(std::span<const Tensor> inputs) override {
    if (request_.instruments.profile) clock_.begin_prompt();
    const auto tokens = inputs.front().values<std::int64_t>();
    prompt_.assign(tokens.begin(), tokens.end());
    // A longer batch would abort the process.
    for (std::size_t start = 0; start < prompt_.size(); start += batch_)
      decode(std::span(prompt_).subspan(start, std::min(batch_, prompt_.size() - start)));
    return logits();
  }

  std::span<const float> step(std::int64_t token) override {
    clock_.begin_step();
    auto id = static_cast<llama_token>(token);
    decode({&id, 1});
    return logits();
  }

  std::vector<std::int64_t> tokenize(std::string_view text) const override {
    if (!request_.model.language->has_own_tokenizer) return Decoder::tokenize(text);
    return attempt("tokenize the text", [&] { return tokens_of(llama_model_get_vocab(model_.get()), text); });
  }

  std::string detokenize(std::span<const std::int64_t> tokens) const override {
    if (!request_.model.language->has_own_tokenizer) return Decoder::detokenize(tokens);
    return attempt("turn tokens into text", [&] { return text_of(llama_model_get_vocab(model_.get()), tokens); });
  }

  ReadBack read_back() const override { return read_back_; }
  void after_profiled_run() override { clock_.end_run(); }
  std::vector<ProfiledRun> end_profile() override { return clock_.take_runs(); }

 private:
  void make_context(std::int64_t tokens) {
    llama_context_params parameters = llama_context_default_params();
    parameters.n_ctx = static_cast<std::uint32_t>(tokens);
    parameters.n_ubatch = parse_number<std::uint32_t>(request_.option("micro_batch")).value();
    // A batch is whole micro-batches, so that only the prompt's last one is short.
    parameters.n_batch = std::max(parameters.n_batch / parameters.n_ubatch, 1U) * parameters.n_ubatch;
    parameters.n_threads = parameters.n_threads_batch = request_.threads;
    parameters.type_k = parameters.type_v = cache_type_named(request_.option("cache_type"));
    parameters.flash_attn_type = flash_attention_named(request_.option("flash_attention"));
    parameters.swa_full = false;  // As in llama.cpp's own programs, a sliding window keeps only its own tokens.
    if (request_.instruments.profile) {
      parameters.cb_eval = NodeClock::watch;
      parameters.cb_eval_user_data = &clock_;
    }
    const Messages messages;
    Owned<llama_context> context(llama_init_from_model(model_.get(), parameters), llama_free);
    if (!context) messages.fail_to(format("make room for {} tokens", tokens));
    if (llama_get_memory(context.get()) == nullptr)
      fail(ErrorKind::file, "expected a model that generates tokens; llama.cpp keeps no cache for this one");
    llama_attach_threadpool(context.get(), threads_.get(), nullptr);
    note_settings(context.get(), messages);
    batch_ = llama_n_batch(context.get());
    context_ = std::move(context);
  }

  void note_settings(llama_context* context, const Messages& messages) {
    read_back_.threads = llama_n_threads(context);
    read_back_.cache_precision = messages.between(", K (", ')');
    // A recurrent model has neither attention nor keys.
    const bool attends = !llama_model_is_recurrent(model_.get());
    read_back_.options = {{"cache_type", read_back_.cache_precision},
                          {"flash_attention", attends ? logged_flash_attention(messages) : "off"},
                          {"micro_batch", std::to_string(llama_n_ubatch(context))}};
    if (request_.is_on("flash_attention") && read_back_.options["flash_attention"] == "off")
      fail(ErrorKind::unavailable, "llama.cpp has no flash attention for this model. Leave out flash_attention=on");
    if (!attends && request_.option("cache_type") != "f16")
      fail(ErrorKind::unavailable, "the model is recurrent, so it caches no keys and values. Leave out cache_type");
    std::erase_if(read_back_.options, [](const auto& option) { return option.second.empty(); });
  }

  void decode(std::span<llama_token> tokens) {
    const Messages messages;
    const llama_batch batch = llama_batch_get_one(tokens.data(), static_cast<std::int32_t>(tokens.size()));
    const std::int32_t status = attempt("decode", [&] { return llama_decode(context_.get(), batch); });
    if (status != 0) messages.fail_to(format("decode (status {})", status));
  }

  /// The library waits for the device here.
  std::span<const float> logits() {
    const Messages messages;
    const float* values = llama_get_logits_ith(context_.get(), -1);
    if (values == nullptr) messages.fail_to("give logits");
    return {values, static_cast<std::size_t>(request_.model.language->vocabulary)};
  }

  const Request& request_;
  LoadLog& log_;
  NodeClock clock_;
  /// Without a pool of its own, a build that has no OpenMP would start threads for every token.
  Owned<ggml_threadpool> threads_;
  Owned<llama_model> model_;
  Owned<llama_context> context_{nullptr, llama_free};
  ReadBack read_back_;
  std::int64_t room_ = 0;
  std::size_t batch_ = 0;
  std::vector<llama_token> prompt_;
};

class LlamaCpp final : public Runtime {
 public:
  const RuntimeSpec& spec() const override { return declaration(); }

  LibraryFacts probe(const fs::path& path) const override {
    const Library& library = Library::start(path);
    LibraryFacts facts{library.version, {"cpu"}};
    if (!library.gpus.empty()) facts.devices.emplace_back("gpu");
    return facts;
  }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    const Library* library = log.time("library", [&] { return &Library::start(fs::canonical(request.library)); });
    return std::make_unique<LlamaDecoder>(*library, request, log);
  }
};

}  // namespace
}  // namespace inferometer::llama

INFEROMETER_PLUGIN(inferometer::llama::LlamaCpp)
