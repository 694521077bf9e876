#include <algorithm>

#include "core/errors.hpp"
#include "core/json.hpp"
#include "models/exported_program.hpp"
#include "models/format.hpp"
#include "models/torch_archive.hpp"

// The layout of a .pt2 is that of torch/csrc/export/pt2_archive_constants.h.

namespace inferometer {
namespace pytorch {
namespace {

/// Up to PyTorch 2.7, an archive held one program under this name.
constexpr const char* lone_program = "serialized_exported_program.json";
constexpr const char* compiled_folder = "data/aotinductor/";

bool recognise_pt2(const ModelSource& source) {
  const auto archive = TorchArchive::try_open(source.bytes);
  return archive && (archive->has("archive_format") || archive->has(lone_program) ||
                     !archive->names_under(compiled_folder).empty());
}

/// An archive of PyTorch 2.8 or before has no such list, and one pickle of tensors instead.
void check_payloads(const TorchArchive& archive, const std::string& kind, const std::string& program) {
  const std::string folder = format("data/{}/", kind);
  if (archive.has(format("{}{}.pt", folder, program))) return;
  const Json config = parse_json(archive.read(format("{}{}_{}_config.json", folder, program, kind)));
  for (const Json& payload : config["config"].fields()) archive.size_of(folder + payload["path_name"].text());
}

Model read_pt2(const ModelSource& source) {
  const TorchArchive archive(source.bytes);
  archive.verify_checksums();
  Model model;
  // Only its code can describe a compiled model, so it has no entries.
  if (!archive.names_under(compiled_folder).empty()) return model;

  const auto add_program = [&](const std::string& name, const std::string& member) {
    with_context(printable(member), [&] { model.entries.push_back(describe_exported_program(archive.read(member))); });
    model.entries.back().name = name;
  };
  if (archive.has(lone_program)) {
    add_program("model", lone_program);
    return model;
  }
  for (const std::string& member : archive.names_under("models/")) {
    const std::string name = fs::path(member).stem();
    if (member != format("models/{}.json", name)) continue;
    add_program(name, member);
    for (const char* kind : {"weights", "constants"}) check_payloads(archive, kind, name);
  }
  if (model.entries.empty()) fail(ErrorKind::file, "expected an exported or compiled program; the archive has neither");
  std::ranges::stable_partition(model.entries, [](const Entry& entry) { return entry.name == "model"; });
  return model;
}

bool recognise_torchscript(const ModelSource& source) {
  const auto archive = TorchArchive::try_open(source.bytes);
  return archive && archive->is_torchscript();
}

/// TorchScript keeps no types or shapes of inputs, so there are no entries.
Model read_torchscript(const ModelSource& source) {
  const TorchArchive archive(source.bytes);
  archive.verify_checksums();
  if (archive.names_under("code/").empty()) fail(ErrorKind::file, "the archive is damaged: it has no code");
  return {};
}

}  // namespace
}  // namespace pytorch

extern const Format pt2_format{
    .name = "pt2", .recognise = pytorch::recognise_pt2, .read = pytorch::read_pt2, .keeps_order = true};
extern const Format torchscript_format{.name = "torchscript",
                                       .recognise = pytorch::recognise_torchscript,
                                       .read = pytorch::read_torchscript,
                                       .keeps_order = true};

}  // namespace inferometer
