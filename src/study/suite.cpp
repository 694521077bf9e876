#include "study/suite.hpp"

#include "adapters/list.hpp"
#include "adapters/resolve.hpp"
#include "models/python_source.hpp"
#include "runtime/locate.hpp"
#include "runtime/release.hpp"

namespace inferometer {

void check_runtime_name(std::string_view name) {
  if (!name.empty()) find_runtime(name);
}

std::vector<std::string> all_runtime_names() {
  std::vector<std::string> names;
  for (const Runtime* runtime : all_runtimes()) names.push_back(runtime->spec().name);
  return names;
}

bool names_own_python(const Subject& subject) {
  return subject.model.extension() == ".py" || split_python_name(subject.runtime);
}

std::vector<std::string> RuntimeFinder::able_to_run(const Subject& subject) {
  if (!subject.runtime.empty())
    return {ReleaseName{find_runtime(subject.runtime).spec().name, release_in(subject.runtime)}.text()};
  const auto [place, is_new] = able_.try_emplace(subject.model);
  try {
    if (!is_new) return place->second;
    const Model model = read_model(subject);
    place->second = runtimes_by_preference(model, subject.entry);
  } catch (const Error&) {
    return {};  // the job itself reports it
  }
  return place->second;
}

const fs::path& RuntimeFinder::library(const std::string& runtime, const fs::path& given, const Device& device) {
  const auto [place, is_new] = libraries_.try_emplace({runtime, given, device.kind});
  try {
    if (is_new) place->second = require_library(find_runtime(runtime).spec(), release_in(runtime), given, device);
  } catch (const Error&) {
    place->second.clear();
  }
  return place->second;
}

}  // namespace inferometer
