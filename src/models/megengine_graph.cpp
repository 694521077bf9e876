#include "models/megengine_graph.hpp"

#include "core/shape.hpp"
#include "models/flat_table.hpp"
#include "models/format.hpp"

// Field numbers are those of schema_v2.fbs and schema.fbs in MegEngine's src/serialization/impl.

namespace inferometer {
namespace {

/// Where the two generations put the fields that they share.
struct Schema {
  bool is_v2;
  int operators, outputs, weight_count;
  int param_type, param, inputs, devices, tensors, name, blobs;
};
constexpr Schema v1{false, 3, 4, 2, 1, 2, 3, 4, 7, 12, 9};
constexpr Schema v2{true, 2, 4, 6, 3, 4, 7, 9, 11, 2, 14};

namespace v1_field {
enum { output_names = 5, data_size = 4, data_offset = 5 };
}
namespace v2_field {
enum { variables = 3, aliases = 5, operator_type = 0, operator_outputs = 8, data = 6 };
}
namespace tensor_field {
enum { name, shape, device, dtype };
}

// Operators are known by their parameter's type, since the older formats store only a hash of their name.
constexpr std::uint8_t assert_equal_param = 56;
constexpr std::uint8_t host_to_device_copy_param = 63;
constexpr float default_tolerance = 1e-4F;
constexpr std::size_t most_axes = 7;  // the runtime copies a shape into an array of this size, unchecked

MgeUse use_at(Bytes stored) { return {stored.empty() ? 0 : ByteReader(stored).read<std::uint32_t>(), stored}; }

class GraphReader {
 public:
  /// The older formats keep the tensors' `values` one after another, outside the FlatBuffer.
  GraphReader(const Schema& schema, Bytes values) : schema_(schema), values_(values) {}

  MgeGraph read(Bytes buffer) {
    const FlatTable root = FlatTable::root(buffer);
    MgeGraph graph;
    std::size_t tensor_count = 0;
    for (const FlatTable& table : root.tables(schema_.operators)) {
      const std::string where = format("operator {}", graph.operators.size());
      graph.operators.push_back(with_context(where, [&] { return read_operator(table); }));
      tensor_count += graph.operators.back().tensors.size();
    }
    if (root.scalar<std::uint32_t>(schema_.weight_count) > tensor_count) {
      fail(ErrorKind::file, "the file is damaged: it counts more weights than it holds");
    }
    if (schema_.is_v2) {
      for (const FlatTable& output : root.tables(schema_.outputs)) {
        graph.outputs.push_back(checked(use_at(output.field_bytes(0, 4))));
      }
      graph.has_aliases = !root.tables(v2_field::aliases).empty();
      verify_variables(root.tables(v2_field::variables));
    } else {
      const Bytes pairs = root.vector_bytes(schema_.outputs, 8);
      for (std::size_t at = 0; at < pairs.size(); at += 8) graph.outputs.push_back(use_at(pairs.subspan(at, 4)));
    }
    if (graph.operators.empty() || graph.outputs.empty()) {
      fail(ErrorKind::file, "the file is damaged: a graph has no operators or no outputs");
    }
    return graph;
  }

 private:
  MgeUse checked(MgeUse use) const {
    if (schema_.is_v2 && use.variable >= variable_count_) {
      fail(ErrorKind::file, "the file is damaged: variable {} is used before any operator makes it", use.variable);
    }
    return use;
  }

  void verify_variables(const std::vector<FlatTable>& variables) const {
    if (!variables.empty() && variables.size() < variable_count_) {
      fail(ErrorKind::file, "the file is damaged: expected {} variables, found {}", variable_count_, variables.size());
    }
    for (const FlatTable& variable : variables) {
      if (!variable.has(tensor_field::name)) fail(ErrorKind::file, "the file is damaged: a variable has no name");
      variable.string(tensor_field::name);
    }
  }

