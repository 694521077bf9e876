#include "study/language/plan.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/language_graphs.hpp"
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
      fail(ErrorKind::usage, "{} has {}, fewer than --prompt-tokens {}. Lengthen it, or ask for fewer", prompt.origin,
           count_of(prompt.tokens.size(), "token"), *length);
    }
    prompt.origin += format(", the first {} of {} tokens", *length, prompt.tokens.size());
    prompt.tokens.resize(*length);
  }
  return prompts;
}

/// Checks every case's prompt, so that none fails after minutes of measuring. Returns where the longest is from.
std::string measure_prompts(Cases& cases, std::size_t input, const LanguageModel& language, GenerationPlan& plan) {
  std::string longest;
  plan.shortest_prompt = INT64_MAX;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const FedInput prompt = cases.load(index, false).inputs[input];
    with_context(prompt.source, [&] { check_prompt(prompt.tensor, language); });
    plan.shortest_prompt = std::min<std::int64_t>(plan.shortest_prompt, prompt.tensor.size());
    if (std::cmp_less_equal(prompt.tensor.size(), plan.size.longest_prompt)) continue;
    plan.size.longest_prompt = static_cast<std::int64_t>(prompt.tensor.size());
    longest = prompt.source;
  }
  return longest;
}

/// The default lengths keep their proportion in a context that is too small for both.
std::int64_t fitting_prompt(std::int64_t context, std::optional<std::int64_t> new_tokens) {
  if (context == 0) return usual_prompt_tokens;
  const std::int64_t share = context * usual_new_tokens / (usual_prompt_tokens + usual_new_tokens);
  const std::int64_t room = context - new_tokens.value_or(std::clamp<std::int64_t>(share, 2, usual_new_tokens));
  return std::clamp<std::int64_t>(room, 1, usual_prompt_tokens);
}

void require_room(const TokenRoom::Limit& limit, std::int64_t start, std::int64_t new_tokens,
                  const std::string& origin) {
  if (limit.tokens == 0 || start + new_tokens <= limit.tokens) return;
  fail(ErrorKind::usage,
       "the context of {} holds {} tokens, and a request needs {}: {} to start from{} and {} new. Give fewer with "
       "--prompt-tokens or --new-tokens, or a shorter prompt",
       limit.subject, limit.tokens, start + new_tokens, start, origin.empty() ? "" : format(" ({})", origin),
       new_tokens);
}

/// With a single new token, no step would read the cache, and a comparison would pass one that is broken.
void settle_new_tokens(GenerationPlan& plan, const TokenRoom::Limit& limit, std::int64_t start,
                       const std::string& origin) {
  plan.size.new_tokens =
      limit.tokens == 0 ? usual_new_tokens : std::clamp<std::int64_t>(limit.tokens - start, 2, usual_new_tokens);
  if (plan.size.new_tokens == usual_new_tokens || origin.empty()) return;
  plan.notices.push_back({"few_new_tokens", format("each request makes only {} new tokens, since a prompt of {} ({}) "
                                                   "nearly fills the context of {}. Shorten it to measure more.",
                                                   plan.size.new_tokens, start, origin, limit.subject)});
}

}  // namespace

void TokenRoom::fit(const ResolvedSubject& subject) {
  const auto tighten = [&](Limit& limit, std::int64_t tokens) {
    if (tokens != 0 && (limit.tokens == 0 || tokens < limit.tokens)) limit = {tokens, subject.settings().label};
  };
  const LanguageModel& language = *subject.model().language;
  tighten(decoder, language.context);
  if (language.graphs) tighten(encoder, language.graphs->encoder_context);
}

GenerationPlan plan_generation(const ResolvedSubject& subject, const DataSettings& given, const Tokenizer& tokenizer,
                               const TokenRoom& room) {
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
    plan.random_tokens = settings.prompt_tokens.value_or(
        language.has_encoder ? fitting_prompt(room.encoder.tokens, 0)
                             : fitting_prompt(room.decoder.tokens, settings.new_tokens));
    plan.shortest_prompt = plan.size.longest_prompt = plan.random_tokens;
  } else if (settings.prompt_tokens) {
    fail(ErrorKind::usage, "--prompt-tokens has no effect beside other data options. Give token ids with --prompt");
  }
  std::string origin;
  if (input && plan.random_tokens == 0) {
    DataSettings data = given;
    data.seed_has_other_use = true;
    Cases cases = subject.open_cases(data, plan);
    origin = measure_prompts(cases, *input, language, plan);
  }

  const std::int64_t start = language.has_encoder ? 1 : plan.size.longest_prompt;
  if (language.has_encoder) origin.clear();
  plan.size.new_tokens = settings.new_tokens.value_or(0);
  if (!settings.new_tokens) settle_new_tokens(plan, room.decoder, start, origin);
  require_room(room.decoder, start, plan.size.new_tokens, origin);
  return plan;
}

void refuse_generation_options(const ResolvedSubject& subject, const DataSettings& data) {
  if (data.prompt.empty() && !subject.settings().prompt_tokens && !subject.settings().new_tokens) return;
  fail(ErrorKind::usage,
       "--prompt, --prompt-tokens and --new-tokens are for a language model that generates: a GGUF file, an export's "
       "folder, or a lone decoder with a KV cache that needs no encoder. {} is none of these. If it is part of an "
       "export, name the folder",
       subject.settings().label);
}

}  // namespace inferometer
