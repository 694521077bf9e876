#include "runtime/graph_decoder.hpp"

#include <algorithm>
#include <bit>
#include <deque>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/graph_stage.hpp"

namespace inferometer {
namespace graph_decoder {
namespace {

/// It has no branch, so that the compiler can turn a loop of it into vector instructions.
float from_half(std::uint16_t half) {
  const std::uint32_t magnitude = half & 0x7fffU;
  const float scaled = std::bit_cast<float>(magnitude << 13) * 0x1p112F;
  const std::uint32_t not_finite = magnitude >= 0x7c00U ? 0x7f800000U : 0;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(scaled) | not_finite | (half & 0x8000U) << 16);
}

float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

DType logits_type(const Model& decoder) {
  const TensorInfo* logits = tensor_named(decoder.entries.front().outputs, "logits");
  if (logits != nullptr && std::set{DType::float32, DType::float16, DType::bfloat16}.contains(logits->dtype))
    return logits->dtype;
  fail(ErrorKind::unavailable, "{}: expected an output 'logits' of f32, f16 or bf16; found {}", decoder.file().string(),
       logits != nullptr ? describe(*logits) : "none");
}

std::string encoded_name(const Model& encoder) {
  const std::vector<TensorInfo>& outputs = encoder.entries.front().outputs;
  if (outputs.size() == 1) return outputs.front().name;
  if (tensor_named(outputs, "last_hidden_state") != nullptr) return "last_hidden_state";
  fail(ErrorKind::unavailable, "{}: expected one output, or one named 'last_hidden_state'; found: {}",
       encoder.file().string(), join(names_of(outputs)));
}

class GraphDecoder final : public Decoder {
 public:
  GraphDecoder(const Runtime& runtime, const Request& request, LoadLog& log)
      : Decoder(*request.model.language),
        request_(request),
        log_(log),
        vocabulary_(request.model.language->vocabulary),
        graphs_(*request.model.language->graphs),
        first_type_(logits_type(graphs_.decoder)),
        later_type_(logits_type(graphs_.stepping_decoder())) {
    // Whatever the files show to be wrong is refused before anything loads.
    const auto encoder_inputs = graphs_.encoder ? plan_encoder_inputs(graphs_) : std::vector<GraphInput>();
    const auto first_inputs = plan_decoder_inputs(graphs_, graphs_.decoder);
    const auto later_inputs = plan_decoder_inputs(graphs_, graphs_.stepping_decoder());
    note_cache(later_inputs);
    check_start_token();

    if (graphs_.encoder) {
      const std::string encoded = encoded_name(*graphs_.encoder);
      encoder_ = add_stage(load(runtime, *graphs_.encoder, "encoder"), encoder_inputs, encoded, nullptr);
    }
    Graph& decoder = load(runtime, graphs_.decoder, "decoder");
    later_ = first_ = add_stage(decoder, first_inputs, "logits", nullptr);
    // The first step's outputs must outlast the later steps if they hold the encoder's cache.
    if (graphs_.later_decoder || std::ranges::count(later_inputs, Feed::encoder_cache, &GraphInput::feed) != 0) {
      Graph& later = graphs_.later_decoder ? load(runtime, *graphs_.later_decoder, "later_decoder") : decoder;
      later_ = add_stage(later, later_inputs, "logits", first_);
    }
    const Shape& logits = tensor_named(graphs_.decoder.entries.front().outputs, "logits")->shape;
    gives_all_logits_ = !graphs_.encoder && logits.size() != 2 && (logits.size() != 3 || logits[1] != 1);
  }

  std::vector<TensorInfo> inputs() const override { return graphs_.inputs; }

