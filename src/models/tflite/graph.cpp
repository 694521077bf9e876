#include "models/tflite/graph.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/flat_table.hpp"
#include "models/format.hpp"
#include "models/tflite/fields.hpp"
#include "models/tflite/flex_number.hpp"
#include "models/tflite/options.hpp"

namespace inferometer::tflite {
namespace {

// clang-format off
constexpr auto dtypes = std::to_array<std::optional<DType>>({
    DType::float32, DType::float16, DType::int32, DType::uint8, DType::int64, DType::string, DType::boolean,
    DType::int16, DType::complex64, DType::int8, DType::float64, DType::complex128, DType::uint64, std::nullopt,
    std::nullopt, DType::uint32, DType::uint16, DType::int4, DType::bfloat16, DType::int2, DType::uint4,
    DType::float8_e4m3fn, DType::float8_e5m2});
// clang-format on

constexpr std::uint32_t schema_version = 3;

// Circle's own types have negative codes. Those of GGML store blocks of 32 elements.
constexpr int circle_uint4 = -1;
constexpr int circle_ggml_q4_0 = -2;
constexpr int circle_ggml_q8_0 = -4;

/// Nothing for a type that no runtime of ours reads.
std::optional<std::size_t> bytes_of_weights(const GraphTensor& tensor, const Shape& shape) {
  if (tensor.dtype) return byte_count(*tensor.dtype, shape);
  if (tensor.type_code == circle_ggml_q4_0) return element_count(shape) / 32 * 18;
  if (tensor.type_code == circle_ggml_q8_0) return element_count(shape) / 32 * 34;
  return std::nullopt;
}

std::size_t checked(std::int64_t index, std::size_t count, std::string_view what) {
  if (index < 0 || static_cast<std::size_t>(index) >= count) {
    fail(ErrorKind::file, "the file is damaged: it refers to {} {}, but has {}", what, index, count_of(count, what));
  }
  return index;
}

std::vector<std::int32_t> tensor_list(const FlatTable& table, int field, std::size_t count, bool optional = false) {
  auto indices = table.scalars<std::int32_t>(field);
  for (const std::int32_t index : indices) {
    if (!optional || index != no_tensor) checked(index, count, "tensor");
  }
  return indices;
}

std::optional<Quantization> read_quantization(const FlatTable& table) {
  table.vector_bytes(quantization_field::min, 4);
  table.vector_bytes(quantization_field::max, 4);
  const auto scales = table.scalars<float>(quantization_field::scale);
  auto zero_points = table.scalars<std::int64_t>(quantization_field::zero_point);
  // Details replace the other fields. They are custom bytes (1), by blocks (2) or by several axes (3).
  if (const auto details = table.table(quantization_field::details)) {
    const auto type = table.scalar<std::uint8_t>(quantization_field::details_type);
    if (type == 1) details->vector_bytes(0);
    if (type != 0) return std::nullopt;
  }
  if (scales.empty()) return std::nullopt;
  if (zero_points.size() <= 1) zero_points.assign(scales.size(), zero_points.empty() ? 0 : zero_points.front());
  return Quantization{
      {scales.begin(), scales.end()}, std::move(zero_points), table.scalar<std::int32_t>(quantization_field::axis)};
}

void verify_sparsity(const FlatTable& sparsity) {
  sparsity.vector_bytes(0, 4);
  sparsity.vector_bytes(1, 4);
  for (const FlatTable& dimension : sparsity.tables(2)) {
    // Segments and indices: each a union of vectors with elements of 4 (1), 2 (2) or 1 (3) bytes.
    for (const int type_field : {2, 4}) {
      const auto type = dimension.scalar<std::uint8_t>(type_field);
      if (const auto vector = dimension.table(type_field + 1))
        vector->vector_bytes(0, type == 1 ? 4 : type == 2 ? 2 : 1);
    }
  }
}

class Reader {
 public:
  explicit Reader(Bytes bytes) : bytes_(bytes), is_circle_(has_magic(bytes, 4, "CIR0")) {}

