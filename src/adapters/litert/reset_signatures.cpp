#include "adapters/litert/reset_signatures.hpp"

#include <cstring>

#include "core/byte_reader.hpp"
#include "core/copy_bytes.hpp"
#include "core/text.hpp"
#include "models/flat_table.hpp"
#include "models/tflite/fields.hpp"

// A FlatBuffer's offsets are relative and point forwards. So a new root table goes before the unchanged file, and
// points into it for all but the signatures.

namespace inferometer::litert {
namespace {

using namespace tflite;

/// Writes FlatBuffer objects whose every field is one 32-bit word. Positions count words.
class Prefix {
 public:
  std::vector<std::uint32_t> words{0, 0};  ///< The first two are the root's offset and the file's identifier.

  /// The object at `target` is what the offset at `place` points to.
  void point(std::size_t place, std::size_t target) { words[place] = 4 * (target - place); }

  /// Each of these writes the object that `place` points to, and returns the position of its first field or item.
  std::size_t table(std::size_t place, const std::vector<bool>& has_field) {
    std::vector<std::uint16_t> vtable{static_cast<std::uint16_t>(4 + 2 * has_field.size()),
                                      static_cast<std::uint16_t>(4 + 4 * has_field.size())};
    for (std::size_t i = 0; i < has_field.size(); ++i) vtable.push_back(has_field[i] ? 4 + 4 * i : 0);
    const std::size_t vtable_start = append(std::as_bytes(std::span(vtable)));
    return headed(place, 4 * (words.size() - vtable_start), has_field.size());
  }
  std::size_t list(std::size_t place, std::size_t count) { return headed(place, count, count); }

  void text(std::size_t place, std::string_view text) {
    headed(place, text.size(), 0);
    append(as_bytes(text));
  }

 private:
  std::size_t headed(std::size_t place, std::size_t head, std::size_t count) {
    point(place, words.size());
    words.push_back(head);
    words.resize(words.size() + count);
    return words.size() - count;
  }

  /// At least one zero follows, as a string needs.
  std::size_t append(Bytes bytes) {
    const std::size_t start = words.size();
    words.resize(start + bytes.size() / 4 + 1);
    copy_bytes(bytes, &words[start]);
    return start;
  }
};

void write_names(Prefix& prefix, std::size_t place, const std::map<std::int32_t, std::string>& names) {
  std::size_t item = prefix.list(place, names.size());
  for (const auto& [tensor, name] : names) {
    const std::size_t fields = prefix.table(item++, {true, true});
    prefix.words[fields + 1] = tensor;
    prefix.text(fields, name);
  }
}

void write_signature(Prefix& prefix, std::size_t place, const Signature& signature) {
  const std::size_t fields = prefix.table(place, {true, true, true, false, true});
  prefix.words[fields + signature_field::subgraph] = signature.graph;
  prefix.text(fields + signature_field::key, signature.name);
  write_names(prefix, fields + signature_field::inputs, signature.input_names);
  write_names(prefix, fields + signature_field::outputs, signature.output_names);
}

/// A file with no signatures runs its first graph by default, which it no longer does once it has any.
Signature with_every_name(Signature signature, const Graph& graph) {
  for (const std::int32_t tensor : graph.inputs) signature.input_names.try_emplace(tensor, format("input {}", tensor));
  for (const std::int32_t tensor : graph.outputs)
    signature.output_names.try_emplace(tensor, format("output {}", tensor));
  return signature;
}

/// Large models find data after the FlatBuffer by its distance from the start. Offsets 0 and 1 mean none.
void shift_outside_offset(const FlatTable& table, int field, std::size_t shift) {
  const std::uint64_t shifted = table.scalar<std::uint64_t>(field) + shift;
  if (shifted > shift + 1) std::memcpy(const_cast<std::byte*>(table.field_bytes(field, 8).data()), &shifted, 8);
}

void shift_outside_offsets(const FlatTable& model, std::size_t shift) {
  for (const FlatTable& buffer : model.tables(model_field::buffers))
    shift_outside_offset(buffer, buffer_field::offset, shift);
  for (const FlatTable& graph : model.tables(model_field::subgraphs)) {
    for (const FlatTable& op : graph.tables(graph_field::operators)) {
      shift_outside_offset(op, operator_field::large_options_offset, shift);
    }
  }
}

}  // namespace

std::string reset_key(std::size_t graph) { return format("inferometer_reset_{}", graph); }

Tensor with_reset_signatures(Bytes model, const File& file, std::span<const std::size_t> initialisers) {
  const FlatTable old_root = FlatTable::root(model);
  std::vector<bool> has_field(model_field::signatures + 1, true);
  for (int field = 0; field < model_field::signatures; ++field) has_field[field] = old_root.has(field);

  Prefix prefix;
  copy_bytes(model.subspan(4, 4), &prefix.words[1]);
  const std::size_t fields = prefix.table(0, has_field);
  prefix.words[fields + model_field::version] = old_root.scalar<std::uint32_t>(model_field::version);
  std::size_t item = prefix.list(fields + model_field::signatures, file.signatures.size() + initialisers.size());
  for (const Signature& each : file.signatures)
    write_signature(prefix, item++, with_every_name(each, file.graphs[each.graph]));
  for (const std::size_t graph : initialisers) write_signature(prefix, item++, {reset_key(graph), graph});
  prefix.words.resize((prefix.words.size() / 16 + 1) * 16);  // the weights keep their alignment

  const std::size_t shift = 4 * prefix.words.size();
  for (int field = model_field::version + 1; field < model_field::signatures; ++field) {
    if (!has_field[field]) continue;
    const Bytes offset = old_root.field_bytes(field, 4);
    const std::size_t target = offset.data() - model.data() + ByteReader(offset).read<std::uint32_t>();
    prefix.point(fields + field, (shift + target) / 4);
  }
  Tensor copy(DType::uint8, {static_cast<std::int64_t>(shift + model.size())});
  copy_bytes(std::as_bytes(std::span(prefix.words)), copy.bytes().data());
  copy_bytes(model, &copy.bytes()[shift]);
  shift_outside_offsets(FlatTable::root(copy.bytes().subspan(shift)), shift);
  return copy;
}

}  // namespace inferometer::litert
