#include "study/compare/shared_cases.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "study/compare/turn_plan.hpp"

namespace inferometer {
namespace {

const std::vector<TensorInfo>& inputs_of(const Contender& member) { return member.subject->signature().inputs; }

bool can_share(std::span<const FedInput> fed, const Contender& from, const Contender& to) try {
  std::vector<Notice> unused;
  carry_over(fed, inputs_of(from), inputs_of(to), pair_inputs(fed, inputs_of(from), inputs_of(to)), unused);
  return true;
} catch (const Error&) {
  return false;
}

std::ptrdiff_t count_single_values(Cases& cases) {
  return std::ranges::count_if(cases.load(0, false).inputs,
                               [](const FedInput& input) { return input.tensor.size() == 1; });
}

}  // namespace

// Data is read for the baseline. But values that we choose freely are made for a quantised subject that takes the same
// inputs, if there is one, so that they lie in its range and on its steps. Likewise, sizes that the baseline leaves
// open are those of a subject that fixes them.
SharedCases::SharedCases(const Members& members, const DataSettings& data)
    : data_(&data),
      source_(*std::ranges::find_if(members, &Contender::is_alive)),
      cases_(source_->subject->open_cases(data)) {
  const bool free =
      !is_collection() && data.inputs.empty() && data.shapes.empty() && data.ranges.empty() && data.dims.empty();
  const bool needs_sizes = !cases_->guessed_sizes().empty();
  const auto is_quantised = [](const TensorInfo& input) { return input.quantization.has_value(); };
  for (Contender* member : members) {
    if (!free || !member->is_alive()) continue;
    const bool has_steps = std::ranges::any_of(inputs_of(*member), is_quantised);
    if (!has_steps && (!needs_sizes || member == source_)) continue;
    Cases own = member->subject->open_cases(data);
    // A sequence of one is no test of a model that takes any length.
    const bool has_real_sizes =
        own.guessed_sizes().empty() && !own.is_collection() && count_single_values(own) <= count_single_values(*cases_);
    if (!has_steps && !has_real_sizes) continue;
    if (!can_share(own.load(0, false).inputs, *member, *source_)) continue;  // it is unrelated, as its row will say
    cases_.emplace(std::move(own));
    source_ = member;
    break;
  }
  source_->attempt([&] { source_->subject->settle_sizes(*cases_, source_->worker); });
}

const Case& SharedCases::at(std::size_t index) {
  if (!loaded_ || loaded_->first != index) {
    loaded_.reset();
    loaded_.emplace(index,
                    index < size() ? cases_->load(index, cases_->has_labels()) : cases_->load_variant(index - size()));
  }
  return loaded_->second;
}

std::vector<FedInput> SharedCases::inputs_for(Contender& member, std::size_t index) {
  const std::vector<FedInput>& shared = at(index).inputs;
  if (&member == source_) return shared;
  if (!member.own_cases) {
    try {
      if (member.input_sources.empty())
        member.input_sources = pair_inputs(shared, inputs_of(*source_), inputs_of(member));
      return carry_over(shared, inputs_of(*source_), inputs_of(member), member.input_sources, member.notices);
    } catch (const Error& error) {
      if (index >= size()) throw;
      member.outputs.obstacle = format("it does not take the same inputs ({})", error.what());
      member.subject->settle_sizes(member.own_cases.emplace(member.subject->open_cases(*data_)), member.worker);
    }
  }
  return member.own_cases->load(std::min(index, member.own_cases->size() - 1), false).inputs;
}

bool SharedCases::feed(Contender& member, std::size_t index, bool continues) {
  if (member.fed && member.fed->index == index) return false;
  const std::vector<FedInput> inputs = inputs_for(member, index);
  FedCase fed{index};
  for (const FedInput& input : inputs) fed.shapes.push_back(input.tensor.shape());
  const std::optional<FedCase> before = std::exchange(member.fed, std::nullopt);  // in case the runtime refuses them
  inferometer::feed(*member.worker, member.own_cases ? *member.own_cases : *cases_, inputs, continues);
  member.fed = std::move(fed);
  return !before || before->shapes != member.fed->shapes;
}

double SharedCases::run_once(Contender& member, std::size_t index, Timed timed) {
  const bool replays = is_stream() && member.stream_position != index;
  member.stream_position = 0;  // in case a run fails
  double time = 0;
  for (std::size_t next = replays ? 0 : index; next <= index; ++next) {
    const bool continues = is_stream() && next != 0;
    feed(member, next, continues);
    time = time_one_run(*member.worker, timed, continues);
  }
  member.stream_position = index + 1;
  return time;
}

std::vector<Step> SharedCases::deal(Contender& member, std::span<const Draw> draws) {
  std::vector<std::vector<FedInput>> held;
  std::vector<Step> steps;
  for (const Draw& draw : draws) {
    steps.push_back({static_cast<std::uint32_t>(held.size()), is_stream() && draw.index != 0});
    held.push_back(inputs_for(member, draw.index));
  }
  member.fed.reset();
  hold(*member.worker, held, {});
  return steps;
}

std::vector<InputPair> SharedCases::describe_pairing(const Contender& member, const Contender& baseline) const {
  std::vector<InputPair> pairs;
  if (&member == &baseline || !baseline.is_alive() || member.own_cases || baseline.own_cases) return pairs;
  for (std::size_t i = 0; i < inputs_of(member).size(); ++i) {
    InputSource source = &member == source_ ? InputSource{i} : member.input_sources[i];
    if (&baseline != source_) {
      const auto theirs = std::ranges::find(baseline.input_sources, source.position, &InputSource::position);
      source.position = theirs - baseline.input_sources.begin();
      if (&member == source_) source.matched_by = theirs->matched_by;
    }
    const std::string& name = inputs_of(member)[i].name;
    const std::string& their_name = inputs_of(baseline)[source.position].name;
    pairs.push_back({their_name, name, name == their_name ? "name" : source.matched_by});
  }
  return pairs;
}

}  // namespace inferometer