  File read() {
    const FlatTable model = FlatTable::root(bytes_);
    const auto version = model.scalar<std::uint32_t>(model_field::version);
    if (!is_circle_ && version != schema_version) {
      fail(ErrorKind::file, "expected TFLite schema version {}, found {}", schema_version, version);
    }
    for (const FlatTable& buffer : model.tables(model_field::buffers)) {
      const std::size_t outside = size_outside(buffer, buffer_field::offset);
      buffer_sizes_.push_back(std::max(buffer.vector_bytes(buffer_field::data).size(), outside));
    }
    for (const FlatTable& code : model.tables(model_field::operator_codes)) read_code(code);

    const auto graphs = model.tables(model_field::subgraphs);
    if (graphs.empty()) fail(ErrorKind::file, "the model has no graph");
    for (const FlatTable& graph : graphs) file_.graphs.push_back(read_graph(graph, graphs.size()));
    for (const FlatTable& signature : model.tables(model_field::signatures)) read_signature(signature);
    if (file_.signatures.empty()) file_.signatures.push_back({.name = "main"});
    verify_metadata(model);
    if (!is_circle_) read_external_weights(model);
    file_.is_circle = is_circle_;
    return std::move(file_);
  }

 private:
  /// Large models keep data after the FlatBuffer. The field after the offset is the size; offsets 0 and 1 mean none.
  std::size_t size_outside(const FlatTable& table, int offset_field) const {
    const auto offset = table.scalar<std::uint64_t>(offset_field);
    const auto size = table.scalar<std::uint64_t>(offset_field + 1);
    if (offset <= 1) return 0;
    if (offset > bytes_.size() || size > bytes_.size() - offset) {
      fail(ErrorKind::file, "the file is cut short or damaged: it stores {} bytes at offset {}, but holds {} bytes",
           size, offset, bytes_.size());
    }
    return size;
  }

  void read_code(const FlatTable& table) {
    // Codes began as one byte. The wider field took over at 127, and old writers leave it 0.
    const std::int32_t narrow{
        table.scalar<std::int8_t>(code_field::short_code)};  // NOLINT(bugprone-signed-char-misuse)
    const auto wide = table.scalar<std::int32_t>(code_field::code);
    const auto code = static_cast<Op>(narrow < 0 || wide < 0 ? std::min(narrow, wide) : std::max(narrow, wide));
    const std::string_view name = table.string(code_field::custom_name);
    codes_.push_back(code);
    file_.custom_names.emplace_back(code != Op::custom ? "" : name.empty() ? "(unnamed)" : name);
  }

  GraphTensor read_tensor(const FlatTable& table) const {
    GraphTensor tensor{.name = std::string(table.string(tensor_field::name)),
                       .type_code = table.scalar<std::int8_t>(tensor_field::type),
                       .has_rank = table.scalar<std::uint8_t>(tensor_field::has_rank) != 0};
    if (tensor.type_code >= 0 && tensor.type_code < std::ssize(dtypes)) tensor.dtype = dtypes[tensor.type_code];
    if (is_circle_ && tensor.type_code == circle_uint4) tensor.dtype = DType::uint4;
    if (const auto quantization = table.table(tensor_field::quantization)) {
      tensor.quantization = read_quantization(*quantization);
    }
    const auto sparsity = table.table(tensor_field::sparsity);
    if (sparsity) verify_sparsity(*sparsity);
    for (const FlatTable& variant : table.tables(tensor_field::variants)) variant.vector_bytes(0, 4);

    // Buffer 0 is the empty one, which a file need not hold.
    const auto buffer = table.scalar<std::uint32_t>(tensor_field::buffer);
    const std::size_t stored = buffer == 0 ? 0 : buffer_sizes_[checked(buffer, buffer_sizes_.size(), "buffer")];
    // In TFLite the weights are then in another file; in Circle they are compressed.
    const bool special_storage = is_circle_ ? table.scalar<std::uint8_t>(tensor_field::storage) != 0
                                            : table.scalar<std::uint32_t>(tensor_field::storage) != 0;
    tensor.is_variable = table.scalar<std::uint8_t>(tensor_field::is_variable) != 0;
    tensor.is_constant = stored != 0 || special_storage;

    auto sizes = table.scalars<std::int32_t>(tensor_field::shape);
    if (stored != 0 && !sparsity && !special_storage) {
      const Shape shape(sizes.begin(), sizes.end());
      if (const auto needed = bytes_of_weights(tensor, shape); stored < needed) {
        fail(ErrorKind::file, "the file is damaged: tensor '{}' is {}, which takes {} bytes, but its buffer has {}",
             tensor.name, tensor.dtype ? describe(*tensor.dtype, shape) : "in GGML's blocks", *needed, stored);
      }
    }
    if (auto signature = table.scalars<std::int32_t>(tensor_field::shape_signature); !signature.empty()) {
      sizes = std::move(signature);
    }
    for (const std::int64_t size : sizes) tensor.shape.push_back(std::max(size, open_size));
    return tensor;
  }

