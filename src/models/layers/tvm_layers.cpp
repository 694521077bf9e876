// A copy of a TVM graph has more heads, and storage of its own for each. Its layers are the fused kernels.

#include <algorithm>

#include "core/errors.hpp"
#include "core/json.hpp"
#include "models/layers/rewriter.hpp"
#include "models/tvm_graph.hpp"
#include "models/tvm_kernels.hpp"

namespace inferometer {
namespace {

/// One output of one node.
struct GraphEntry {
  std::int64_t node = 0;
  std::int64_t output = 0;

  bool operator==(const GraphEntry&) const = default;
};

GraphEntry entry_in(const Json& reference) { return {reference.items()[0].integer(), reference.items()[1].integer()}; }

Json with_field(const Json& object, std::string_view key, const Json& value) {
  Json changed(Json::Kind::object);
  for (const Json& field : object.fields()) changed.add(field.key(), field.key() == key ? value : field);
  return changed;
}

Json list_of(std::span<const std::int64_t> numbers) {
  Json list(Json::Kind::list);
  for (const std::int64_t number : numbers) list.add(Json(number));
  return list;
}

class TvmGraphRewriter final : public LayerRewriter {
 public:
  TvmGraphRewriter(const Model& model, const Entry& called)
      : model_(model.files), root_(parse_json(model_.graph_text)) {
    const auto nodes = root_["nodes"].items();
    const auto shapes = root_["attrs"]["shape"].items()[1].items();
    origins_.resize(shapes.size());
    for (std::size_t i = 0; i < origins_.size(); ++i) origins_[i] = i;
    LayerList list;
    for (const std::size_t argument : model_.input_arguments) {
      list.add_input(std::to_string(position_of({root_["arg_nodes"].items()[argument].integer()})));
    }
    for (std::int64_t index = 0; index < std::ssize(nodes); ++index) {
      const Json& node = nodes[index];
      if (node["op"].text() == "null") continue;
      std::vector<std::string> operands;
      for (const Json& input : node["inputs"].items()) operands.push_back(std::to_string(position_of(entry_in(input))));
      const std::string& kernel = node[node.find("attrs") != nullptr ? "attrs" : "attr"]["func_name"].text();
      if (kernel == "__nop")
        origins_[position_of({index})] = origins_[position_of(entry_in(node["inputs"].items()[0]))];
      for (GraphEntry entry{index}; position_of(entry) < position_of({index + 1}); ++entry.output) {
        const std::string key = std::to_string(position_of(entry));
        if (kernel == "__nop" || kernel == "__copy") {
          list.pass_through(key, operands);
          continue;
        }
        Layer layer{.name = node["name"].text(), .op = tvm_kernel_type(kernel), .elements = 1};
        for (const Json& size : shapes[position_of(entry)].items()) layer.elements *= size.count();
        if (list.add(key, operands, std::move(layer))) entries_.push_back(entry);
      }
    }
    for (std::size_t i = 0; const Json& head : root_["heads"].items())
      list.add_output(std::to_string(position_of(entry_in(head))), called.outputs.at(i++).name);
    layers_ = std::move(list.layers());
  }

  const std::vector<Layer>& layers() const override { return layers_; }

  ExposedModel expose(std::span<const std::size_t> wanted, const fs::path& folder) const override {
    Json heads = root_["heads"];
    const auto own = root_["heads"].items();
    std::vector<std::size_t> positions;
    std::set<std::size_t> exposed;
    for (const std::size_t layer : wanted) {
      const GraphEntry entry = entries_[layer];
      positions.push_back(std::ranges::find(own, entry, entry_in) - own.begin());
      if (positions.back() != own.size()) continue;
      positions.back() = heads.items().size();
      heads.add(list_of(std::array<std::int64_t, 3>{entry.node, entry.output, 0}));
      exposed.insert(position_of(entry));
    }
    const Json attributes = with_field(root_["attrs"], "storage_id", separate_storage(exposed));
    const std::string graph = to_text(with_field(with_field(root_, "heads", heads), "attrs", attributes));

    Parts parts{{"graph", write_copy(folder / "graph.json", {as_bytes(graph)})}};
    if (const auto weights = write_weights(folder / "weights.params")) parts["weights"] = *weights;
    const fs::path library =
        model_.library_path.empty() ? write_copy(folder / "kernels.so", {model_.library->bytes}) : model_.library_path;
    ExposedModel copy{.model = read_model(library, parts)};
    name_outputs(copy, positions, own.size());
    return copy;
  }

 private:
  std::size_t position_of(GraphEntry entry) const {
    return root_["node_row_ptr"].items()[entry.node].count() + entry.output;
  }

  /// A reshape shares the storage of its origin, so it moves with that.
  Json separate_storage(const std::set<std::size_t>& exposed) const {
    const auto typed_list = root_["attrs"]["storage_id"].items();
    std::vector<std::int64_t> ids;
    for (const Json& id : typed_list[1].items()) ids.push_back(id.integer());
    std::int64_t unused = std::ranges::max(ids) + 1;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (exposed.contains(origins_[i])) ids[i] = origins_[i] == i ? unused++ : ids[origins_[i]];
    }
    // The executor allocates every id up to the largest, and gives one that is no longer used no device.
    std::map<std::int64_t, std::int64_t> renumbered;
    for (std::int64_t& id : ids) id = renumbered.try_emplace(id, renumbered.size()).first->second;
    Json changed(Json::Kind::list);
    changed.add(typed_list[0]);
    changed.add(list_of(ids));
    return changed;
  }

  /// With a graph beside it, the weights inside a one-file model are no longer used, so they go in a file too.
  std::optional<fs::path> write_weights(const fs::path& path) const {
    std::map<std::string_view, TvmWeight> by_name;
    const auto& factory = model_.library->factory;
    for (const TvmWeight& weight : factory ? factory->weights : std::vector<TvmWeight>()) by_name[weight.name] = weight;
    for (const TvmWeight& weight : model_.params ? read_tvm_params(*model_.params) : std::vector<TvmWeight>()) {
      by_name[weight.name] = weight;
    }
    if (by_name.empty()) return std::nullopt;
    if (fs::exists(path)) return path;
    std::vector<TvmWeight> weights;
    weights.reserve(by_name.size());
    for (const auto& [name, weight] : by_name) weights.push_back(weight);
    write_copy(path, {});
    write_tvm_params(weights, [&](Bytes piece) { patch_copy(path, fs::file_size(path), piece); });
    return path;
  }

  TvmGraphModel model_;
  Json root_;
  std::vector<std::size_t> origins_;  ///< For each entry, the one that it is a reshape of, or itself.
  std::vector<Layer> layers_;
  std::vector<GraphEntry> entries_;  ///< By layer.
};

}  // namespace

std::unique_ptr<LayerRewriter> open_tvm_graph_rewriter(const Model& model, const Entry& entry) {
  return std::make_unique<TvmGraphRewriter>(model, entry);
}

}  // namespace inferometer
