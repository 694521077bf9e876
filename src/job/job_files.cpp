#include "job/job_files.hpp"

#include <algorithm>

#include "adapters/resolve.hpp"
#include "data/cases.hpp"
#include "data/folder.hpp"
#include "job/operands.hpp"
#include "models/python_source.hpp"

namespace inferometer {
namespace {

bool is_saved(const Option& option) { return option.role == FileRole::tensors || option.role == FileRole::trace; }

/// Where the path of a "[NAME=]PATH" starts. Both may hold "=", so it is the longest end that exists.
std::size_t path_start(const std::string& value) {
  std::error_code ignored;
  if (fs::exists(value, ignored)) return 0;
  for (std::size_t sign = value.find('='); sign != std::string::npos; sign = value.find('=', sign + 1)) {
    if (fs::exists(value.substr(sign + 1), ignored)) return sign + 1;
  }
  return value.find('=') + 1;
}

/// Changes only the FILE of a FILE.py:NAME.
std::string change_model(const std::string& text, const PathChange& change) {
  const auto named = split_python_name(text);
  return named ? format("{}:{}", change(FileRole::model, named->file), named->name) : change(FileRole::model, text);
}

/// What the value of a runtime's own option is to the job.
FileRole role_of(std::string_view runtime_option, const std::string& value) {
  const OptionSpec* option = find_path_option(runtime_option, value);
  if (option == nullptr) return FileRole::none;
  return option->is_installed ? FileRole::installed : FileRole::data;
}

/// Changes the path in a value of this option, if it holds one.
std::string change_value(const Option& option, const std::string& value, const PathChange& change) {
  const auto change_from = [&](std::size_t start, FileRole role) {
    return value.substr(0, start) + change(role, value.substr(start));
  };
  const std::size_t sign = value.find('=');
  if (option.field == &default_job().shared.subject.options && sign != std::string::npos) {
    const FileRole role = role_of(value.substr(0, sign), value.substr(sign + 1));
    if (role != FileRole::none) return change_from(sign + 1, role);
  }
  if (option.field == &default_job().shared.subject.runtime && split_python_name(value))
    return change_model(value, change);
  if (option.role == FileRole::none || option.role >= FileRole::samples) return value;
  if (option.field == &default_job().data.labels && value == class_folders) return value;
  if (option.value.starts_with("[NAME=]")) return change_from(path_start(value), option.role);
  return change_from(option.value.ends_with("=PATH") ? sign + 1 : 0, option.role);
}

/// Does the same for a KEY=VALUE after "@" or in --vary.
std::string change_setting(std::string_view key, const std::string& value, const PathChange& change) {
  if (const Option* option = find_subject_option(key)) return change_value(*option, value, change);
  const FileRole role = role_of(key, value);
  return role == FileRole::none ? value : change(role, value);
}

std::string change_operand(const Operand& operand, const PathChange& change) {
  std::string changed = change_model(operand.path, change);
  for (const std::string& setting : operand.settings) {
    const std::size_t sign = setting.find('=');
    changed += sign == std::string::npos
                   ? "@" + setting
                   : "@" + setting.substr(0, sign + 1) +
                         change_setting(setting.substr(0, sign), setting.substr(sign + 1), change);
  }
  return changed;
}

std::string change_variation(const std::string& variation, const PathChange& change) {
  const std::size_t sign = variation.find('=');
  if (sign == std::string::npos) return variation;
  std::vector<std::string> values = split(variation.substr(sign + 1), ',');
  for (std::string& value : values) value = change_setting(variation.substr(0, sign), std::string(trim(value)), change);
  return variation.substr(0, sign + 1) + join(values, ",");
}

void add_folder(const fs::path& path, int depth, FileSet& set) {
  check_folder_depth(path, depth);
  set.folders.push_back(path);
  const Folder folder = read_folder(path);
  for (const std::string& name : folder.files) set.files.push_back(path / name);
  if (fs::exists(path / order_file)) set.files.push_back(path / order_file);
  for (const std::string& name : folder.folders) add_folder(path / name, depth + 1, set);
}

bool add_test_data(const fs::path& folder, FileSet& set) {
  const auto found = find_files(folder, "test_data_set_*/");
  for (const fs::path& each : found) add_folder(each.parent_path(), 1, set);
  return !found.empty();
}

void add_data(const fs::path& path, FileSet& set) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    set.files.push_back(path);
    open_for_reading(path);
    return;
  }
  if (!add_test_data(path, set)) add_folder(path, 0, set);
}

