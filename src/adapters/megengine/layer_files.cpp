#include "adapters/megengine/layer_files.hpp"

#include "core/byte_reader.hpp"
#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "models/megengine_graph.hpp"
#include "runtime/vendor_file.hpp"

namespace inferometer::megengine {
namespace {

/// The title reads "var={id:7, layout:{...}, Float32, owner:NAME{TYPE}, name:NAME, slot:0, ...} owner_opr_inputs=...".
struct DumpedTensor {
  explicit DumpedTensor(const fs::path& path) : file(path) {
    ByteReader reader(file.bytes());
    const auto title_size = reader.read<std::uint32_t>();
    const auto type = reader.read<std::uint32_t>();
    if (type <= INT8_MAX) dtype = megengine_dtype(static_cast<std::int8_t>(type));
    for (auto axes = reader.read<std::uint32_t>(); axes > 0; --axes) {
      if (const auto size = reader.read<std::uint32_t>()) shape.push_back(size);
    }
    const std::string_view title = as_text(reader.take(title_size));
    data = reader.rest();
    // A size of 0 is written as an unused axis is.
    if (data.empty()) shape = {0};

    id = text_between(title, "{id:", ",");
    name = text_between(title, "}, name:", ", slot:");
    const std::string_view owner = text_between(title, "owner:", "}, name:");
    op = owner.substr(owner.rfind('{') + 1);
    for (std::size_t at = title.find("owner_opr_inputs="); (at = title.find("{id:", at)) != std::string_view::npos;
         ++at) {
      operands.emplace_back(text_between(title.substr(at), "{id:", ","));
    }
  }

  MappedFile file;
  std::optional<DType> dtype;  ///< Nothing for a quantised type, whose scale is not in the dump.
  Shape shape;
  Bytes data;
  std::string id;
  std::string name;
  std::string op;
  std::vector<std::string> operands;
};

}  // namespace

const fs::path& LayerFiles::start_again() {
  files_.clear();
  fs::remove_all(folder_);
  fs::create_directories(folder_);
  return folder_;
}

std::vector<Layer> LayerFiles::list_layers() {
  LayerList list;
  // A file is named after its tensor's number, and those rise along the graph.
  for (const fs::path& path : find_files(folder_, "*")) {
    const DumpedTensor tensor(path);
    if (tensor.op == "Host2DeviceCopy") {
      list.add_input(tensor.id);
    } else if (tensor.op == "GetVarShape") {
      list.add_shape(tensor.id);
    } else if (!tensor.dtype) {
      list.pass_through(tensor.id, tensor.operands);
    } else {
      Layer layer{.name = tensor.name, .op = tensor.op, .elements = element_count(tensor.shape)};
      const bool is_real = traits(*tensor.dtype).kind == DTypeKind::floating;
      if (list.add(tensor.id, tensor.operands, std::move(layer), is_real)) files_[list.layers().back().name] = path;
    }
  }
  return std::move(list.layers());
}

std::optional<Tensor> LayerFiles::read_layer(const std::string& name) {
  if (files_.empty()) list_layers();
  if (!files_.contains(name)) return std::nullopt;
  const DumpedTensor tensor(files_.at(name));
  return Tensor(*tensor.dtype, tensor.shape, tensor.data);
}

}  // namespace inferometer::megengine
