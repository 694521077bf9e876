#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/byte_reader.hpp"
#include "inferometer/tensor.hpp"

// One serialised MegEngine graph, in the V2 format or the older MGBC and MGBS. Views point into the file's bytes.

namespace inferometer {

struct MgeTensor {
  std::string_view name;
  std::string_view device;     ///< Such as "cpu0"; one that starts with "xpu" goes wherever it is loaded.
  std::optional<DType> dtype;  ///< Nothing for the types that MegEngine Lite cannot pass, such as quantised ones.
  Shape shape;                 ///< Empty if it is not known. MegEngine has no scalars.
  Bytes data;
};

/// A place where the graph uses a variable, given by its number.
struct MgeUse {
  std::uint32_t variable = 0;
  Bytes stored;  ///< The number's four bytes; empty if the file leaves out a zero.
};

struct MgeOperator {
  enum class Kind { other, input, check };

  Kind kind = Kind::other;
  std::vector<MgeUse> inputs;
  std::vector<MgeTensor> tensors;             ///< An input has exactly one.
  std::optional<std::uint32_t> first_output;  ///< Only V2 stores it.
  float tolerance = 0;                        ///< Of a check, whose first inputs are the expected and computed value.
};

struct MgeGraph {
  Bytes bytes;
  std::vector<MgeOperator> operators;  ///< Each comes after those whose outputs it uses.
  std::vector<MgeUse> outputs;
  bool has_aliases = false;  ///< If so, the runtime lists the outputs in another order.
};

bool starts_mge_graph(Bytes bytes);

/// Verifies the graph that starts at the reader's position, and moves past it.
MgeGraph read_mge_graph(ByteReader& reader);

/// Nothing for a quantised type, or another that we lack.
std::optional<DType> megengine_dtype(std::int8_t code);

}  // namespace inferometer
