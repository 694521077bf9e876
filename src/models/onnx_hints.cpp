#include <algorithm>
#include <array>
#include <cmath>

#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "models/onnx_graph.hpp"

// Operators put limits on the values that they read. The limits travel back to the graph's inputs through every
// operator that only moves, casts or shifts values.

namespace inferometer {
namespace {

using Name = std::string_view;

/// Keeps sums of limits and shifts far from overflow.
constexpr std::int64_t largest_limit = std::int64_t{1} << 40;

/// Every element of these operators' outputs is an element of their first input.
constexpr auto movers =
    std::to_array<Name>({"Cast", "CastLike", "Compress", "Expand", "Flatten", "Gather", "GatherElements", "GatherND",
                         "Identity", "Pad", "Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"});
constexpr auto shape_keepers = std::to_array<Name>({"Cast", "DequantizeLinear", "Identity", "QuantizeLinear"});

struct FixedRule {
  Name op;
  std::size_t input;
  std::int64_t low;
  std::int64_t high;
  Name reason;
};

constexpr auto fixed_rules = std::to_array<FixedRule>({
    {"ConstantOfShape", 0, 1, 1, "is a shape"},
    {"CumSum", 1, 0, 0, "is an axis"},
    {"Div", 1, 1, 100, "is a divisor"},
    {"Expand", 1, 1, 1, "is a shape"},
    {"Mod", 1, 1, 100, "is a divisor"},
    {"OneHot", 1, 1, 100, "is a depth"},
    {"Pad", 1, 0, 0, "is a padding"},
    {"Range", 2, 1, 1, "is a step"},
    {"Resize", 3, 1, 1, "is a shape"},
    {"Slice", 3, 0, 0, "is an axis"},
    {"Slice", 4, 1, 1, "is a step"},
    {"Tile", 1, 1, 1, "is a number of repeats"},
    {"Unsqueeze", 1, 0, 0, "is an axis"},
});

bool is_among(Name op, std::span<const Name> ops) { return std::ranges::find(ops, op) != ops.end(); }

class HintFinder {
 public:
  explicit HintFinder(const OnnxGraph& graph) : graph_(graph) {
    for (const auto& [name, shape] : graph.shapes) shapes_[name] = &shape;
    for (const auto& [name, constant] : graph.constants) shapes_[name] = &constant.shape;
    for (const OnnxNode& node : graph.nodes) {
      const Shape* shape = shape_of(node.input(0));
      if (shape != nullptr && is_among(node.op, shape_keepers)) shapes_.emplace(node.output(0), shape);
    }
    for (const OnnxNode& node : graph.nodes) {
      limit_indices(node);
      limit_counts(node);
      link_values(node);
      if (node.op == "Range") ranges_.insert(node.output(0));
    }
    carry_limits_back();
  }

  std::optional<ValueHint> hint_for(const TensorInfo& input) const {
    const auto found = values_.find(input.name);
    if (found == values_.end()) return std::nullopt;
    // Real numbers that are cast to indices need the hint; a real divisor does not.
    const DTypeTraits& type = traits(input.dtype);
    const bool wanted = type.is_integer() || (type.kind == DTypeKind::floating && found->second.is_index);
    return wanted ? found->second.limit : std::nullopt;
  }

  /// The rows of the smallest table of weights that is indexed by counting; 0 if there is none.
  std::int64_t positions() const {
    std::int64_t fewest = 0;
    for (const auto& [name, value] : values_) {
      if (!value.indexes_weights || !value.limit || value.limit->high < 1 || !counts_up(name)) continue;
      if (fewest == 0 || value.limit->high < fewest) fewest = value.limit->high + 1;
    }
    return fewest;
  }

 private:
  /// The value holds the elements of `source`, each plus something from `least` to `most`.
  struct Origin {
    Name source;
    std::int64_t least = 0;
    std::int64_t most = 0;
  };

