#include "adapters/resolve.hpp"

#include <algorithm>
#include <cmath>

#include "adapters/list.hpp"
#include "adapters/python/driver_runtime.hpp"
#include "core/cpus.hpp"
#include "core/errors.hpp"
#include "models/native_code.hpp"
#include "models/python_source.hpp"
#include "runtime/locate.hpp"
#include "runtime/release.hpp"

namespace inferometer {
namespace {

template <class Items, class Value>
bool contains(const Items& items, const Value& value) {
  return std::ranges::find(items, value) != items.end();
}

bool can_load(const Runtime& runtime, const Model& model, const Entry& entry) try {
  runtime.check_model(model, entry);
  return true;
} catch (const Error&) {
  return false;
}

const Runtime& choose_runtime(const Subject& subject, const Model& model) {
  if (subject.runtime.empty()) refuse_disguised_code(model, subject.model);
  const auto able = runtimes_for(model.format);
  const Runtime& runtime =
      subject.runtime.empty() ? default_runtime(model, subject.entry) : find_runtime(subject.runtime);
  if (!runtime.spec().checks_itself && !contains(able, runtime.spec().name)) {
    fail(ErrorKind::usage, "{} is in the {} format, which {} does not read. Use --runtime {}", subject.model.string(),
         model.format, runtime.spec().name, join(able, " or "));
  }
  return runtime;
}

bool imports_torch(std::string_view source) {
  return std::ranges::any_of(split(source, '\n'), [](std::string line) {
    line.resize(std::min(line.find('#'), line.size()));
    std::ranges::replace(line, ':', ';');
    return std::ranges::any_of(split(line, ';'), [](const std::string& statement) {
      const std::string_view words = trim(statement);
      return words.starts_with("from torch") || (words.starts_with("import ") && mentions(words, {" torch", ",torch"}));
    });
  });
}

/// The Python that `runtimes install pytorch` made, for source that imports a torch which our own Python lacks.
fs::path python_for_torch(const Model& model) {
  if (!is_python_source(model) || !variable("INFEROMETER_PYTHON").empty()) return {};
  const RuntimeSpec& pytorch = find_runtime("pytorch").spec();
  const bool needs_it = imports_torch(as_text(MappedFile(model.file()).bytes())) &&
                        find_files(install_prefix(), "lib*/python3*/*-packages/" + pytorch.library).empty();
  return needs_it ? find_library(pytorch).value_or("") : "";
}

bool is_in_range(const std::string& text, const NumberRange& range) {
  if (range.whole && !parse_number<std::uint64_t>(text) && !parse_number<std::int64_t>(text)) return false;
  const auto number = parse_number<double>(text);
  return number && std::isfinite(*number) && *number >= range.least && *number <= range.most;
}

std::string checked_value(const OptionSpec& option, const std::string& given) {
  if (option.takes_text) return given;
  std::string value = lower_case(given);
  if (!contains(option.values, value) && contains(option.values, "on")) {
    if (value == "1" || value == "true" || value == "yes") value = "on";
    if (value == "0" || value == "false" || value == "no") value = "off";
  }
  if (option.takes_path && !contains(option.values, given)) {
    with_context("option " + option.name, [&] { open_for_reading(given); });
    return given;
  }
  if (contains(option.values, value) || (option.number && is_in_range(value, *option.number))) return value;
  std::vector<std::string> words = option.values;
  if (option.number) std::erase_if(words, [&](const std::string& word) { return is_in_range(word, *option.number); });
  if (option.number) words.push_back(describe(*option.number));
  fail(ErrorKind::usage, "option {}: expected {}; found '{}'", option.name,
       option.number ? join(words, " or ") : "one of " + join(words), given);
}

/// Advice if the runtime that stands in for this one has the option, or else nothing.
std::string stand_in_with(const std::string& option, const RuntimeSpec& runtime) {
  for (const Runtime* other : all_runtimes()) {
    if (other->spec().stands_in_for == runtime.name && contains(names_of(other->spec().options), option))
      return format(" --runtime {} has it.", other->spec().name);
  }
  return "";
}

std::map<std::string, std::string> complete_options(const Subject& subject, const RuntimeSpec& runtime) {
  if (runtime.checks_itself) return subject.options;
  std::map<std::string, std::string> options;
  for (const OptionSpec& option : runtime.options) options[option.name] = option.values.front();
  for (const auto& [name, given] : subject.options) {
    const auto option = std::ranges::find(runtime.options, name, &OptionSpec::name);
    if (option == runtime.options.end()) {
      const auto names = names_of(runtime.options);
      const std::string advice = stand_in_with(name, runtime);
      fail(ErrorKind::unavailable, "{} has no option '{}'. Its options are: {}.{}", runtime.name, name,
           names.empty() ? "none" : join(names), advice.empty() ? did_you_mean(name, names) : advice);
    }
    options[name] = checked_value(*option, given);
  }
  return options;
}

void add_runtime_parts(const Subject& subject, const RuntimeSpec& runtime, Model& model) {
  for (const auto& [role, path] : subject.parts) {
    if (model.has_file(role) && role != "model") continue;
    if (role == "tokenizer" && model.language) {
      model.files.push_back({role, path});
      continue;
    }
    if (!contains(runtime.parts, role) && (!runtime.takes_any_part || role == "model")) {
      fail(ErrorKind::usage, "--part {}: this {} model on {} has no such part", role, model.format, runtime.name);
    }
    model.files.push_back({role, path});
  }
}

void check_support(const Request& request, const RuntimeSpec& runtime) {
  const auto devices = names_of(runtime.devices);
  if (!runtime.checks_itself && !contains(devices, request.device.kind)) {
    fail(ErrorKind::unavailable, "{} has no device '{}'. Its devices are: {}", runtime.name, request.device.kind,
         join(devices));
  }
  if (!runtime.checks_itself && !contains(runtime.precisions, request.precision)) {
    std::vector<std::string> precisions;
    precisions.reserve(runtime.precisions.size());
    for (const Precision precision : runtime.precisions) precisions.emplace_back(to_string(precision));
    fail(ErrorKind::unavailable, "{} cannot switch to {}; it offers {}. Convert the model itself instead", runtime.name,
         to_string(request.precision), join(precisions));
  }
  if (!request.cache.empty() && !runtime.uses_cache) {
    fail(ErrorKind::unavailable, "{} keeps no cache. Leave out --cache", runtime.name);
  }
  if (request.threads < 1 || request.threads > max_threads) {
    fail(ErrorKind::usage, "expected 1 to {} threads; found {}", max_threads, request.threads);
  }
}

}  // namespace

const Runtime& find_runtime(std::string_view text) {
  if (split_python_name(text)) return user_driver(std::string(text));
  const std::string name = parse_release_name(text).name;
  std::vector<std::string> names;
  for (const Runtime* runtime : all_runtimes()) {
    if (runtime->spec().name == lower_case(name)) return *runtime;
    names.push_back(runtime->spec().name);
  }
  const bool has_other_signs = name.find_first_of("=<>~") != std::string::npos;
  fail(ErrorKind::usage, "there is no runtime '{}'. The runtimes are: {}.{}", name, join(names),
       has_other_signs ? " Name a release as NAME==VERSION." : did_you_mean(name, names));
}

std::string release_in(std::string_view text) {
  return split_python_name(text) ? "" : parse_release_name(text).version;
}

std::vector<std::string> runtimes_for(std::string_view format) {
  std::vector<std::string> names;
  for (const Runtime* runtime : all_runtimes()) {
    if (contains(runtime->spec().formats, format)) names.push_back(runtime->spec().name);
  }
  return names;
}

const Runtime& default_runtime(const Model& model, std::string_view entry_name) {
  const std::vector<std::string> able = runtimes_for(model.format);
  const Runtime& first = find_runtime(able.at(0));
  const Entry* entry = model.entry(entry_name);
  for (const std::string& name : able) {
    const Runtime& other = find_runtime(name);
    if (entry == nullptr || other.spec().stands_in_for != first.spec().name) continue;
    if (!can_load(first, model, *entry) && can_load(other, model, *entry)) return other;
  }
  return first;
}

std::vector<std::string> runtimes_by_preference(const Model& model, std::string_view entry_name) {
  std::vector<std::string> names = runtimes_for(model.format);
  if (names.empty()) return names;  // only a driver of the user's own reads it
  const auto first = std::ranges::find(names, default_runtime(model, entry_name).spec().name);
  std::rotate(names.begin(), first, first + 1);
  return names;
}

std::string describe(const NumberRange& range) {
  return format("a {}number from {}{}", range.whole ? "whole " : "", range.least,
                std::isinf(range.most) ? "" : format(" to {}", range.most));
}

Resolved resolve(const Subject& given) {
  const Subject subject = with_python_name_as_entry(given);
  Request request{.model = read_model(subject),
                  .entry = subject.entry,
                  .release = release_in(subject.runtime),
                  .device = parse_device(subject.device),
                  .threads = subject.threads == all_threads ? usable_cpu_count() : subject.threads,
                  .precision = subject.precision,
                  .cache = subject.cache};
  request.model.entry(subject.entry);
  request.generates = request.model.language && !request.model.language->has_one_call;
  if (is_python_source(request.model) && subject.entry.empty() && !split_python_name(subject.runtime)) {
    fail(ErrorKind::usage, "{0} is Python source. Name the function or module in it, as in {0}:model",
         subject.model.string());
  }
  const Runtime& runtime = choose_runtime(subject, request.model);
  check_support(request, runtime.spec());
  add_runtime_parts(subject, runtime.spec(), request.model);
  request.options = complete_options(subject, runtime.spec());
  request.library =
      require_library(runtime.spec(), request.release,
                      subject.library.empty() ? python_for_torch(request.model) : subject.library, request.device);
  runtime.prepare_library(request.library);

  std::error_code error;
  if (!request.cache.empty()) fs::create_directories(request.cache, error);
  if (error) fail(ErrorKind::file, "cannot make the cache folder {}: {}", request.cache.string(), error.message());
  return {&runtime, std::move(request)};
}

bool is_runtime_option(std::string_view name) {
  return std::ranges::any_of(all_runtimes(), [&](const Runtime* runtime) {
    return std::ranges::count(runtime->spec().options, name, &OptionSpec::name) != 0;
  });
}

const OptionSpec* find_path_option(std::string_view name, const std::string& value) {
  for (const Runtime* runtime : all_runtimes()) {
    for (const OptionSpec& option : runtime->spec().options) {
      if (option.takes_path && option.name == name && !contains(option.values, value)) return &option;
    }
  }
  return nullptr;
}

}  // namespace inferometer