  void reserve(const GenerationSize& size) override {
    if (graphs_.encoder_context != 0 && size.longest_prompt > graphs_.encoder_context) {
      fail(ErrorKind::usage, "the model's encoder takes at most {} tokens; found a prompt of {}. Give fewer",
           graphs_.encoder_context, size.longest_prompt);
    }
    const std::int64_t at_first = encoder_ != nullptr ? 1 : size.longest_prompt;
    log_.time("compile", [&] {
      for (Stage& stage : stages_) {
        const std::int64_t at_once = &stage == encoder_ ? size.longest_prompt : at_first;
        stage.reserve(at_once, at_once + size.new_tokens, size.longest_prompt);
      }
      const LanguageConfig& config = graphs_.config;
      if (config.shares_cache && stages_.size() == 1 && graphs_.decoder.file().filename() == config.decoder_file)
        first_->share_cache(at_first + size.new_tokens);
      if (first_type_ != DType::float32 || later_type_ != DType::float32) widened_.resize(vocabulary_);
    });
  }

  void forget() override {
    for (Stage& stage : stages_) stage.forget();
  }

  std::span<const float> prefill(std::span<const Tensor> inputs) override {
    const std::span<const std::int64_t> tokens =
        encoder_ != nullptr ? encode(inputs) : inputs.front().values<std::int64_t>();
    run(*first_, tokens, 0);
    past_ = std::ssize(tokens);
    last_ = first_;
    const OutputView logits = first_->result();
    if (past_ > 1) gives_all_logits_ = std::cmp_greater(element_count(logits.shape), vocabulary_);
    return last_row(logits, first_type_);
  }

  std::span<const float> step(std::int64_t token) override {
    if (last_ != later_) later_->take_encoder_cache(*first_);
    later_->take_cache(*last_);
    run(*later_, {&token, 1}, past_++);
    last_ = later_;
    return last_row(later_->result(), later_type_);
  }

  ReadBack read_back() const override {
    ReadBack facts = later_->graph.session->read_back();
    for (const Graph& graph : loaded_) {
      if (facts.cache_hit) facts.cache_hit = *facts.cache_hit && graph.session->read_back().cache_hit == true;
    }
    if (cache_type_) facts.cache_precision = traits(*cache_type_).short_name;
    facts.logits_for = gives_all_logits_ ? "all" : "last";
    return facts;
  }

  void after_profiled_run() override {
    for (const Graph& graph : loaded_) graph.session->after_profiled_run();
    profiled_.emplace_back();
  }

  std::vector<ProfiledRun> end_profile() override {
    std::map<const Graph*, std::deque<ProfiledRun>> left;
    for (const Graph& graph : loaded_)
      std::ranges::move(graph.session->end_profile(), std::back_inserter(left[&graph]));
    std::vector<ProfiledRun> requests(profiled_.size() - 1);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      for (const auto& [graph, start] : profiled_[i]) {
        if (left[graph].empty()) fail(ErrorKind::runtime, "the runtime's profile lacks runs. Give fewer with --runs");
        for (OperatorTime& call : left[graph].front().operators) {
          if (loaded_.size() > 1) call.name = format("{}: {}", graph->role, call.name);
          if (call.start) *call.start += start - profiled_[i].front().start;
          requests[i].operators.push_back(std::move(call));
        }
        left[graph].pop_front();
      }
    }
    return requests;
  }

 private:
  struct Graph {
    std::string role;
    Request request;
    std::unique_ptr<RuntimeSession> session;
  };

  struct Stage : GraphStage {
    Stage(Graph& own, const std::vector<GraphInput>& inputs, const std::string& result, const Stage* first)
        : GraphStage(*own.session, inputs, result, first), graph(own) {}

    Graph& graph;
  };

  struct GraphRun {
    const Graph* graph;
    Clock::time_point start;
  };

  void note_cache(const std::vector<GraphInput>& inputs) {
    const auto cache = std::ranges::find(inputs, Feed::cache, &GraphInput::feed);
    if (cache == inputs.end()) return;
    cache_type_ = cache->info.dtype;
    if (request_.device.is_cpu()) return;
    fail(ErrorKind::unavailable,
         "this model's cache is tensors, which would cross to {} and back for every token. Generate with --device cpu, "
         "or use a stateful OpenVINO export",
         to_string(request_.device));
  }

  void check_start_token() const {
    const auto& token = graphs_.config.start_token;
    if (!graphs_.encoder || (token >= 0 && token < vocabulary_)) return;
    fail(ErrorKind::file, "expected a decoder_start_token_id from 0 to {} in the model's config; found {}",
         vocabulary_ - 1, token.value_or(-1));
  }