  struct Value {
    std::optional<ValueHint> limit;
    bool is_index = false;
    bool indexes_weights = false;  ///< It picks rows of a matrix in the file.
    std::vector<Origin> origins;
    std::size_t waiting_for = 0;  ///< Values made from this one whose limits have not arrived yet.
  };

  /// Exporters write positions as a Range, or as a stored 0, 1, 2, ... that is cut to the length.
  bool counts_up(Name name) const {
    const auto values = graph_.values_of(name);
    const auto is_no_step = [](double one, double next) { return next != one + 1; };
    return ranges_.contains(name) ||
           (values.size() > 2 && std::ranges::adjacent_find(values, is_no_step) == values.end());
  }

  const Shape* shape_of(Name name) const {
    const auto found = shapes_.find(name);
    return found != shapes_.end() && found->second->size() <= max_rank ? found->second : nullptr;
  }

  std::int64_t size_of(Name name, std::int64_t axis) const {
    const Shape* shape = shape_of(name);
    if (shape == nullptr) return open_size;
    if (axis < 0) axis += std::ssize(*shape);
    return axis >= 0 && axis < std::ssize(*shape) ? std::min((*shape)[axis], largest_limit) : open_size;
  }

  void limit(Name name, ValueHint hint, bool is_index = false) {
    if (name.empty() || hint.low > hint.high || hint.low < -largest_limit || hint.high > largest_limit) return;
    Value& value = values_[name];
    if (value.limit) {
      if (hint.low > value.limit->high || hint.high < value.limit->low) return;
      if (value.limit->high <= hint.high) hint.reason = value.limit->reason;
      hint.low = std::max(hint.low, value.limit->low);
      hint.high = std::min(hint.high, value.limit->high);
    }
    value.limit = std::move(hint);
    value.is_index |= is_index;
  }

  void limit_index(Name name, std::int64_t rows) {
    if (rows == open_size) return limit(name, {0, 0, "indexes a table of unknown size"}, true);
    limit(name, {0, rows - 1, format("indexes a table of {}", count_of(rows, "row"))}, true);
  }

  void limit_indices(const OnnxNode& node) {
    const Name op = node.op;
    if (op == "Gather" || op == "GatherElements" || op == "ScatterElements" || op == "Scatter") {
      limit_index(node.input(1), size_of(node.input(0), node.integer("axis", 0)));
      const auto table = graph_.constants.find(node.input(0));
      if (table != graph_.constants.end() && table->second.shape.size() == 2 && node.integer("axis", 0) == 0) {
        values_[node.input(1)].indexes_weights = true;
      }
    } else if (op == "GatherBlockQuantized") {
      limit_index(node.input(1), size_of(node.input(0), node.integer("gather_axis", 0)));
    } else if (op == "GatherND" || op == "ScatterND") {
      const std::int64_t first = std::clamp<std::int64_t>(node.integer("batch_dims", 0), 0, max_rank);
      const std::int64_t axes = std::min<std::int64_t>(size_of(node.input(1), -1), max_rank);
      if (axes == open_size) limit_index(node.input(1), open_size);
      for (std::int64_t i = 0; i < axes; ++i) limit_index(node.input(1), size_of(node.input(0), first + i));
    } else if (op == "EmbedLayerNormalization" || op == "QEmbedLayerNormalization") {
      limit_index(node.input(0), size_of(node.input(2), 0));
      limit_index(node.input(1), size_of(node.input(4), 0));
      if (op == "EmbedLayerNormalization") limit_index(node.input(8), size_of(node.input(3), 0));
    } else if (op == "NegativeLogLikelihoodLoss" || op == "SoftmaxCrossEntropyLoss") {
      limit_index(node.input(1), size_of(node.input(0), 1));
    }
  }

