#include "study/compare/shared_cases.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "study/compare/turn_plan.hpp"

namespace inferometer {
namespace {

const std::vector<TensorInfo>& inputs_of(const ComparedSubject& subject) {
  return subject.resolved->signature().inputs;
}

bool can_share(std::span<const FedInput> fed, const ComparedSubject& from, const ComparedSubject& to) try {
  std::vector<Notice> unused;
  carry_over(fed, inputs_of(from), inputs_of(to), pair_inputs(fed, inputs_of(from), inputs_of(to)), unused);
  return true;
} catch (const Error&) {
  return false;
}

/// A lender's file knows which values its inputs may take.
ComparedSubject* first_reader(const GroupSubjects& subjects) {
  ComparedSubject* first = *std::ranges::find_if(subjects, &ComparedSubject::is_alive);
  return first->lender != nullptr ? first->lender : first;
}

std::ptrdiff_t count_single_values(Cases& cases) {
  return std::ranges::count_if(cases.load(0, false).inputs,
                               [](const FedInput& input) { return input.tensor.size() == 1; });
}

}  // namespace

// Data is read for the baseline. But values that we choose freely are made for a quantised subject that takes the same
// inputs, if there is one, so that they lie in its range and on its steps. Likewise, sizes that the baseline leaves
// open are those of a subject that fixes them.
SharedCases::SharedCases(const GroupSubjects& subjects, const DataSettings& data)
    : data_(&data), source_(first_reader(subjects)), cases_(source_->resolved->open_cases(data)) {
  const bool free =
      !is_collection() && data.inputs.empty() && data.shapes.empty() && data.ranges.empty() && data.dims.empty();
  const bool needs_sizes = !cases_->guessed_sizes().empty();
  const auto is_quantised = [](const TensorInfo& input) { return input.quantization.has_value(); };
  for (ComparedSubject* subject : subjects) {
    if (!free || !subject->is_alive() || source_->resolved->generates()) continue;
    const bool has_steps = std::ranges::any_of(inputs_of(*subject), is_quantised);
    if (!has_steps && (!needs_sizes || subject == source_)) continue;
    Cases own = subject->resolved->open_cases(data);
    // A sequence of one is no test of a model that takes any length.
    const bool has_real_sizes =
        own.guessed_sizes().empty() && !own.is_collection() && count_single_values(own) <= count_single_values(*cases_);
    if (!has_steps && !has_real_sizes) continue;
    if (!can_share(own.load(0, false).inputs, *subject, *source_)) continue;  // it is unrelated, as its row will say
    cases_.emplace(std::move(own));
    source_ = subject;
    break;
  }
  source_->attempt([&] { source_->resolved->settle_sizes(*cases_, source_->target); });
}

const Case& SharedCases::at(std::size_t index) {
  if (!loaded_ || loaded_->first != index) {
    loaded_.reset();
    loaded_.emplace(index,
                    index < size() ? cases_->load(index, cases_->has_labels()) : cases_->load_variant(index - size()));
    std::size_t bytes = 0;
    for (const FedInput& input : loaded_->second.inputs) bytes += input.tensor.bytes().size();
    if (index < size()) first_case_by_bytes_.try_emplace(bytes, index);
  }
  return loaded_->second;
}

void SharedCases::give_own_cases(ComparedSubject& subject) {
  subject.resolved->settle_sizes(subject.own_cases.emplace(subject.resolved->open_cases(*data_)), subject.target);
}

void SharedCases::force_tokens(std::size_t index, std::span<const std::int64_t> tokens) {
  forced_tokens_[index] = Tensor(DType::int64, {std::ssize(tokens)}, std::as_bytes(tokens));
}

std::vector<FedInput> SharedCases::inputs_for(ComparedSubject& subject, std::size_t index) {
  std::vector<FedInput> inputs = fitted_for(subject, index);
  if (forced_tokens_.contains(index) && !subject.own_cases) inputs.push_back({.tensor = forced_tokens_[index]});
  return inputs;
}

std::vector<FedInput> SharedCases::fitted_for(ComparedSubject& subject, std::size_t index) {
  const std::vector<FedInput>& shared = at(index).inputs;
  if (&subject == source_) return shared;
  if (!subject.own_cases) {
    try {
      if (subject.input_sources.empty())
        subject.input_sources = pair_inputs(shared, inputs_of(*source_), inputs_of(subject));
      return carry_over(shared, inputs_of(*source_), inputs_of(subject), subject.input_sources, subject.notices);
    } catch (const Error& error) {
      if (index >= size()) throw;
      subject.outputs.obstacle = format("it does not take the same inputs ({})", error.what());
      give_own_cases(subject);
    }
  }
  return subject.own_cases->load(std::min(index, subject.own_cases->size() - 1), false).inputs;
}

bool SharedCases::feed(ComparedSubject& subject, std::size_t index, bool continues) {
  if (subject.fed && subject.fed->index == index) return false;
  const std::vector<FedInput> inputs = inputs_for(subject, index);
  FedCase fed{index};
  for (const FedInput& input : inputs) fed.shapes.push_back(input.tensor.shape());
  const std::optional<FedCase> before = std::exchange(subject.fed, std::nullopt);  // in case the runtime refuses them
  inferometer::feed(*subject.target, subject.own_cases ? *subject.own_cases : *cases_, inputs, continues);
  subject.fed = std::move(fed);
  return !before || before->shapes != subject.fed->shapes;
}

double SharedCases::run_once(ComparedSubject& subject, std::size_t index, Timed timed) {
  const bool replays = is_stream() && subject.stream_position != index;
  subject.stream_position = 0;  // in case a run fails
  double time = 0;
  for (std::size_t next = replays ? 0 : index; next <= index; ++next) {
    const bool continues = is_stream() && next != 0;
    feed(subject, next, continues);
    time = time_one_run(*subject.target, timed, continues);
  }
  subject.stream_position = index + 1;
  return time;
}

std::uint64_t SharedCases::read_peak_bytes(ComparedSubject& subject, Timed timed) {
  // ONNX Runtime plans a shape's memory in the first run at that shape, and allocates the plan only in the second.
  if (first_case_by_bytes_.size() > 1 && !is_stream()) run_once(subject, largest(), timed);
  return subject.target->memory().peak_bytes;
}

std::vector<Step> SharedCases::hold_cases(ComparedSubject& subject, std::span<const Draw> draws) {
  std::vector<std::vector<FedInput>> held;
  std::vector<Step> steps;
  for (const Draw& draw : draws) {
    steps.push_back({static_cast<std::uint32_t>(held.size()), is_stream() && draw.index != 0});
    held.push_back(inputs_for(subject, draw.index));
  }
  subject.fed.reset();
  hold(*subject.target, held, {});
  return steps;
}

std::vector<InputPair> SharedCases::describe_pairing(const ComparedSubject& subject,
                                                     const ComparedSubject& baseline) const {
  std::vector<InputPair> pairs;
  if (&subject == &baseline || !baseline.is_alive() || subject.own_cases || baseline.own_cases) return pairs;
  for (std::size_t i = 0; i < inputs_of(subject).size(); ++i) {
    InputSource source = &subject == source_ ? InputSource{i} : subject.input_sources[i];
    if (&baseline != source_) {
      const auto theirs = std::ranges::find(baseline.input_sources, source.position, &InputSource::position);
      source.position = theirs - baseline.input_sources.begin();
      if (&subject == source_) source.matched_by = theirs->matched_by;
    }
    const std::string& name = inputs_of(subject)[i].name;
    const std::string& their_name = inputs_of(baseline)[source.position].name;
    pairs.push_back({their_name, name, name == their_name ? "name" : source.matched_by});
  }
  return pairs;
}

}  // namespace inferometer
