#include "models/model.hpp"

#include <algorithm>
#include <optional>

#include "core/errors.hpp"
#include "models/foreign.hpp"
#include "models/format.hpp"
#include "models/python_source.hpp"

namespace inferometer {

bool Model::has_file(std::string_view role) const { return std::ranges::count(files, role, &ModelFile::role) != 0; }

const fs::path& Model::file(std::string_view role) const {
  const auto found = std::ranges::find(files, role, &ModelFile::role);
  if (found == files.end()) fail(ErrorKind::file, "the model has no {} file. Give it with --part {}=PATH", role, role);
  return found->path;
}

const Entry* Model::entry(std::string_view name) const {
  if (entries.empty()) return nullptr;
  if (name.empty()) return &entries.front();
  const auto found = std::ranges::find(entries, name, &Entry::name);
  if (found == entries.end()) {
    fail(ErrorKind::usage, "the model has no entry '{}'. Its entries are: {}", name, join(names_of(entries)));
  }
  return &*found;
}

namespace {

Model read_any_model(const fs::path& path, const Parts& parts, bool may_be_unknown) {
  std::error_code ignored;
  std::optional<MappedFile> file;
  if (!fs::is_directory(path, ignored)) file.emplace(path);
  if (file && file->bytes().empty()) fail(ErrorKind::file, "{}: the file is empty; expected a model", path.string());
  for (const auto& [role, part] : parts) open_for_reading(part);

  const ModelSource source{path, file ? file->bytes() : Bytes{}, parts, file ? &*file : nullptr};
  return with_context(path.string(), [&] {
    const auto formats = all_formats();
    const auto format = std::ranges::find_if(formats, [&](const Format* each) { return each->recognise(source); });
    if (format == formats.end() && may_be_unknown && file) return Model{.format = "other", .files = {{"model", path}}};
    if (format == formats.end()) refuse_foreign(source);
    Model model = (*format)->read(source);
    model.format = (*format)->name;
    model.keeps_order = (*format)->keeps_order;
    model.channels_last |= (*format)->channels_last;
    if (model.files.empty()) model.files.push_back({"model", path});
    return model;
  });
}

}  // namespace

Model read_model(const fs::path& path, const Parts& parts) { return read_any_model(path, parts, false); }

Model read_model(const Subject& subject) {
  const auto driver = split_python_name(subject.runtime);
  Model model = read_any_model(subject.model, subject.parts, driver.has_value());
  if (driver) {
    open_for_reading(driver->file);
    model.files.push_back({"driver", driver->file});
  }
  return model;
}

bool is_model_file(const fs::path& path) try {
  if (!fs::is_regular_file(path)) return false;
  read_model(path);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace inferometer
