#include "job/operands.hpp"

#include <algorithm>
#include <set>

#include "adapters/resolve.hpp"
#include "models/python_source.hpp"
#include "runtime/python.hpp"

namespace inferometer {
namespace {

constexpr std::size_t most_subjects = 256;

std::vector<std::string> subject_keys() {
  std::vector<std::string> keys = names_of(all_options());
  std::erase_if(keys, [](const std::string& key) { return find_subject_option(key) == nullptr; });
  return keys;
}

/// A model that cannot be read has no dimensions. It is refused when the job runs.
bool has_dimension(const Subject& subject, const std::string& name) try {
  const Model model = read_model(subject);
  const Entry* entry = model.entry(subject.entry);
  return entry != nullptr && std::ranges::any_of(entry->inputs, [&](const TensorInfo& input) {
           return std::ranges::count(input.dim_names, name) != 0;
         });
} catch (const Error&) {
  return false;
}

/// The model is read only if the key is, or looks like, the name of a setting.
bool is_dimension(const Subject& subject, const std::string& key, const std::string& value) {
  if (!parse_number<int>(value) || key == "threads" || key == "cpus" || key == "instances" || key.ends_with("-tokens"))
    return false;
  const bool is_taken = key == "dim" || find_subject_option(key) != nullptr || is_runtime_option(key);
  return (!is_taken && did_you_mean(key, subject_keys()).empty()) || has_dimension(subject, key);
}

/// Turns operands and variations into subjects, and refuses a setting that another would silently replace.
class SubjectReader {
 public:
  explicit SubjectReader(const Job& job) : job_(job) {
    for (const auto& [name, values] : job.arguments.options) {
      if (find_subject_option(name) == nullptr && name != "dim") continue;
      for (const std::string& value : values) targets_.insert(target_of(name, value));
    }
  }

  SubjectSettings read_operand(const std::string& text) {
    const Operand operand(text);
    SubjectSettings subject = job_.shared;
    subject.label = text;
    subject.subject.model = operand.path;
    for (const PathAlias& alias : job_.arguments.aliases) {
      if (operand.path.starts_with(alias.folder)) subject.commit = alias.commit;
    }
    std::set<std::string> own_targets;
    for (const std::string& setting : operand.settings) {
      about(model_key, format("{}: @{}", operand.path, setting), [&] {
        const auto [key, value] = parse_pair(setting, "KEY=VALUE");
        set(subject, key, value);
        claim(own_targets, key, value);
      });
    }
    targets_.merge(own_targets);
    about(model_key, "model", [&] { subject.subject = with_python_name_as_entry(subject.subject); });
    return subject;
  }

  std::vector<SubjectSettings> vary(const std::vector<SubjectSettings>& subjects, const std::string& variation) {
    std::vector<SubjectSettings> varied;
    about(option_for(&default_job().variations).name, "--vary", [&] {
      auto [key, values] = parse_pair(variation, "KEY=A,B");
      claim(targets_, key, values);
      if ((key == "option" || key == "dim") && values.find('=') != std::string::npos) {
        const auto [name, rest] = parse_pair(values, "NAME=A,B");
        key += "=" + name;
        values = rest;
      }
      for (const SubjectSettings& subject : subjects) {
        for (const std::string& value : split(values, ',')) {
          const std::string setting = format("{}={}", key, trim(value));
          const auto [one_key, one_value] = parse_pair(setting, "a value after each comma");
          varied.emplace_back(subject).label += "@" + setting;
          set(varied.back(), one_key, one_value);
          if (varied.size() > most_subjects) fail(ErrorKind::usage, "expected at most {} subjects", most_subjects);
        }
      }
    });
    return varied;
  }

 private:
  /// An error of the step gets this option and this place, instead of those of the setting that it came from.
  static void about(std::string_view option, std::string_view where, const std::function<void()>& step) try {
    step();
  } catch (const Error& error) {
    std::string_view message = error.what();
    if (const std::string flag = format("--{}: ", error.option()); message.starts_with(flag))
      message.remove_prefix(flag.size());
    throw Error(error.kind(), format("{}: {}", where, message), option);
  }

  static void claim(std::set<std::string>& targets, const std::string& key, const std::string& value) {
    const auto [target, is_new] = targets.insert(target_of(key, value));
    if (!is_new) fail(ErrorKind::usage, "'{}' is given twice", *target);
  }

  /// Here a key may also be a runtime's option or a named dimension.
  void set(SubjectSettings& subject, const std::string& key, const std::string& value) const {
    const Option* option = find_subject_option(key);
    Arguments setting;
    if (const bool is_size = is_dimension(subject.subject, key, value); is_size || key == "dim") {
      option = &option_for(&default_job().data.dims);
      const auto [name, size] = parse_dim(is_size ? format("{}={}", key, value) : value);
      subject.dims[name] = size;
    } else if (option != nullptr) {
      setting.set(*option, value);
    } else if (is_runtime_option(key)) {
      option = &option_for(&default_job().shared.subject.options);
      setting.set(*option, format("{}={}", key, value));
    } else {
      fail(ErrorKind::usage, "'{}' is no setting ({}), runtime option or size of a dimension.{}", key,
           join(subject_keys()), did_you_mean(key, subject_keys()));
    }
    if (!job_.command->takes(*option)) {
      std::vector<std::string> keys = subject_keys();
      std::erase_if(keys, [&](const std::string& each) { return !job_.command->takes(*find_option(each)); });
      fail(ErrorKind::usage, "it would have no effect on {}, which takes only @{}", job_.command->name,
           join(keys, ", @"));
    }
    read_options(setting, subject);
  }

