#include <algorithm>

#include "core/dtype.hpp"
#include "core/protobuf.hpp"
#include "core/shape.hpp"
#include "models/external_weights.hpp"
#include "models/onnx_graph.hpp"

// Field numbers are those of onnx.proto.

namespace inferometer {
namespace {

template <class Visit>
void for_each_field(Bytes message, Visit visit) {
  ProtoReader reader(message);
  while (const auto field = reader.next()) visit(*field);
}

std::string_view text_of(const ProtoField& field) { return as_text(field.bytes()); }

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

void read_dimension(Bytes message, OnnxValue& value) {
  std::int64_t size = open_size;
  std::string_view name;
  for_each_field(message, [&](const ProtoField& field) {
    if (field.number == 1) size = field.integer();
    if (field.number == 2) name = text_of(field);
  });
  value.add_axis(size, name);
}

void read_tensor_type(Bytes message, OnnxValue& value) {
  value.kind = "tensor";
  for_each_field(message, [&](const ProtoField& field) {
    if (field.number == 1) value.element_type = field.integer();
    if (field.number != 2) return;
    if (!value.shape) value.shape.emplace();
    for_each_field(field.bytes(), [&](const ProtoField& dimension) {
      if (dimension.number == 1) read_dimension(dimension.bytes(), value);
    });
  });
}

void read_type(Bytes message, OnnxValue& value, int depth);

/// `type_field` holds the type of what is inside.
void read_container_type(Bytes message, std::string_view kind, std::uint64_t type_field, OnnxValue& value, int depth) {
  OnnxValue inside;
  for_each_field(message, [&](const ProtoField& field) {
    if (field.number == type_field) read_type(field.bytes(), inside, depth + 1);
  });
  value.kind = kind;
  value.element_type = inside.element_type;
  value.shape = std::move(inside.shape);
  value.dim_names = std::move(inside.dim_names);
  value.holds_maps = inside.holds_maps || kind == "map";
}

void read_type(Bytes message, OnnxValue& value, int depth) {
  if (depth > onnx_max_depth) fail(ErrorKind::file, "types nest more than {} deep", onnx_max_depth);
  for_each_field(message, [&](const ProtoField& type) {
    switch (type.number) {
      case 1: read_tensor_type(type.bytes(), value); break;
      case 4: read_container_type(type.bytes(), "sequence", 1, value, depth); break;
      case 5: read_container_type(type.bytes(), "map", 2, value, depth); break;
      case 7: value.kind = "opaque"; break;
      case 8: value.kind = "sparse tensor"; break;
      case 9: read_container_type(type.bytes(), "optional", 1, value, depth); break;
      default: break;
    }
  });
}

OnnxValue read_value(Bytes message) {
  OnnxValue value;
  for_each_field(message, [&](const ProtoField& field) {
    if (field.number == 1) value.name = text_of(field);
    if (field.number == 2) read_type(field.bytes(), value, 0);
  });
  return value;
}

/// A TensorProto, with its data in place.
struct StoredTensor {
  std::string_view name;
  std::int64_t element_type = 0;
  Shape shape;
  Bytes data;
  std::vector<std::int64_t> integers;  ///< The other way to store them; read only while there are few.
  bool is_external = false;
  std::map<std::string_view, std::string_view> external;

  explicit StoredTensor(Bytes message) {
    for_each_field(message, [&](const ProtoField& field) {
      switch (field.number) {
        case 1: field.append_integers(shape); break;
        case 2: element_type = field.integer(); break;
        case 4:
        case 9: data = field.payload; break;
        case 5:
        case 7:
          if (integers.size() + field.payload.size() / 10 <= onnx_small_constant) field.append_integers(integers);
          break;
        case 8: name = text_of(field); break;
        case 13: read_external_entry(field.bytes()); break;
        case 14: is_external = field.integer() == 1; break;
        default: break;
      }
    });
  }

  void read_external_entry(Bytes message) {
    std::string_view key;
    std::string_view value;
    for_each_field(message, [&](const ProtoField& field) {
      if (field.number == 1) key = text_of(field);
      if (field.number == 2) value = text_of(field);
    });
    external[key] = value;
  }

