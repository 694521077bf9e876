#include "study/state_probe.hpp"

#include <algorithm>

#include "accuracy/judge.hpp"

namespace inferometer {

bool have_same_values(const std::vector<FedInput>& one, const std::vector<FedInput>& other) {
  return std::ranges::equal(one, other, [](const FedInput& ours, const FedInput& theirs) {
    return std::ranges::equal(ours.tensor.bytes(), theirs.tensor.bytes()) &&
           std::ranges::equal(ours.tensor.strings(), theirs.tensor.strings());
  });
}

StateProbe::StateProbe(Cases& cases, const FitInputs& fit, std::vector<TensorInfo> outputs)
    : cases_(&cases), outputs_(std::move(outputs)), inputs_{fit(cases.load(0, false).inputs)} {
  const auto add_if_new = [&](const Case& each) {
    std::vector<FedInput> fitted = fit(each.inputs);
    if (std::ranges::none_of(inputs_, std::bind_front(have_same_values, std::cref(fitted))))
      inputs_.push_back(std::move(fitted));
  };
  try {
    if (cases.variant_count() != 0) add_if_new(cases.load_variant(0));
    std::size_t next = 1;
    while (next < cases.size() && inputs_.size() == 1) add_if_new(cases.load(next++, false));
    if (next >= cases.size()) return;
    for (const std::size_t index : {(next + cases.size()) / 2, cases.size() - 1}) add_if_new(cases.load(index, false));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the study reports a faulty case if it comes to it.
  }
}

bool StateProbe::outputs_depend_on_history(Target& target, std::vector<Tensor> first) const {
  const Precision precision = target.status().read_back.precision.value_or(Precision::f32);
  std::vector<std::optional<std::vector<Tensor>>> forwards;
  forwards.emplace_back(std::move(first));
  for (std::size_t index = 1; index < inputs_.size(); ++index) forwards.push_back(try_case(target, index));
  for (std::size_t index = inputs_.size(); index-- != 0;) {
    std::optional<std::vector<Tensor>>& before = forwards[index];
    if (!before) continue;
    const auto again = try_case(target, index);
    if (again && !are_alike(std::move(*before), *again, precision)) return true;
  }
  return false;
}

bool StateProbe::resetting_removes_history(Target& target) const try {
  auto first = try_case(target, 0);
  return first && !outputs_depend_on_history(target, std::move(*first));
} catch (const Error& error) {
  if (error.kind() != ErrorKind::unavailable) throw;
  return false;  // The runtime has no way to reset.
}

/// A case that fails, or that has other outputs than the first, is left for the study to report.
std::optional<std::vector<Tensor>> StateProbe::try_case(Target& target, std::size_t index) const try {
  feed(target, *cases_, inputs_[index]);
  target.run({});
  std::vector<Tensor> outputs = target.read_outputs();
  return outputs.size() == outputs_.size() ? std::optional(std::move(outputs)) : std::nullopt;
} catch (const Error& error) {
  if (!refuses_inputs(error)) throw;
  return std::nullopt;
}

bool StateProbe::are_alike(std::vector<Tensor> first, const std::vector<Tensor>& second, Precision precision) const {
  Answers answers{.scores = ""};
  for (std::size_t i = 0; i < first.size(); ++i)
    answers.references.push_back({.name = outputs_[i].name, .tensor = std::move(first[i])});
  Judge judge({}, outputs_, std::vector(outputs_.size(), precision));
  return std::ranges::all_of(judge.add_case("", second, answers).outputs, &OutputCheck::passed);
}

}  // namespace inferometer