  MgeOperator read_operator(const FlatTable& table) {
    MgeOperator result;
    table.string(schema_.name);
    for (const FlatTable& device : table.tables(schema_.devices)) device.string(0);
    for (const FlatTable& blob : table.tables(schema_.blobs)) blob.vector_bytes(0);
    const Bytes inputs = table.vector_bytes(schema_.inputs, 4);
    const std::size_t input_count = table.scalars<std::uint32_t>(schema_.inputs).size();  // counts as work done
    for (std::size_t i = 0; i < input_count; ++i) result.inputs.push_back(checked(use_at(inputs.subspan(4 * i, 4))));
    for (const FlatTable& tensor : table.tables(schema_.tensors)) result.tensors.push_back(read_tensor(tensor));

    if (schema_.is_v2) {
      table.string(v2_field::operator_type);
      for (const std::uint32_t output : table.scalars<std::uint32_t>(v2_field::operator_outputs)) {
        if (output != variable_count_++) fail(ErrorKind::file, "the file is damaged: its outputs are misnumbered");
        if (!result.first_output) result.first_output = output;
      }
    } else {
      table.strings(v1_field::output_names);
    }

    const auto param = table.table(schema_.param);
    const auto param_type = table.scalar<std::uint8_t>(schema_.param_type);
    if (param_type == host_to_device_copy_param) {
      if (result.tensors.size() != 1 || result.tensors[0].name.empty()) {
        fail(ErrorKind::file, "the file is damaged: an input has no named tensor");
      }
      result.kind = MgeOperator::Kind::input;
    } else if (param_type == assert_equal_param) {
      if (!param || input_count < 2) fail(ErrorKind::file, "the file is damaged: a check has nothing to compare");
      result.kind = MgeOperator::Kind::check;
      result.tolerance = param->scalar<float>(0, default_tolerance);
    }
    return result;
  }

  MgeTensor read_tensor(const FlatTable& table) {
    const auto device = table.table(tensor_field::device);
    const auto dtype = table.table(tensor_field::dtype);
    const auto shape = table.scalars<std::uint32_t>(tensor_field::shape);
    if (!device || !dtype || shape.size() > most_axes) {
      fail(ErrorKind::file, "the file is damaged: a tensor has no device, no type, or over {} axes", most_axes);
    }
    MgeTensor tensor{.name = table.string(tensor_field::name),
                     .device = device->string(0),
                     .dtype = megengine_dtype(dtype->scalar<std::int8_t>(0)),
                     .shape = Shape(shape.begin(), shape.end())};
    if (schema_.is_v2) {
      tensor.data = table.vector_bytes(v2_field::data);
    } else {
      ByteReader block(values_.take(table.scalar<std::uint32_t>(v1_field::data_size)));
      block.take(table.scalar<std::uint32_t>(v1_field::data_offset));
      tensor.data = block.rest();
    }
    // The runtime would read past the end of the values.
    if (tensor.dtype && !tensor.data.empty() && tensor.data.size() < byte_count(*tensor.dtype, tensor.shape)) {
      fail(ErrorKind::file, "the file is damaged or compressed: {} takes {} bytes, but {} are stored",
           describe(*tensor.dtype, tensor.shape), byte_count(*tensor.dtype, tensor.shape), tensor.data.size());
    }
    return tensor;
  }

  const Schema& schema_;
  ByteReader values_;
  std::uint32_t variable_count_ = 0;
};

bool is_v1(Bytes bytes) { return has_magic(bytes, 0, "MGBC") || has_magic(bytes, 0, "MGBS"); }

}  // namespace

std::optional<DType> megengine_dtype(std::int8_t code) {
  switch (code) {
    case 0: return DType::float32;
    case 1: return DType::uint8;
    case 2: return DType::int8;
    case 3: return DType::int16;
    case 4: return DType::int32;
    case 9: return DType::float16;
    case 19: return DType::uint16;
    default: return std::nullopt;
  }
}

bool starts_mge_graph(Bytes bytes) { return is_v1(bytes) || has_magic(bytes, 8, "mgv2"); }

MgeGraph read_mge_graph(ByteReader& reader) {
  const Bytes start = reader.rest();
  if (!starts_mge_graph(start)) fail(ErrorKind::file, "the file is cut short or damaged: expected a graph to start");
  Bytes values;
  if (is_v1(start)) {
    reader.take(has_magic(start, 0, "MGBC") ? 16 : 8);  // magic, feature bits in MGBC only, a reserved word
    values = reader.take(reader.read<std::uint64_t>());
  }
  MgeGraph graph = GraphReader(is_v1(start) ? v1 : v2, values).read(reader.take(reader.read<std::uint32_t>()));
  graph.bytes = start.first(start.size() - reader.rest().size());
  return graph;
}

}  // namespace inferometer