  std::optional<std::uint64_t> external_number(std::string_view key) const {
    const auto found = external.find(key);
    if (found == external.end()) return std::nullopt;
    const auto number = parse_number<std::int64_t>(found->second);
    if (!number || *number < 0) {
      fail(ErrorKind::file, "weight '{}': expected a number as its {}; found '{}'", name, key, found->second);
    }
    return *number;
  }

  OnnxConstant constant() const {
    const std::size_t count = element_count(shape);
    if (integers.size() != count || count > onnx_small_constant) return onnx_constant(element_type, shape, data);
    // Narrow types are widened in this field, so each is cut back to its own bytes.
    const auto dtype = dtype_from_onnx(element_type);
    const auto width = static_cast<std::size_t>(dtype ? std::min(traits(*dtype).bits / 8, 8) : 0);
    std::string packed;
    for (const std::int64_t& value : integers) packed.append(reinterpret_cast<const char*>(&value), width);
    return onnx_constant(element_type, shape, as_bytes(packed));
  }
};

class ModelReader {
 public:
  OnnxGraph graph;
  ExternalWeights weights;

  explicit ModelReader(const ModelSource& source) : weights(source), file_(source.file) {
    bool has_graph = false;
    bool has_opset = false;
    bool has_default_opset = false;
    for_each_field(source.bytes, [&](const ProtoField& field) {
      if (field.number == 1) graph.ir_version = field.integer();
      if (field.number == 7) {
        has_graph = true;
        read_graph(field.bytes(), 0);
      } else if (field.number == 8) {
        has_opset = true;
        has_default_opset |= is_default_domain(opset_domain(field.bytes()));
      } else if (field.number == 25) {
        read_function(field.bytes());
      }
    });
    // A file that is cut between two fields is still well-formed.
    if (!has_graph) fail(ErrorKind::file, "the file is cut short or damaged: it holds no graph");
    if (!has_opset || (uses_default_domain_ && !has_default_opset)) {
      fail(ErrorKind::file, "the file is cut short or damaged: it does not say which operator set it uses");
    }
  }

 private:
  static std::string_view opset_domain(Bytes message) {
    std::string_view domain;
    for_each_field(message, [&](const ProtoField& field) {
      if (field.number == 1) domain = text_of(field);
    });
    return domain;
  }

  OnnxBody read_graph(Bytes message, int depth) {
    if (depth > onnx_max_depth) fail(ErrorKind::file, "subgraphs nest more than {} deep", onnx_max_depth);
    OnnxBody ends;
    for_each_field(message, [&](const ProtoField& field) {
      if (field.number == 1) {
        OnnxNode node = read_node(field.bytes(), depth);
        graph.nodes.push_back(std::move(node));
      } else if (field.number == 5) {
        const StoredTensor tensor = read_tensor(field.bytes());
        graph.constants.emplace(tensor.name, tensor.constant());
        if (depth == 0) graph.weights.push_back(tensor.name);
      } else if (field.number == 15) {
        const std::string_view name = read_sparse_tensor(field.bytes());
        if (depth == 0) graph.weights.push_back(name);
      } else if (field.number >= 11 && field.number <= 13) {
        OnnxValue value = read_value(field.bytes());
        if (value.shape && value.kind == "tensor") graph.shapes.emplace(value.name, *value.shape);
        if (field.number != 13) (field.number == 11 ? ends.inputs : ends.outputs).push_back(value.name);
        if (depth == 0 && field.number == 11)
          graph.inputs.push_back(std::move(value));
        else if (depth == 0 && field.number == 12)
          graph.outputs.push_back(std::move(value));
      }
    });
    return ends;
  }

  /// A function's names are its own, so its nodes are kept apart from the graph's.
  void read_function(Bytes message) {
    OnnxGraph main = std::exchange(graph, {});
    const bool used_default_domain = uses_default_domain_;
    std::string_view name;
    OnnxBody ends;
    for_each_field(message, [&](const ProtoField& field) {
      if (field.number == 1) name = text_of(field);
      if (field.number == 4) ends.inputs.push_back(text_of(field));
      if (field.number == 5) ends.outputs.push_back(text_of(field));
      if (field.number != 7) return;
      OnnxNode node = read_node(field.bytes(), 1);
      graph.nodes.push_back(std::move(node));
    });
    main.functions[name] = {std::move(ends), std::move(graph.nodes)};
    graph = std::move(main);
    uses_default_domain_ = used_default_domain;
  }

