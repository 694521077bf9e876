#include "workload/carry.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"

namespace inferometer {
namespace {

/// One name must serve a model in all its formats, whose converters decorate it.
std::optional<std::size_t> find_undecorated(std::span<const TensorInfo> tensors, std::string_view name) {
  if (const auto position = find_tensor(tensors, name)) return position;
  const auto is_alike = [plain = undecorated(name)](const TensorInfo& each) { return undecorated(each.name) == plain; };
  if (std::ranges::count_if(tensors, is_alike) != 1) return std::nullopt;
  return std::ranges::find_if(tensors, is_alike) - tensors.begin();
}

/// Names may hold '=', so the cut is where the model has both.
Carry parse_carry(const std::string& text, std::span<const TensorInfo> outputs, std::span<const TensorInfo> inputs) {
  const std::size_t first = text.find('=');
  if (first == std::string::npos) fail(ErrorKind::usage, "expected OUTPUT=INPUT");
  for (std::size_t cut = first; cut != std::string::npos; cut = text.find('=', cut + 1)) {
    const auto output = find_undecorated(outputs, text.substr(0, cut));
    const auto input = find_undecorated(inputs, text.substr(cut + 1));
    if (output && input) return {*output, *input};
  }
  return {require_tensor(outputs, text.substr(0, first), "output"),
          require_tensor(inputs, text.substr(first + 1), "input")};
}

void require_alike(const TensorInfo& output, const TensorInfo& input) {
  const bool sizes_differ = is_fixed(output) && is_fixed(input) && output.byte_size() != input.byte_size();
  if (output.dtype != input.dtype || sizes_differ) {
    fail(ErrorKind::usage, "expected an output like input '{}', which is {}; found {}", input.name, describe(input),
         describe(output));
  }
  const auto& from = output.quantization;
  const auto& to = input.quantization;
  if (from && to && (from->scales != to->scales || from->zero_points != to->zero_points)) {
    fail(ErrorKind::usage,
         "the two are quantised differently, so the stored values would change their meaning. "
         "Quantise them with one scale and zero point");
  }
}

}  // namespace

std::vector<Carry> parse_carries(std::span<const std::string> arguments, std::span<const TensorInfo> outputs,
                                 std::span<const TensorInfo> inputs) {
  std::vector<Carry> carries;
  for (const std::string& text : arguments) {
    with_context("--carry " + text, [&] {
      const Carry carry = parse_carry(text, outputs, inputs);
      require_alike(outputs[carry.output], inputs[carry.input]);
      if (std::ranges::count(carries, carry.input, &Carry::input) != 0) {
        fail(ErrorKind::usage, "an earlier --carry already feeds input '{}'", inputs[carry.input].name);
      }
      carries.push_back(carry);
    });
  }
  return carries;
}

void refuse_endless_growth() {
  fail(ErrorKind::usage,
       "the state grows with every run, so one case over and over has no one time. Give the steps of the "
       "stream with --cases, or leave out --state keep and --carry");
}

}  // namespace inferometer
