#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/dtype.hpp"
#include "core/text.hpp"
#include "models/tflite/graph.hpp"

namespace inferometer::tflite {
namespace {

/// Walks a graph backwards, so that each demand on a tensor reaches the inputs that its values come from.
class Demands {
 public:
  explicit Demands(const Graph& graph) : graph_(graph) {
    for (const Operator& op : std::views::reverse(graph.operators)) {
      pass_on(op);
      add_own(op);
    }
  }

  std::map<std::int32_t, ValueHint> take() { return std::move(hints_); }

 private:
  const GraphTensor* operand(const Operator& op, std::size_t position) const {
    return position < op.inputs.size() && op.inputs[position] != no_tensor ? &graph_.tensors[op.inputs[position]]
                                                                           : nullptr;
  }

  /// Counted from the end if negative. An open size is 1 unless the user sets it, so 1 is all that is certain.
  std::int64_t size_of(const Operator& op, std::size_t position, std::int64_t axis) const {
    const GraphTensor* tensor = operand(op, position);
    if (tensor == nullptr) return 1;
    if (axis < 0) axis += std::ssize(tensor->shape);
    return axis >= 0 && axis < std::ssize(tensor->shape) ? std::max<std::int64_t>(tensor->shape[axis], 1) : 1;
  }

  /// The first sizes only: no runtime takes more, and a file may share one enormous shape among its operators.
  Shape sizes_of(const Operator& op, std::size_t position) const {
    const GraphTensor* tensor = operand(op, position);
    Shape sizes(tensor == nullptr ? 0 : std::min<std::size_t>(tensor->shape.size(), 8));
    for (std::int64_t axis = 0; axis < std::ssize(sizes); ++axis) sizes[axis] = size_of(op, position, axis);
    return sizes;
  }

  void demand(const Operator& op, std::size_t position, const ValueHint& hint) {
    const GraphTensor* tensor = operand(op, position);
    if (tensor == nullptr || tensor->is_constant || tensor->quantization) return;
    const auto [place, is_new] = hints_.try_emplace(op.inputs[position], hint);
    ValueHint& held = place->second;
    if (is_new || hint.low > held.high || hint.high < held.low) return;
    if (hint.high < held.high) held.reason = hint.reason;
    held.low = std::max(held.low, hint.low);
    held.high = std::min(held.high, hint.high);
  }

  void demand_index(const Operator& op, std::size_t position, std::int64_t rows) {
    demand(op, position, {0, rows - 1, format("indexes a table of {}", count_of(rows, "row"))});
  }

  void demand_of_integers(const Operator& op, std::size_t position, const ValueHint& hint) {
    const GraphTensor* tensor = operand(op, position);
    if (tensor != nullptr && tensor->dtype && traits(*tensor->dtype).is_integer()) demand(op, position, hint);
  }

  /// Operators that only move or convert values hand their outputs' demands to their data.
  void pass_on(const Operator& op) {
    const bool from_all = is_one_of(op.code, {Op::concatenation, Op::pack});
    const bool from_first =
        is_one_of(op.code, {Op::cast, Op::reshape, Op::squeeze, Op::expand_dims, Op::transpose, Op::slice,
                            Op::strided_slice, Op::tile, Op::broadcast_to, Op::unpack, Op::gather, Op::pad});
    if (!from_all && !from_first) return;
    for (const std::int32_t output : op.outputs) {
      const auto found = hints_.find(output);
      if (found == hints_.end()) continue;
      const ValueHint hint = found->second;
      for (std::size_t position = 0; position < (from_all ? op.inputs.size() : 1); ++position) {
        demand(op, position, hint);
      }
      if (from_all) return;
    }
  }

  /// One range holds for all of an input's elements, so only a shape whose sizes are all alike can be had.
  void demand_new_shape(const Operator& op) {
    double count = 1;
    for (const std::int64_t size : sizes_of(op, 0)) count *= static_cast<double>(size);
    const auto rank = static_cast<double>(size_of(op, 1, 0));
    const double side = std::round(std::pow(count, 1 / rank));
    if (side > INT32_MAX || std::pow(side, rank) != count) return;
    demand(op, 1, {static_cast<std::int64_t>(side), static_cast<std::int64_t>(side), "is a new shape"});
  }