  OnnxNode read_node(Bytes message, int depth) {
    OnnxNode node{.is_nested = depth != 0};
    std::string_view domain;
    std::optional<OnnxConstant> constant;
    for_each_field(message, [&](const ProtoField& field) {
      switch (field.number) {
        case 1: node.inputs.push_back(text_of(field)); break;
        case 2: node.outputs.push_back(text_of(field)); break;
        case 4: node.op = text_of(field); break;
        case 5: read_attribute(field.bytes(), depth, node, constant); break;
        case 7: domain = text_of(field); break;
        default: break;
      }
    });
    uses_default_domain_ |= is_default_domain(domain);
    if (node.op == "Constant") {
      if (node.integers.contains("value_int")) constant = {{}, {static_cast<double>(node.integers["value_int"])}};
      if (constant) graph.constants.emplace(node.output(0), std::move(*constant));
    }
    return node;
  }

  void read_attribute(Bytes message, int depth, OnnxNode& node, std::optional<OnnxConstant>& constant) {
    std::string_view name;
    std::optional<std::int64_t> integer;
    for_each_field(message, [&](const ProtoField& field) {
      switch (field.number) {
        case 1: name = text_of(field); break;
        case 3: integer = field.integer(); break;
        case 5:
        case 10: constant = read_tensor(field.bytes()).constant(); break;
        case 6:
        case 11: node.bodies.push_back(read_graph(field.bytes(), depth + 1)); break;
        case 20:
          // Writers of proto3 leave out a value of 0.
          if (field.integer() == 2 && !integer) integer = 0;
          break;
        case 22:
        case 23: read_sparse_tensor(field.bytes()); break;
        default: break;
      }
    });
    if (integer) node.integers[name] = *integer;
  }

  std::string_view read_sparse_tensor(Bytes message) {
    std::string_view name;
    for_each_field(message, [&](const ProtoField& field) {
      if (field.number == 1) name = read_tensor(field.bytes()).name;
      if (field.number == 2) read_tensor(field.bytes());
    });
    return name;
  }

  StoredTensor read_tensor(Bytes message) {
    StoredTensor tensor(message);
    // Reading the few bytes between two weights can make 2 MB of them resident.
    if (tensor.data.size() > 1 << 18) file_->release_pages();
    if (!tensor.is_external) return tensor;
    const auto dtype = dtype_from_onnx(tensor.element_type);
    const std::uint64_t length =
        std::max(tensor.external_number("length").value_or(0), dtype ? byte_count(*dtype, tensor.shape) : 0);
    weights.require(tensor.external["location"], tensor.external_number("offset").value_or(0), length);
    return tensor;
  }

  const MappedFile* file_;
  bool uses_default_domain_ = false;
};

/// ONNX has no magic number, but a file starts with its IR version, and then one of a few fields.
bool recognise_onnx(const ModelSource& source) {
  const std::string_view start = as_text(source.bytes).substr(0, 3);
  constexpr std::string_view later_tags = "\x12\x1a\x22\x28\x32\x3a\x42\x72";
  return start.starts_with('\x08') && (start.size() < 2 || (start[1] >= 3 && start[1] < 64)) &&
         (start.size() < 3 || later_tags.find(start[2]) != std::string_view::npos);
}

Model read_onnx_model(const ModelSource& source) {
  const ModelReader reader(source);
  Model model = describe_onnx_graph(reader.graph);
  model.files = reader.weights.files();
  return model;
}

}  // namespace

OnnxGraph read_onnx_graph(const fs::path& path, const MappedFile& file) {
  const Parts none;
  return ModelReader({path, file.bytes(), none, &file}).graph;
}

extern const Format onnx_format{
    .name = "onnx", .recognise = recognise_onnx, .read = read_onnx_model, .keeps_order = true, .holds_decoders = true};

}  // namespace inferometer
