#include "models/value_flow.hpp"

#include <algorithm>
#include <numeric>

#include "core/dtype.hpp"

namespace inferometer {
namespace {

std::size_t values_of(ValueFlow::Id tensor) { return 2 * tensor; }
std::size_t sizes_of(ValueFlow::Id tensor) { return 2 * tensor + 1; }

}  // namespace

void note_choice(Entry& entry, const TensorInfo& input, std::int64_t constant) {
  constexpr std::string_view reason = "chooses an If";
  const bool is_one_number = std::ranges::all_of(input.shape, [](std::int64_t size) { return size == 1; });
  if (!is_one_number || !traits(input.dtype).is_integer() || input.quantization) return;
  ValueHint& hint = entry.hints[input.name];
  if (hint.reason != reason || hint.high < constant) hint = {constant, constant, std::string(reason), true};
}

ValueFlow::Id ValueFlow::add_tensor() {
  aspects_.resize(aspects_.size() + 2);
  return aspects_.size() / 2 - 1;
}

void ValueFlow::link(std::size_t source, std::size_t user) {
  aspects_[source].users.push_back(user);
  aspects_[user].sources.push_back(source);
}

void ValueFlow::pass(Id from, Id to) {
  link(values_of(from), values_of(to));
  link(sizes_of(from), sizes_of(to));
}

void ValueFlow::pass(std::span<const Id> from, std::span<const Id> to) {
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) pass(from[i], to[i]);
}

void ValueFlow::connect(std::span<const Id> inputs, std::span<const Id> outputs, Use use) {
  const Id result = add_tensor();  // one in between, so that the links do not grow with inputs times outputs
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (use == Use::sizes) {
      link(sizes_of(inputs[i]), values_of(result));
      continue;
    }
    pass(inputs[i], result);
    if (use != Use::all_as_sizes && (use != Use::first_as_data || i == 0)) continue;
    link(values_of(inputs[i]), sizes_of(result));
    aspects_[values_of(inputs[i])].decides_sizes = true;
  }
  for (const Id output : outputs) pass(result, output);
}

void ValueFlow::note_steering(Id tensor, std::string_view choice) { aspects_[values_of(tensor)].steers = choice; }

void ValueFlow::note_type(Id tensor, std::optional<DType> dtype) {
  if (dtype == DType::float16) aspects_[values_of(tensor)].precision = Precision::f16;
  if (dtype == DType::bfloat16) aspects_[values_of(tensor)].precision = Precision::bf16;
}

void ValueFlow::trace() {
  std::vector<std::size_t> pending(aspects_.size());
  std::iota(pending.begin(), pending.end(), 0);
  while (!pending.empty()) {
    const Aspect& aspect = aspects_[pending.back()];
    pending.pop_back();
    for (const std::size_t source : aspect.sources) {
      Aspect& before = aspects_[source];
      const bool learns_steering = !aspect.steers.empty() && before.steers.empty();
      if (!learns_steering && (!aspect.decides_sizes || before.decides_sizes)) continue;
      if (learns_steering) before.steers = aspect.steers;
      before.decides_sizes |= aspect.decides_sizes;
      pending.push_back(source);
    }
    for (const std::size_t user : aspect.users) {
      if (aspects_[user].precision >= aspect.precision) continue;
      aspects_[user].precision = aspect.precision;
      pending.push_back(user);
    }
  }
}

void ValueFlow::describe(Entry& entry, std::span<const Id> inputs, std::span<const Id> outputs) const {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string_view choice = aspects_[values_of(inputs[i])].steers;
    if (!choice.empty()) entry.steering[entry.inputs[i].name] = choice;
    if (aspects_[values_of(inputs[i])].decides_sizes) entry.sizing.insert(entry.inputs[i].name);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Precision precision = aspects_[values_of(outputs[i])].precision;
    if (precision != Precision::f32) entry.precisions[entry.outputs[i].name] = precision;
  }
}

}  // namespace inferometer