  Graph& load(const Runtime& runtime, const Model& model, std::string role) {
    Graph& graph = loaded_.emplace_back(Graph{std::move(role), request_});
    graph.request.model = model;
    for (const ModelFile& file : request_.model.files) {
      if (std::ranges::count(runtime.spec().parts, file.role) != 0) graph.request.model.files.push_back(file);
    }
    runtime.check_model(model, model.entries.front());
    graph.session = runtime.open(graph.request, log_);
    return graph;
  }

  Stage* add_stage(Graph& graph, const std::vector<GraphInput>& inputs, const std::string& result, const Stage* first) {
    return &stages_.emplace_back(graph, inputs, result, first);
  }

  /// Gives the token that the decoder starts from.
  std::span<const std::int64_t> encode(std::span<const Tensor> inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const TensorInfo& input = graphs_.inputs[i];
      if (!fits(input, inputs[i].shape()))
        fail(ErrorKind::usage, "input '{}': expected {}, found {}", input.name, describe(input), describe(inputs[i]));
    }
    std::span<const std::int64_t> prompt;
    if (!inputs.empty() && graphs_.inputs.front().name == prompt_input) prompt = inputs.front().values<std::int64_t>();
    encoder_->take_request(inputs);
    run(*encoder_, prompt, 0);
    first_->take_encoded(*encoder_, std::ssize(prompt));
    if (later_ != first_) later_->take_encoded(*encoder_, std::ssize(prompt));
    return {&*graphs_.config.start_token, 1};
  }

  void run(Stage& stage, std::span<const std::int64_t> tokens, std::int64_t past) {
    if (!profiled_.empty()) profiled_.back().push_back({&stage.graph, Clock::now()});
    stage.run(tokens, past);
  }

  std::span<const float> last_row(const OutputView& logits, DType dtype) {
    const std::size_t count = element_count(logits.shape);
    if (logits.shape.size() < 2 || logits.shape.front() != 1 || logits.shape.back() != vocabulary_ || count == 0) {
      fail(ErrorKind::runtime, "expected logits for one sequence and a vocabulary of {}; found {}. Check config.json",
           vocabulary_, describe(dtype, logits.shape));
    }
    if (dtype == DType::float32) return std::span(reinterpret_cast<const float*>(logits.data), count).last(vocabulary_);
    const auto row = std::span(reinterpret_cast<const std::uint16_t*>(logits.data), count).last(vocabulary_);
    if (dtype == DType::float16) {
      std::ranges::transform(row, widened_.begin(), [](std::uint16_t bits) { return from_half(bits); });
    } else {
      std::ranges::transform(row, widened_.begin(), [](std::uint16_t bits) { return from_bfloat(bits); });
    }
    return widened_;
  }

  const Request& request_;
  LoadLog& log_;
  const std::int64_t vocabulary_;
  const LanguageGraphs& graphs_;
  const DType first_type_;  ///< Of the logits.
  const DType later_type_;
  std::optional<DType> cache_type_;  ///< Nothing if the cache is state.
  std::deque<Graph> loaded_;
  std::deque<Stage> stages_;
  Stage* encoder_ = nullptr;
  Stage* first_ = nullptr;
  Stage* later_ = nullptr;  ///< It may be `first_`.
  Stage* last_ = nullptr;   ///< The one that holds the cache now.
  std::int64_t past_ = 0;
  bool gives_all_logits_ = true;
  std::vector<float> widened_;
  /// With a profile, the runs of each request. The last request is still open.
  std::vector<std::vector<GraphRun>> profiled_{request_.instruments.profile ? 1U : 0U};
};

}  // namespace
}  // namespace graph_decoder

std::unique_ptr<Decoder> open_graph_decoder(const Runtime& runtime, const Request& request, LoadLog& log) {
  if (!request.model.language || !request.model.language->graphs)
    fail(ErrorKind::unavailable, "{} cannot generate tokens with this model", runtime.spec().name);
  return std::make_unique<graph_decoder::GraphDecoder>(runtime, request, log);
}

}  // namespace inferometer
