#include "models/task_bundle.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/zip.hpp"
#include "models/format.hpp"

namespace inferometer {

extern const Format tflite_format;

namespace {

/// Writers put zeros before the archive, so that its models are aligned.
constexpr std::size_t most_padding = 8;
constexpr int most_nesting = 4;

bool is_zip(Bytes bytes) {
  const std::size_t start = as_text(bytes).substr(0, most_padding + 1).find_first_not_of('\0');
  return has_magic(bytes, start, "PK\3\4");
}

struct Bundled {
  Entry entry;
  BundledEntry place;
};

class BundleReader {
 public:
  std::vector<Bundled> entries;
  std::size_t models = 0;

  explicit BundleReader(Bytes bundle) : bytes_left_(most_nesting * bundle.size()) { read_archive(bundle, "", 1); }

 private:
  void read_archive(Bytes bytes, const std::string& prefix, int depth) {
    if (depth > most_nesting) fail(ErrorKind::file, "bundles nest more than {} deep", most_nesting);
    const ByteSource archive = view_bytes(bytes);
    for (const ZipEntry& member : list_zip(archive)) {
      const fs::path name = member.name;
      if (name.extension() != ".tflite" && name.extension() != ".task") continue;
      with_context(printable(member.name), [&] {
        if (!member.is_stored()) {
          fail(ErrorKind::file,
               "it is compressed, which MediaPipe does not allow. Unpack the archive, and name the model");
        }
        // Members may overlap, so a small file could list one model without end.
        if (member.size > bytes_left_) fail(ErrorKind::file, "the file is damaged: it lists far more than it holds");
        bytes_left_ -= member.size;
        const Bytes content = bytes.subspan(start_of_zip_entry(archive, member), member.size);
        const std::string title = prefix + fs::path(name).replace_extension().string();
        is_zip(content) ? read_archive(content, title + "/", depth + 1) : read_member(content, title);
      });
    }
  }

  void read_member(Bytes content, const std::string& title) {
    const Parts none;
    const ModelSource source{.bytes = content, .parts = none};
    if (!tflite_format.recognise(source)) fail(ErrorKind::file, "expected a TFLite model; found other content");
    const Model model = tflite_format.read(source);
    for (const Entry& entry : model.entries) {
      entries.push_back({entry, {content, entry.name}});
      entries.back().entry.name = model.entries.size() == 1 ? title : format("{}/{}", title, entry.name);
    }
    ++models;
  }

  std::size_t bytes_left_;
};

bool recognise_task(const ModelSource& source) {
  const bool has_padding = has_magic(source.bytes, 0, std::string_view("\0", 1));
  return is_zip(source.bytes) && (has_padding || lower_case(source.path.extension().string()) == ".task");
}

Model read_task_model(const ModelSource& source) {
  const BundleReader reader(source.bytes);
  if (reader.entries.empty()) fail(ErrorKind::file, "expected a bundle of .tflite models; found an archive with none");
  Model model;
  for (const Bundled& each : reader.entries) model.entries.push_back(each.entry);
  if (reader.models > 1) {
    model.notices.push_back(
        {"one_of_bundle", format("the bundle holds {} models, and a result is of one. Choose it with "
                                 "--entry: {}.",
                                 reader.models, join(names_of(model.entries)))});
  }
  return model;
}

}  // namespace

extern const Format task_format{
    .name = "task", .recognise = recognise_task, .read = read_task_model, .channels_last = true};

BundledEntry find_bundled_entry(Bytes bundle, std::string_view entry) {
  for (Bundled& each : BundleReader(bundle).entries) {
    if (each.entry.name == entry) return std::move(each.place);
  }
  fail(ErrorKind::file, "the bundle no longer has the entry '{}'", entry);
}

}  // namespace inferometer
