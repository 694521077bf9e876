#include "study/language/phase_recorder.hpp"

#include <algorithm>

#include "core/top_token.hpp"
#include "study/language/tokenizer.hpp"

namespace inferometer {
namespace {

/// A page needs no more of a long prompt than its end.
constexpr std::size_t most_prompt_tokens_shown = 256;

}  // namespace

void PhaseRecorder::add(const Block& block) {
  Block first;
  Block later;
  double total_ns = 0;
  double later_ns = 0;
  for (const Sample& sample : block.samples) {
    first.samples.push_back({sample.launch_ns, sample.launch_ns});
    total_ns += static_cast<double>(sample.total_ns - sample.waited_ns);
  }
  for (const std::int64_t ns : block.steps_ns) {
    later.samples.push_back({ns, ns});
    later_ns += static_cast<double>(ns);
  }
  // The CPU time is read once for a block, so the phases share it as they do its time.
  later.cpu = std::chrono::round<Nanoseconds>(block.cpu * (later_ns / std::max(total_ns, 1.0)));
  first.cpu = block.cpu - later.cpu;
  first_token_.add(first);
  later_tokens_.add(later);
}

void PhaseRecorder::end_process() {
  first_token_.end_process();
  later_tokens_.end_process();
}

void PhaseRecorder::summarise(GenerationRecord& record, Timed timed) const {
  record.first_token = first_token_.summarise(timed);
  if (later_tokens_.process_medians_ms().empty()) return;
  record.per_token = later_tokens_.summarise(timed);
  record.tokens_per_s = 1000 / record.per_token->mean_ms;
}

GenerationRecord describe_generation(const ResolvedSubject& subject, Target& target, std::span<const FedInput> inputs,
                                     std::vector<std::int64_t> tokens) {
  const GenerationPlan& plan = subject.generation_plan();
  const bool has_encoder = subject.model().language->has_encoder;
  GenerationRecord record{.shortest_prompt = plan.shortest_prompt,
                          .longest_prompt = plan.size.longest_prompt,
                          .new_tokens = plan.size.new_tokens,
                          .tokens = std::move(tokens),
                          .least_depth = has_encoder ? 1 : plan.shortest_prompt,
                          .most_depth = (has_encoder ? 1 : plan.size.longest_prompt) + plan.size.new_tokens - 1,
                          .has_encoder = has_encoder,
                          .cache_precision = subject.read_back().cache_precision,
                          .logits_for = subject.read_back().logits_for};
  std::vector<std::vector<std::int64_t>> shown{record.tokens, {}};
  if (const auto prompt = std::ranges::find(inputs, prompt_input, &FedInput::name); prompt != inputs.end()) {
    const auto ids = prompt->tensor.values<std::int64_t>();
    record.prompt_tokens = std::ssize(ids);
    if (!prompt->generated)
      shown[1].assign(ids.end() - std::min(std::ssize(ids), std::ptrdiff_t{most_prompt_tokens_shown}), ids.end());
  }
  // What follows a generated input is noise.
  if (std::ranges::any_of(inputs, &FedInput::generated) || lacks_a_token(record.tokens)) return record;
  const std::vector<std::string> texts = Tokenizer(subject.model(), target).texts_of(shown);
  record.text = texts[0];
  record.prompt_text = (std::ssize(shown[1]) < record.prompt_tokens && !texts[1].empty() ? "…" : "") + texts[1];
  return record;
}

std::vector<std::int64_t> read_tokens(Target& target) {
  const Tensor tensor = target.read_outputs().at(0);
  return {tensor.values<std::int64_t>().begin(), tensor.values<std::int64_t>().end()};
}

}  // namespace inferometer
