// A FlatBuffer's offsets only point forwards. So a copy is the file with longer lists of outputs appended, one for the
// graph and one for each of its signatures, and the old offsets moved to those.

#include <algorithm>
#include <cstring>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "models/flat_table.hpp"
#include "models/layers/rewriter.hpp"
#include "models/tflite/fields.hpp"
#include "models/tflite/graph.hpp"
#include "models/tflite/operator_names.hpp"

namespace inferometer::tflite {
namespace {

/// What is appended to a file, in words of four bytes.
class Appendix {
 public:
  explicit Appendix(Bytes file) : file_(file), start_((file.size() + 3) / 4 * 4) {}

  void replace_indices(const FlatTable& table, int field, std::span<const std::int32_t> indices) {
    start_vector(table, field, indices.size());
    words_.insert(words_.end(), indices.begin(), indices.end());
  }

  /// Each item is a TensorMap, which gives a tensor its name in a signature.
  void replace_names(const FlatTable& table, int field, const std::map<std::int32_t, std::string>& names) {
    start_vector(table, field, names.size());
    std::size_t item = words_.size();
    words_.resize(item + names.size());
    for (const auto& [tensor, name] : names) {
      // The vtable has its own size, the table's, and the places of the name and the index.
      words_.insert(words_.end(), {8 | 12 << 16, 4 | 8 << 16});
      words_[item] = 4 * (words_.size() - item);
      ++item;
      words_.insert(words_.end(), {8, 8, static_cast<std::uint32_t>(tensor), static_cast<std::uint32_t>(name.size())});
      add_letters(name);
    }
  }

  void replace_text(const FlatTable& table, int field, std::string_view text) {
    start_vector(table, field, text.size());
    add_letters(text);
  }

  void write_to(const fs::path& copy) const {
    if (start_ + 4 * words_.size() > INT32_MAX) {
      fail(ErrorKind::unavailable, "a TFLite file of 2 GB or more has no room for more outputs");
    }
    patch_copy(copy, start_, std::as_bytes(std::span(words_)));
    for (const auto& [place, offset] : offsets_) patch_copy(copy, place, std::as_bytes(std::span(&offset, 1)));
  }

 private:
  void add_letters(std::string_view text) {
    const std::size_t first = words_.size();
    words_.resize(first + text.size() / 4 + 1);
    std::memcpy(&words_[first], text.data(), text.size());
  }

  void start_vector(const FlatTable& table, int field, std::size_t size) {
    const Bytes old = table.field_bytes(field, 4);
    if (old.empty()) fail(ErrorKind::file, "the file has no list of outputs to extend");
    const auto place = static_cast<std::size_t>(old.data() - file_.data());
    offsets_[place] = start_ + 4 * words_.size() - place;
    words_.push_back(size);
  }

  Bytes file_;
  std::size_t start_;
  std::vector<std::uint32_t> words_;
  std::map<std::size_t, std::uint32_t> offsets_;  ///< By their place in the file.
};

std::vector<std::string> keys_of(std::span<const std::int32_t> tensors) {
  std::vector<std::string> keys;
  for (const std::int32_t tensor : tensors) keys.push_back(std::to_string(tensor));
  return keys;
}

class Rewriter final : public LayerRewriter {
 public:
  Rewriter(const Model& model, const Entry& entry)
      : model_(model),
        entry_(entry.name),
        mapped_(model.file()),
        file_(read_file(mapped_.bytes())),
        graph_index_(file_.signatures[file_.signature_index(entry.name)].graph) {
    const Graph& graph = file_.graphs[graph_index_];
    std::set<std::int32_t> used(graph.outputs.begin(), graph.outputs.end());
    for (const Operator& op : graph.operators) used.insert(op.inputs.begin(), op.inputs.end());
    for (const std::string& key : keys_of(graph.inputs)) list_.add_input(key);
    for (const Operator& op : graph.operators) {
      for (const std::int32_t output : op.outputs) {
        if (output != no_tensor && used.contains(output)) add(op, output, graph.tensors[output]);
      }
    }
    for (std::size_t i = 0; i < graph.outputs.size(); ++i)
      list_.add_output(std::to_string(graph.outputs[i]), entry.outputs.at(i).name);
    layers_ = std::move(list_.layers());
  }

