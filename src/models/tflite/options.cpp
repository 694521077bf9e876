#include "models/tflite/options.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "core/errors.hpp"
#include "models/tflite/fields.hpp"

namespace inferometer::tflite {
namespace {

/// A member of an options union that holds more than plain scalars. `fields` has a letter for each field:
/// '.' a scalar, 's' a string, '1', '4' or '8' a vector of such elements, 'g' a subgraph index, 'G' a vector of those.
struct Layout {
  int member;
  std::string_view fields;
};

constexpr auto first_union = std::to_array<Layout>({
    {3, ".44"},     // ConcatEmbeddings
    {8, ".....1"},  // FullyConnected
    {16, "g"},      // Call
    {17, "4"},      // Reshape
    {30, "4"},      // Squeeze
    {92, "gg"},     // If
    {93, "gg"},     // While
    {103, "g"},     // CallOnce
    {111, "ss"},    // VarHandle
    {115, "4"},     // Bucketize
});

// All StableHLO's.
constexpr auto second_union = std::to_array<Layout>({
    {2, "8"},                  // BroadcastInDim
    {3, "888"},                // Slice
    {4, "88881..8..8..8..4"},  // Convolution
    {5, "s.s.G1"},             // CustomCall
    {6, "8g"},                 // Reduce
    {7, ".888..g"},            // Scatter
    {9, "8"},                  // DynamicSlice
    {10, "888"},               // Pad
    {12, "88884"},             // DotGeneral
    {13, "88888g"},            // ReduceWindow
    {14, "..g"},               // Sort
    {15, "gg"},                // While
    {16, "888.8"},             // Gather
    {17, "8"},                 // Transpose
    {21, "sg1"},               // Composite
    {23, "G"},                 // Case
});

void verify_union(const FlatTable& op, int type_field, std::span<const Layout> layouts, std::size_t graph_count,
                  std::vector<std::size_t>& called) {
  const auto options = op.table(type_field + 1);
  const auto layout = std::ranges::find(layouts, op.scalar<std::uint8_t>(type_field), &Layout::member);
  if (!options || layout == layouts.end()) return;
  const auto check_graph = [&](std::uint32_t index) {
    if (index < graph_count) return called.push_back(index);
    fail(ErrorKind::file, "the file is damaged: an operator calls subgraph {}, but there are {}", index, graph_count);
  };
  for (int field = 0; field < std::ssize(layout->fields); ++field) {
    switch (const char letter = layout->fields[field]) {
      case '.': break;
      case 's': options->string(field); break;
      case 'g': check_graph(options->scalar<std::uint32_t>(field)); break;
      case 'G': std::ranges::for_each(options->scalars<std::uint32_t>(field), check_graph); break;
      default: options->vector_bytes(field, letter - '0');
    }
  }
}

}  // namespace

std::vector<std::size_t> read_called_graphs(const FlatTable& op, std::size_t graph_count) {
  std::vector<std::size_t> called;
  verify_union(op, operator_field::options_type, first_union, graph_count, called);
  verify_union(op, operator_field::second_options_type, second_union, graph_count, called);
  return called;
}

}  // namespace inferometer::tflite
