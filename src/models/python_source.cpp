#include "models/python_source.hpp"

#include "core/errors.hpp"
#include "models/format.hpp"

namespace inferometer {

// Source has no magic number. Going by its name also means that no file runs as code under the name of data.
extern const Format python_format{
    .name = "python",
    .recognise = [](const ModelSource& source) { return !source.bytes.empty() && source.path.extension() == ".py"; },
    .read = [](const ModelSource& /*source*/) { return Model{}; },
    .keeps_order = true};

std::optional<PythonName> split_python_name(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.find('/', colon) != std::string_view::npos) return std::nullopt;
  if (std::error_code ignored; !text.substr(0, colon).ends_with(".py") || fs::exists(text, ignored))
    return std::nullopt;
  return PythonName{text.substr(0, colon), std::string(text.substr(colon + 1))};
}

Subject with_python_name_as_entry(Subject subject) {
  const auto named = split_python_name(subject.model.native());
  if (!named) return subject;
  if (!subject.entry.empty()) {
    fail(ErrorKind::usage, "{} names what to run, so --entry {} would have no effect. Give one or the other",
         subject.model.string(), subject.entry);
  }
  subject.model = named->file;
  subject.entry = named->name;
  return subject;
}

bool is_python_source(const Model& model) { return model.format == python_format.name; }

}  // namespace inferometer