  void add_own(const Operator& op) {
    switch (op.code) {
      case Op::gather: return demand_index(op, 1, size_of(op, 0, op.axis));
      case Op::embedding_lookup: return demand_index(op, 0, size_of(op, 1, 0));
      case Op::gather_nd: {
        Shape indexed = sizes_of(op, 0);
        indexed.resize(std::min<std::size_t>(indexed.size(), size_of(op, 1, -1)));
        return demand_index(op, 1, indexed.empty() ? 1 : std::ranges::min(indexed));
      }
      case Op::scatter_nd: return demand(op, 0, {0, 0, "is a position"});
      case Op::segment_sum: return demand(op, 1, {0, 0, "numbers segments"});
      case Op::top_k: return demand(op, 1, {1, size_of(op, 0, -1), "is the k of a top-k"});
      case Op::tile: return demand(op, 1, {1, 2, "counts repeats"});
      case Op::reshape: return demand_new_shape(op);
      case Op::broadcast_to: {
        const Shape sizes = sizes_of(op, 0);
        const std::int64_t largest = sizes.empty() ? 1 : std::ranges::max(sizes);
        return demand(op, 1, {largest, largest, "is a shape to broadcast to"});
      }
      case Op::fill: return demand(op, 0, {1, 4, "is a shape"});
      case Op::one_hot:
      case Op::resize_bilinear:
      case Op::resize_nearest: return demand(op, 1, {1, 16, "is a size"});
      case Op::pad:
      case Op::pad_v2:
      case Op::mirror_pad: return demand(op, 1, {0, 1, "is an amount of padding"});
      case Op::range:
        demand(op, 0, {0, 0, "starts a range"});
        demand(op, 1, {1, 16, "ends a range"});
        return demand(op, 2, {1, 1, "is the step of a range"});
      case Op::slice:
      case Op::strided_slice:
        demand(op, 1, {0, 0, "starts a slice"});
        demand(op, 2, {1, 1, "ends a slice"});
        return demand(op, 3, {1, 1, "is the step of a slice"});
      case Op::div:
      case Op::floor_div:
      case Op::floor_mod: return demand_of_integers(op, 1, {1, 9, "is a divisor"});
      case Op::pow: return demand_of_integers(op, 1, {0, 3, "is an exponent"});
      case Op::mean:
      case Op::sum:
      case Op::reduce_max:
      case Op::reduce_min:
      case Op::reduce_prod:
      case Op::arg_max:
      case Op::arg_min:
      case Op::cumsum:
      case Op::expand_dims: return demand(op, 1, {0, 0, "is an axis"});
      default: return;
    }
  }

  const Graph& graph_;
  std::map<std::int32_t, ValueHint> hints_;
};

/// Whether values, and not only shapes, may decide the size of the operator's outputs.
bool sizes_by_value(const Graph& graph, const Operator& op) {
  if (op.code < Op::add || op.code >= Op::first_stablehlo ||
      is_one_of(op.code, {Op::custom, Op::where, Op::unique, Op::range, Op::branch, Op::loop, Op::read_variable})) {
    return true;
  }
  if (is_one_of(op.code, {Op::gather, Op::gather_nd, Op::embedding_lookup, Op::cast, Op::add, Op::sub, Op::mul, Op::div,
                          Op::concatenation, Op::pack, Op::squeeze})) {
    return false;
  }
  // Any other computed integer is taken for a size, which also covers operators that we do not know.
  return std::ranges::any_of(op.inputs, [&](std::int32_t input) {
    if (input == no_tensor) return false;
    const GraphTensor& tensor = graph.tensors[input];
    return !tensor.is_constant && (!tensor.dtype || tensor.dtype == DType::int32 || tensor.dtype == DType::int64 ||
                                   tensor.dtype == DType::string);
  });
}

}  // namespace

std::map<std::int32_t, ValueHint> safe_values(const Graph& graph) { return Demands(graph).take(); }

std::vector<Dependence> dependences(const Graph& graph) {
  std::vector<Dependence> all(graph.tensors.size());
  for (const std::int32_t input : graph.inputs) all[input].on_input_values = true;
  for (const Operator& op : graph.operators) {
    Dependence result{.sized_in_run = sizes_by_value(graph, op)};
    for (const std::int32_t input : op.inputs) {
      if (input == no_tensor) continue;
      result.on_input_values |= all[input].on_input_values;
      result.sized_in_run |= all[input].sized_in_run;
    }
    if (is_one_of(op.code, {Op::shape, Op::rank})) result.on_input_values = false;
    for (const std::int32_t output : op.outputs) {
      if (output != no_tensor) all[output] = result;
    }
  }
  return all;
}

}  // namespace inferometer::tflite