  const Job& job_;
  std::set<std::string> targets_;  ///< All that is set for any subject so far.
};

/// Takes the folder that all the models are in off their labels, so that a table of them fits a screen.
void shorten_labels(std::vector<SubjectSettings>& subjects) {
  std::string shared = subjects.front().subject.model;
  for (const SubjectSettings& each : subjects) {
    const std::string& path = each.subject.model.native();
    const std::string_view inner = std::string_view(path).substr(0, path.size() - 1);  // a folder may end in "/"
    shared.erase(std::ranges::mismatch(shared, inner).in1, shared.end());
  }
  shared.erase(shared.rfind('/') + 1);
  for (SubjectSettings& each : subjects) each.label.erase(0, shared == "/" ? 0 : shared.size());
}

bool runs_in_python(const Subject& subject) try {
  const Runtime& runtime =
      subject.runtime.empty() ? default_runtime(read_model(subject), subject.entry) : find_runtime(subject.runtime);
  return runtime.spec().in_python;
} catch (const Error&) {
  return false;  // it is refused when the job runs
}

/// A --library that is a Python is for the subjects that run in Python, if there are any.
void keep_python_for_its_subjects(const fs::path& library, std::vector<SubjectSettings>& subjects) {
  if (library.empty() || !find_interpreter(library)) return;
  std::vector<Subject*> others;
  for (SubjectSettings& each : subjects) {
    if (!runs_in_python(each.subject)) others.push_back(&each.subject);
  }
  for (Subject* other : others) {
    if (others.size() < subjects.size() && other->library == library) other->library.clear();
  }
}

bool has_data_for_one_call(const SubjectSettings& subject, const DataSettings& data) {
  const fs::path folder = subject.subject.model.parent_path();
  return !data.inputs.empty() || !data.cases.empty() || !data.shapes.empty() || !data.dims.empty() ||
         !data.ranges.empty() || !subject.dims.empty() || !subject.state.empty() || !subject.carries.empty() ||
         !find_files(folder.empty() ? "." : folder, "test_data_set_*/").empty();
}

std::size_t path_length(const std::string& operand) {
  std::error_code ignored;
  for (std::size_t end = operand.size(); end != 0 && end != std::string::npos; end = operand.rfind('@', end - 1)) {
    if (fs::exists(operand.substr(0, end), ignored)) return end;
  }
  const std::size_t sign = operand.find('=');
  return sign == std::string::npos ? operand.size() : std::min(operand.rfind('@', sign), operand.size());
}

}  // namespace

Operand::Operand(const std::string& text) : path(text.substr(0, path_length(text))) {
  if (path.size() < text.size()) settings = split(text.substr(path.size() + 1), '@');
}

std::string target_of(const std::string& key, const std::string& value) {
  const std::string member = split(value, '=').front();
  return key == "option" || key == "dim" ? member : key == "part" ? "part=" + member : key;
}

const Option* find_subject_option(std::string_view key) {
  const Option* option = find_option(key);
  if (option == nullptr) return nullptr;
  return option->group == OptionGroup::subject || option->field == &default_job().shared.instances ? option : nullptr;
}

std::vector<SubjectSettings> read_subjects(const Job& job) {
  const Command& command = *job.command;
  const std::vector<std::string>& operands = job.arguments.operands;
  if (operands.empty())
    throw Error(ErrorKind::usage, format("expected a model, as in: inferometer {} model.onnx", command.name),
                model_key);
  if (operands.size() > 1 && !command.takes_several())
    fail(ErrorKind::usage, "{} takes one model; found {}: {}", command.name, operands.size(), join(operands));
  SubjectReader reader(job);
  std::vector<SubjectSettings> subjects;
  subjects.reserve(operands.size());
  for (const std::string& operand : operands) subjects.push_back(reader.read_operand(operand));
  for (const std::string& variation : job.variations) subjects = reader.vary(subjects, variation);
  // One subject's data decides for all, so that they do the same work.
  const bool has_data =
      std::ranges::any_of(subjects, [&](const SubjectSettings& each) { return has_data_for_one_call(each, job.data); });
  for (SubjectSettings& each : subjects)
    each.prefers_one_call = has_data && job.data.prompt.empty() && !each.prompt_tokens && !each.new_tokens;
  keep_python_for_its_subjects(job.shared.subject.library, subjects);
  for (SubjectSettings& each : subjects) each.label = as_named(each.label, job.arguments.aliases);
  const bool has_several = subjects.size() > 1 || command.name == "tune";  // `tune` adds subjects of its own
  if (has_several && job.arguments.aliases.empty()) shorten_labels(subjects);
  return subjects;
}

}  // namespace inferometer