void add_model(const Subject& subject, FileSet& set) {
  set.role = "the model";
  const auto add = [&](const fs::path& path) {
    if (std::ranges::count(set.files, path) == 0) set.files.push_back(path);
  };
  if (!fs::is_directory(subject.model)) add(subject.model);
  for (const auto& [role, path] : subject.parts) add(path);  // a runtime may take parts that the format does not know
  const Model model = read_model(subject);
  for (const ModelFile& file : model.files) add(file.path);
  for (const Entry& entry : model.entries) {
    for (const TensorInfo& input : entry.inputs) set.inputs.push_back(input.name);
    for (const TensorInfo& output : entry.outputs) set.outputs.push_back(output.name);
  }
}

void add_once(const FileSet* set, JobFiles& job) {
  if (std::ranges::count(job.read, set) == 0) job.read.push_back(set);
}

}  // namespace

Arguments with_paths_changed(const Command& command, Arguments arguments, const PathChange& change) {
  if (!command.takes_models()) return arguments;
  for (std::string& operand : arguments.operands) operand = change_operand(Operand(operand), change);
  for (PathAlias& alias : arguments.aliases) alias.folder = change(FileRole::model, alias.folder);
  for (auto& [name, values] : arguments.options) {
    const Option* option = find_option(name);
    if (option == nullptr) continue;
    const bool varies = option->field == &default_job().variations;
    for (std::string& value : values)
      value = varies ? change_variation(value, change) : change_value(*option, value, change);
  }
  return arguments;
}

JobFiles JobFileFinder::find(const Job& job) {
  JobFiles files;
  const bool takes_test_data =
      job.command->takes(option_for(&default_job().data.inputs)) && job.data.inputs.empty() && job.data.cases.empty();
  for (const SubjectSettings& each : job.subjects) add_subject(each.subject, takes_test_data, files);
  if (!job.via.empty()) files.libraries = files.caches = {};
  with_paths_changed(*job.command, job.arguments, [&](FileRole role, std::string path) {
    if (role == FileRole::data) add_data_path(path, files);
    return path;
  });

  for (const Option& option : all_options()) {
    if (!is_saved(option) || !job.arguments.has(option)) continue;
    const fs::path path = job.arguments.text(option);
    const bool is_folder = option.role == FileRole::tensors && lower_case(path.extension().string()) != ".npz";
    const FileSet& model = *files.read.front();
    files.saved.push_back({std::string(option.name), path, is_folder,
                           option.field == &default_job().save_inputs ? model.inputs : model.outputs});
  }
  return files;
}

JobFiles JobFileFinder::find(const Subject& subject, std::span<const std::string> data) {
  JobFiles job;
  add_subject(subject, data.empty(), job);
  for (const std::string& value : data) add_data_path(value.substr(path_start(value)), job);
  return job;
}

void JobFileFinder::add_subject(const Subject& subject, bool takes_test_data, JobFiles& job) {
  std::string key = "model " + subject.model.string();
  if (split_python_name(subject.runtime)) key += format("{}{}", '\0', subject.runtime);
  for (const auto& [role, path] : subject.parts) key += format("{}{}={}", '\0', role, path.string());
  add_once(remembered(key, [&](FileSet& set) { add_model(subject, set); }), job);
  if (!subject.library.empty()) job.libraries.push_back(subject.library);
  for (const auto& [name, value] : subject.options) {
    if (role_of(name, value) == FileRole::installed) job.libraries.emplace_back(value);
  }
  if (!subject.cache.empty()) job.caches.push_back(subject.cache);
  if (!takes_test_data) return;
  const fs::path folder = subject.model.parent_path();
  const FileSet* beside = remembered("beside " + folder.string(), [&](FileSet& set) { add_test_data(folder, set); });
  if (!beside->folders.empty()) add_once(beside, job);
}

void JobFileFinder::add_data_path(const std::string& path, JobFiles& job) {
  add_once(remembered("data " + path, [&](FileSet& set) { add_data(path, set); }), job);
}

const FileSet* JobFileFinder::remembered(const std::string& key, const std::function<void(FileSet&)>& fill) {
  const auto [place, is_new] = sets_.try_emplace(key);
  try {
    if (is_new) fill(place->second);
  } catch (const Error& error) {
    place->second.fault = {error.kind(), error.what()};
  }
  return &place->second;
}

}  // namespace inferometer
