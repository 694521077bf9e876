// An ExecuTorch program (.pte): a FlatBuffer, then segments of data. Its weights may be in a second file (.ptd).

#include <algorithm>

#include "core/byte_reader.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/executorch_method.hpp"
#include "models/format.hpp"
#include "models/value_flow.hpp"
#include "models/weights_file.hpp"

namespace inferometer {
namespace {

namespace program_field {
enum { methods = 1, constants, inline_blobs, segments, constant_segment, mutable_segments, named_data };
}

/// In both kinds of file, a header follows the FlatBuffer's first 8 bytes. Its fields follow its magic and its length.
constexpr std::size_t header_offset = 8;
constexpr std::size_t header_fields_offset = 16;

bool recognise_pte(const ModelSource& source) {
  return has_magic(source.bytes, 4, "ET12") || has_magic(source.bytes, 4, "FT01");
}

void require_range(Bytes file, std::uint64_t offset, std::uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) {
    fail(ErrorKind::file, "the file is cut short or damaged: it refers to {} bytes at offset {}, but holds {} bytes",
         size, offset, file.size());
  }
}

struct Layout {
  Bytes program;
  std::uint64_t segments_offset;
};

Layout read_layout(Bytes file) {
  if (!has_magic(file, header_offset, "eh00")) return {file, file.size()};
  ByteReader header(file);
  header.take(header_fields_offset);
  const auto program_size = header.read<std::uint64_t>();
  const auto segments_offset = header.read<std::uint64_t>();
  require_range(file, 0, program_size);
  return {file.first(program_size), segments_offset};
}

PteData read_data(const FlatTable& program, Bytes file, std::uint64_t segments_offset) {
  std::vector<std::uint64_t> segment_sizes;
  for (const FlatTable& segment : program.tables(program_field::segments)) {
    const auto offset = segment.scalar<std::uint64_t>(0);
    const auto size = segment_sizes.emplace_back(segment.scalar<std::uint64_t>(1));
    if (size == 0) continue;
    require_range(file, segments_offset, offset);
    require_range(file, segments_offset + offset, size);
  }
  const auto size_of_segment = [&](std::uint32_t index) {
    if (index < segment_sizes.size()) return segment_sizes[index];
    fail(ErrorKind::file, "the file is damaged: it refers to segment {}, but has {}", index, segment_sizes.size());
  };

  PteData data{.segments = segment_sizes.size()};
  if (const auto constants = program.table(program_field::constant_segment)) {
    for (const std::uint64_t offset : constants->scalars<std::uint64_t>(1)) {
      // The first constant is a placeholder, which needs no segment.
      const std::uint64_t size = data.constant_room.empty() ? 0 : size_of_segment(constants->scalar<std::uint32_t>(0));
      data.constant_room.push_back(size - std::min(offset, size));
    }
  }
  if (data.constant_room.empty()) {  // older files keep them in the FlatBuffer
    for (const FlatTable& each : program.tables(program_field::constants)) {
      data.constant_room.push_back(each.vector_bytes(0).size());
    }
  }
  for (const FlatTable& blob : program.tables(program_field::inline_blobs)) {
    blob.vector_bytes(0);
    ++data.inline_blobs;
  }
  for (const FlatTable& each : program.tables(program_field::mutable_segments)) each.vector_bytes(1, 8);
  for (const FlatTable& each : program.tables(program_field::named_data)) {
    each.string(0);
    size_of_segment(each.scalar<std::uint32_t>(1));
  }
  return data;
}

void check_weights(Bytes file) {
  if (!has_magic(file, 4, "FT01") || !has_magic(file, header_offset, "FH01")) {
    fail(ErrorKind::file, "expected ExecuTorch weights (.ptd); found other content");
  }
  ByteReader header(file);
  header.take(header_fields_offset);
  for (int part = 0; part < 2; ++part) {  // the FlatBuffer, then the segments
    const auto offset = header.read<std::uint64_t>();
    const auto size = header.read<std::uint64_t>();
    if (size != 0) require_range(file, offset, size);
  }
}

Notice bounded_shape_notice(const PteMethod& method) {
  std::vector<std::string> inputs;
  inputs.reserve(method.bounded_inputs.size());
  for (const TensorInfo& input : method.bounded_inputs) inputs.push_back(input.name + " " + describe(input));
  return {"bounded_shape", format("method '{}' takes shapes up to {}. The file does not say which axes are dynamic, so "
                                  "that bound is the default. --shape gives a smaller one",
                                  method.entry.name, join(inputs))};
}

Model read_pte_model(const ModelSource& source) {
  if (has_magic(source.bytes, 4, "FT01")) {
    fail(ErrorKind::file, "these are ExecuTorch weights (.ptd), not a program. Name the .pte file");
  }
  const Layout layout = read_layout(source.bytes);
  const FlatTable program = FlatTable::root(layout.program);
  const PteData data = read_data(program, source.bytes, layout.segments_offset);

  Model model{.files = {{"model", source.path}}};
  bool needs_weights = false;
  for (const FlatTable& plan : program.tables(program_field::methods)) {
    PteMethod method = with_context(format("method '{}'", plan.string(0)), [&] { return read_pte_method(plan, data); });
    needs_weights |= method.has_external_weights;
    if (method.branches) model.untraced_choice = a_branch;
    if (!method.bounded_inputs.empty()) model.notices.push_back(bounded_shape_notice(method));
    model.entries.push_back(std::move(method.entry));
  }
  if (model.entries.empty()) fail(ErrorKind::file, "the program has no method");
  std::ranges::stable_partition(model.entries, [](const Entry& entry) { return entry.name == "forward"; });

  // A delegate's need of external weights does not show in the program, so a file beside it is always taken.
  if (const auto weights = find_weights_file(source, ".ptd", needs_weights)) {
    const MappedFile file(*weights);
    with_context(weights->string(), [&] { check_weights(file.bytes()); });
    model.files.push_back({"weights", *weights});
  }
  return model;
}

}  // namespace

extern const Format executorch_format{
    .name = "pte", .recognise = recognise_pte, .read = read_pte_model, .keeps_order = true};

}  // namespace inferometer