  const std::vector<Layer>& layers() const override { return layers_; }

  ExposedModel expose(std::span<const std::size_t> wanted, const fs::path& folder) const override {
    const std::vector<std::int32_t>& own_outputs = file_.graphs[graph_index_].outputs;
    const std::size_t own = own_outputs.size();
    std::vector<std::int32_t> outputs = own_outputs;
    std::vector<std::size_t> positions;
    for (const std::size_t layer : wanted) {
      positions.push_back(std::ranges::find(own_outputs, tensors_[layer]) - own_outputs.begin());
      if (positions.back() != own) continue;
      positions.back() = outputs.size();
      outputs.push_back(tensors_[layer]);
    }

    Appendix appendix(mapped_.bytes());
    const FlatTable root = FlatTable::root(mapped_.bytes());
    const FlatTable graph = root.tables(model_field::subgraphs).at(graph_index_);
    appendix.replace_indices(graph, graph_field::outputs, outputs);
    // Inner tensors may share a name, which outputs may not.
    const std::vector<FlatTable> tensors = graph.tables(graph_field::tensors);
    std::map<std::int32_t, std::string> added;
    for (const std::int32_t tensor : std::span(outputs).subspan(own)) {
      added[tensor] = format("inferometer.{}", tensor);
      if (!tensors.at(tensor).field_bytes(tensor_field::name, 4).empty())
        appendix.replace_text(tensors.at(tensor), tensor_field::name, added[tensor]);
    }
    const std::vector<FlatTable> signatures = root.tables(model_field::signatures);
    for (std::size_t i = 0; i < signatures.size(); ++i) {
      if (file_.signatures[i].graph != graph_index_) continue;
      auto names = file_.signatures[i].output_names;
      names.insert(added.begin(), added.end());
      appendix.replace_names(signatures[i], signature_field::outputs, names);
    }

    const fs::path path = folder / model_.file().filename();
    start_copy(model_.file(), path);
    appendix.write_to(path);
    copy_external_weights(model_, folder);
    ExposedModel copy{.model = read_model(path), .entry = entry_};
    name_outputs(copy, positions, own);
    return copy;
  }

 private:
  void add(const Operator& op, std::int32_t index, const GraphTensor& tensor) {
    const std::string key = std::to_string(index);
    const std::vector<std::string> operands = keys_of(op.inputs);
    if (is_one_of(op.code, {Op::shape, Op::rank})) return list_.add_shape(key);
    // A quantised input is no layer, and a dequantised output has the values of the layer before it.
    if (!tensor.dtype || is_one_of(op.code, {Op::quantize, Op::dequantize})) {
      alias_last_layer(op, tensor);
      return list_.pass_through(key, operands);
    }
    const std::string& custom = file_.custom_names[op.kind];
    Layer layer{.name = tensor.name, .op = custom.empty() ? operator_name(op.code) : custom, .elements = 1};
    for (const std::int64_t size : tensor.shape) layer.elements *= std::max<std::int64_t>(size, 1);
    const auto& scales = tensor.quantization;
    if (scales && traits(*tensor.dtype).is_integer() && scales->scales.front() > 0) layer.quantization = scales;
    const bool is_real = layer.quantization || traits(*tensor.dtype).kind == DTypeKind::floating;
    if (!list_.add(key, operands, std::move(layer), is_real)) return;
    layer_of_[index] = tensors_.size();
    tensors_.push_back(index);
  }

  void alias_last_layer(const Operator& op, const GraphTensor& result) {
    const auto source = op.inputs.empty() ? layer_of_.end() : layer_of_.find(op.inputs[0]);
    if (source != layer_of_.end()) list_.layers()[source->second].aliases.push_back(result.name);
  }

  const Model& model_;
  std::string entry_;
  MappedFile mapped_;
  File file_;
  std::size_t graph_index_;
  LayerList list_;
  std::vector<Layer> layers_;
  std::vector<std::int32_t> tensors_;  ///< By layer.
  std::map<std::int32_t, std::size_t> layer_of_;
};

}  // namespace
}  // namespace inferometer::tflite

namespace inferometer {

std::unique_ptr<LayerRewriter> open_tflite_rewriter(const Model& model, const Entry& entry) {
  return std::make_unique<tflite::Rewriter>(model, entry);
}

}  // namespace inferometer