  Operator read_operator(const FlatTable& table, std::size_t tensor_count, std::size_t graph_count) const {
    const std::size_t kind = checked(table.scalar<std::uint32_t>(operator_field::kind), codes_.size(), "operator code");
    Operator op{.code = codes_[kind],
                .kind = kind,
                .inputs = tensor_list(table, operator_field::inputs, tensor_count, true),
                .outputs = tensor_list(table, operator_field::outputs, tensor_count, true)};
    tensor_list(table, operator_field::intermediates, tensor_count, true);
    const Bytes custom_options = table.vector_bytes(operator_field::custom_options);
    if (file_.custom_names[kind] == "TFLite_Detection_PostProcess")
      op.rows_per_detection = flex_number(custom_options, "max_classes_per_detection");
    table.vector_bytes(operator_field::mutating_inputs);
    size_outside(table, operator_field::large_options_offset);
    op.subgraphs = read_called_graphs(table, graph_count);
    if (op.code == Op::gather) {
      if (const auto options = table.table(operator_field::options)) op.axis = options->scalar<std::int32_t>(0);
    }
    return op;
  }

  Graph read_graph(const FlatTable& table, std::size_t graph_count) const {
    Graph graph;
    table.string(graph_field::name);
    for (const FlatTable& tensor : table.tables(graph_field::tensors)) graph.tensors.push_back(read_tensor(tensor));
    graph.inputs = tensor_list(table, graph_field::inputs, graph.tensors.size());
    graph.outputs = tensor_list(table, graph_field::outputs, graph.tensors.size());
    for (const FlatTable& op : table.tables(graph_field::operators)) {
      graph.operators.push_back(read_operator(op, graph.tensors.size(), graph_count));
    }
    return graph;
  }

  void read_signature(const FlatTable& table) {
    const auto graph = checked(table.scalar<std::uint32_t>(signature_field::subgraph), file_.graphs.size(), "subgraph");
    const auto read_names = [&](int field) {
      std::map<std::int32_t, std::string> names;
      for (const FlatTable& pair : table.tables(field)) {
        const auto tensor = checked(pair.scalar<std::uint32_t>(1), file_.graphs[graph].tensors.size(), "tensor");
        names[static_cast<std::int32_t>(tensor)] = pair.string(0);
      }
      return names;
    };
    const std::string_view key = table.string(signature_field::key);
    file_.signatures.push_back({key.empty() ? format("signature{}", file_.signatures.size()) : std::string(key), graph,
                                read_names(signature_field::inputs), read_names(signature_field::outputs),
                                !key.empty()});
  }

  void verify_metadata(const FlatTable& model) const {
    model.string(model_field::description);
    model.vector_bytes(model_field::metadata_buffer, 4);
    for (const FlatTable& item : model.tables(model_field::metadata)) {
      item.string(0);
      checked(item.scalar<std::uint32_t>(1), buffer_sizes_.size(), "buffer");
    }
  }

  void read_external_weights(const FlatTable& model) {
    std::vector<std::string>& groups = file_.external_files;
    for (const FlatTable& group : model.tables(model_field::external_groups)) groups.emplace_back(group.string(0));
    for (const FlatTable& buffer : model.tables(model_field::external_buffers)) {
      buffer.string(external_field::packing);
      const auto group = checked(buffer.scalar<std::uint32_t>(external_field::group), groups.size(), "weights file");
      file_.external_weights.push_back({group, buffer.scalar<std::uint64_t>(external_field::offset),
                                        buffer.scalar<std::uint64_t>(external_field::length)});
    }
  }

  Bytes bytes_;
  bool is_circle_;
  std::vector<std::size_t> buffer_sizes_;
  std::vector<Op> codes_;
  File file_;
};

}  // namespace

std::size_t File::signature_index(std::string_view name) const {
  const auto found = std::ranges::find(signatures, name, &Signature::name);
  if (found == signatures.end()) fail(ErrorKind::file, "the model no longer has the signature '{}'", name);
  return found - signatures.begin();
}

std::vector<std::string> File::custom_operators() const {
  std::set<std::string_view> names;
  for (const Graph& graph : graphs) {
    for (const Operator& op : graph.operators) {
      if (op.code == Op::custom) names.insert(custom_names[op.kind]);
    }
  }
  return {names.begin(), names.end()};
}

File read_file(Bytes bytes) { return Reader(bytes).read(); }

}  // namespace inferometer::tflite