  void limit_counts(const OnnxNode& node) {
    const Name op = node.op;
    for (const FixedRule& rule : fixed_rules) {
      if (rule.op == op) limit(node.input(rule.input), {rule.low, rule.high, std::string(rule.reason)});
    }
    if (op == "TopK") {
      const std::int64_t k = std::max<std::int64_t>(size_of(node.output(0), node.integer("axis", -1)), 1);
      limit(node.input(1), {k, k, "is the k of a TopK"});
    } else if (op == "LSTM" || op == "GRU" || op == "RNN") {
      const std::int64_t steps = std::max<std::int64_t>(size_of(node.input(0), node.integer("layout", 0)), 1);
      limit(node.input(4), {steps, steps, std::string(is_a_length)});
    } else if (op.starts_with("Reduce")) {
      limit(node.input(1), {0, 0, "is an axis"});
    } else if (op == "Reshape") {
      // One value must do for every axis: -1 flattens, and 0 keeps a size.
      const std::int64_t rank = size_of(node.input(1), 0);
      const Shape* data = shape_of(node.input(0));
      if (rank == 1) {
        limit(node.input(1), {-1, -1, "is a shape"});
      } else if (data != nullptr && rank == std::ssize(*data) && node.integer("allowzero", 0) == 0) {
        limit(node.input(1), {0, 0, "is a shape"});
      }
    }
  }

  void link(Name value, Origin origin) {
    if (value.empty() || origin.source.empty()) return;
    values_[value].origins.push_back(origin);
    ++values_[origin.source].waiting_for;
  }

  void link_shifted(Name value, Name source, Name constant, int sign) {
    const auto shifts = graph_.values_of(constant);
    const auto is_modest = [](double shift) { return std::abs(shift) < largest_limit; };
    if (shifts.empty() || !std::ranges::all_of(shifts, is_modest)) return;
    const auto [lowest, highest] = std::ranges::minmax(shifts);
    const auto [least, most] = std::minmax({sign * lowest, sign * highest});
    link(value, {source, std::llround(std::floor(least)), std::llround(std::ceil(most))});
  }

  void link_values(const OnnxNode& node) {
    if (is_among(node.op, movers)) {
      for (const Name output : node.outputs) link(output, {node.input(0)});
    } else if (node.op == "Concat" || node.op == "Max" || node.op == "Min" || node.op == "Where") {
      for (std::size_t i = node.op == "Where" ? 1 : 0; i < node.inputs.size(); ++i) {
        link(node.output(0), {node.inputs[i]});
      }
    } else if (node.op == "Add") {
      link_shifted(node.output(0), node.input(0), node.input(1), 1);
      link_shifted(node.output(0), node.input(1), node.input(0), 1);
    } else if (node.op == "Sub") {
      link_shifted(node.output(0), node.input(0), node.input(1), -1);
    }
  }

  /// Visits each value once, after all that are made from it. Files need not list their nodes in order.
  void carry_limits_back() {
    std::vector<const Value*> ready;
    for (const auto& [name, value] : values_) {
      if (value.waiting_for == 0) ready.push_back(&value);
    }
    while (!ready.empty()) {
      const Value& value = *ready.back();
      ready.pop_back();
      for (const Origin& origin : value.origins) {
        if (value.limit) {
          ValueHint hint{value.limit->low - origin.least, value.limit->high - origin.most, value.limit->reason};
          if (hint.high >= 0) hint.low = std::max<std::int64_t>(hint.low, 0);  // the input may be unsigned
          limit(origin.source, std::move(hint), value.is_index);
        }
        Value& source = values_.at(origin.source);
        source.indexes_weights |= value.indexes_weights;
        if (--source.waiting_for == 0) ready.push_back(&source);
      }
    }
  }

  const OnnxGraph& graph_;
  std::map<Name, const Shape*> shapes_;
  std::map<Name, Value> values_;
  std::set<Name> ranges_;
};

}  // namespace

void find_value_hints(const OnnxGraph& graph, Entry& entry) {
  const HintFinder finder(graph);
  for (const TensorInfo& input : entry.inputs) {
    if (auto hint = finder.hint_for(input)) entry.hints[input.name] = std::move(*hint);
  }
  entry.sizes.positions = finder.positions();
}

}  // namespace inferometer
