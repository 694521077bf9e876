#include "study/language/plan.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/decoder.hpp"

namespace inferometer {
namespace {

constexpr std::int64_t usual_prompt_tokens = 128;
constexpr std::int64_t usual_new_tokens = 32;

std::vector<Prompt> load_prompts(const fs::path& path, const Tokenizer& tokenizer, std::optional<std::int64_t> length) {
  std::vector<Prompt> prompts = read_prompts(path);
  tokenizer.tokenize(prompts);
  for (Prompt& prompt : prompts) {
    prompt.text.reset();
    if (!length || std::ssize(prompt.tokens) == *length) continue;
    if (std::ssize(prompt.tokens) < *length) {
      fail(ErrorKind::usage, "{} has {}, fewer than --prompt-tokens {}. Give a longer prompt", prompt.origin,
           count_of(prompt.tokens.size(), "token"), *length);
    }
    prompt.origin += format(", the first {} of {} tokens", *length, prompt.tokens.size());
    prompt.tokens.resize(*length);
  }
  return prompts;
}

/// Checks every case's prompt, so that none fails after minutes of measuring.
void measure_prompts(Cases& cases, std::size_t input, const LanguageModel& language, GenerationPlan& plan) {
  plan.shortest_prompt = INT64_MAX;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const FedInput prompt = cases.load(index, false).inputs[input];
    with_context(prompt.source, [&] { check_prompt(prompt.tensor, language); });
    plan.shortest_prompt = std::min<std::int64_t>(plan.shortest_prompt, prompt.tensor.size());
    plan.size.longest_prompt = std::max<std::int64_t>(plan.size.longest_prompt, prompt.tensor.size());
  }
}

/// The default lengths keep their proportion in a context that is too small for both.
std::int64_t fitting_prompt(std::int64_t context, std::optional<std::int64_t> new_tokens) {
  if (context == 0) return usual_prompt_tokens;
  const std::int64_t share = context * usual_new_tokens / (usual_prompt_tokens + usual_new_tokens);
  const std::int64_t room = context - new_tokens.value_or(std::clamp<std::int64_t>(share, 1, usual_new_tokens));
  return std::clamp<std::int64_t>(room, 1, usual_prompt_tokens);
}

void require_room(std::int64_t prompt, std::int64_t new_tokens, std::int64_t context) {
  if (context == 0 || prompt + new_tokens <= context) return;
  fail(ErrorKind::usage,
       "the model's context holds {} tokens, and a request needs {}: {} to start from and {} new. Give fewer with "
       "--prompt-tokens or --new-tokens",
       context, prompt + new_tokens, prompt, new_tokens);
}

}  // namespace

GenerationPlan plan_generation(const ResolvedSubject& subject, const DataSettings& given, const Tokenizer& tokenizer,
                               std::int64_t context) {
  const SubjectSettings& settings = subject.settings();
  const LanguageModel& language = *subject.model().language;
  if (settings.keeps_state() || !given.labels.empty() || !given.ranges.empty()) {
    fail(ErrorKind::usage, "--state keep, --carry, --labels and --range have no meaning for {}, which generates tokens",
         settings.label);
  }
  const auto input = find_tensor(subject.signature().inputs, prompt_input);
  if (!input && (!given.prompt.empty() || settings.prompt_tokens)) {
    fail(ErrorKind::usage, "{} takes {}, and no prompt. Give its data with --input", settings.label,
         join(names_of(subject.signature().inputs)));
  }

  GenerationPlan plan;
  const bool has_other_data = !given.inputs.empty() || !given.cases.empty() || !given.shapes.empty() ||
                              !given.dims.empty() || !settings.dims.empty();
  if (!given.prompt.empty()) {
    plan.prompts = std::make_shared<std::vector<Prompt>>(load_prompts(given.prompt, tokenizer, settings.prompt_tokens));
  } else if (input && !has_other_data) {
    plan.random_tokens =
        settings.prompt_tokens.value_or(fitting_prompt(language.has_encoder ? 0 : context, settings.new_tokens));
    plan.shortest_prompt = plan.size.longest_prompt = plan.random_tokens;
  } else if (settings.prompt_tokens) {
    fail(ErrorKind::usage, "--prompt-tokens has no effect beside other data options. Give token ids with --prompt");
  }
  if (input && plan.random_tokens == 0) {
    DataSettings data = given;
    data.seed_has_other_use = true;
    Cases cases = subject.open_cases(data, plan);
    measure_prompts(cases, *input, language, plan);
  }

  const std::int64_t start = language.has_encoder ? 1 : plan.size.longest_prompt;
  plan.size.new_tokens = settings.new_tokens.value_or(
      context == 0 ? usual_new_tokens : std::clamp<std::int64_t>(context - start, 1, usual_new_tokens));
  require_room(start, plan.size.new_tokens, context);
  return plan;
}

void refuse_generation_options(const ResolvedSubject& subject, const DataSettings& data) {
  if (data.prompt.empty() && !subject.settings().prompt_tokens && !subject.settings().new_tokens) return;
  fail(ErrorKind::usage,
       "--prompt, --prompt-tokens and --new-tokens are for a language model that generates: a GGUF file, an export's "
       "folder, or a decoder with a KV cache. {} is none of these",
       subject.settings().label);
}

}  // namespace inferometer
