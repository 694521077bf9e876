#include "suite/plan.hpp"

#include <algorithm>
#include <cctype>

#include "core/digest.hpp"
#include "core/streams.hpp"
#include "job/job_files.hpp"
#include "job/operands.hpp"
#include "study/commands.hpp"
#include "study/suite.hpp"
#include "suite/matrix.hpp"

namespace inferometer::suite {
namespace {

constexpr std::size_t most_jobs = 100'000;
constexpr std::size_t longest_stem = 100;

bool is_plain(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// A name that is safe as it stands is kept. Any other gets a part of its digest, which keeps it apart from the rest.
std::string stem_for(const std::string& name) {
  std::string stem;
  for (const char letter : name) {
    if (is_plain(letter) || (letter == '.' && !stem.empty() && is_plain(stem.back()))) {
      stem += letter;
    } else if (!stem.empty() && stem.back() != '-') {
      stem += '-';
    }
  }
  if (stem == name && stem.size() <= longest_stem && lower_case(stem) != "suite") return stem;
  stem.resize(std::min(stem.size(), longest_stem));
  if (!stem.empty() && stem.back() != '-') stem += '-';
  const std::string digest = digest_of(as_bytes(name));
  return stem + digest.substr(digest.size() - 8);
}

const Command& command_of(const Section& section) {
  const Command& command = find_command(section.command);
  if (command.takes_models() || command.name == "runtimes") return command;
  fail(ErrorKind::usage, "a job cannot be `{}`. Expected a command that takes a model, or runtimes", command.name);
}

void assign(PlannedJob& job, const Assignment& assignment, const Value& value) {
  for (std::string word : value.words) {
    if (const std::size_t at = word.find("{name}"); at != std::string::npos && is_written(assignment.key)) {
      word.replace(at, std::string_view("{name}").size(), job.stem);
    }
    (assignment.key == "model"     ? job.arguments.operands
     : assignment.key == "machine" ? job.labels
                                   : job.arguments.options[assignment.key])
        .push_back(std::move(word));
  }
}

class Planner {
 public:
  Planner(const Section& defaults, const Surroundings& surroundings, Mistakes& mistakes)
      : defaults_(defaults), surroundings_(surroundings), mistakes_(mistakes) {}

  void add(const Section& section) {
    const Section& commander = section.command.empty() ? defaults_ : section;
    const Command* command = &find_command("run");
    const auto find = [&] { command = &command_of(commander); };
    if (!commander.command.empty() && !mistakes_.attempt(commander.command_line, find)) return;
    commands_.insert(command);

    const Matrix matrix(section, defaults_, *command);
    for (const Assignment& assignment : matrix.assignments()) {
      for (const Value& value : assignment.values) {
        mistakes_.attempt(value.line, [&] { check_value(*command, assignment, value); });
      }
    }
    if (const double total = static_cast<double>(jobs_.size()) + matrix.size(); total > most_jobs) {
      return mistakes_.add(section.line, format("expected at most {} jobs; these make it {:.0f}", most_jobs, total));
    }
    for (std::size_t i = 0; i < static_cast<std::size_t>(matrix.size()); ++i) {
      const std::vector<Choice> choices = matrix.choices(i);
      PlannedJob job{.name = matrix.name(choices), .arguments = {.command = std::string(command->name)}};
      job.stem = stem_for(job.name);
      jobs_.push_back(build(job, choices));
      mistakes_.attempt(section.line, [&] { check_apart(jobs_.back(), section.line); });
      jobs_.back().checkouts = check_options(job, choices, section.line);
    }
  }

  std::vector<PlannedJob> finish() {
    for (const Assignment& fallback : defaults_.assignments) {
      const auto takes = [&](const Command* command) { return applies(fallback, *command); };
      if (commands_.empty() || std::ranges::any_of(commands_, takes)) continue;
      mistakes_.add(fallback.line, format("{} would have no effect: no job's command takes it", fallback.key));
    }
    return std::move(jobs_);
  }

 private:
  PlannedJob build(PlannedJob job, const std::vector<Choice>& choices) const {
    for (const auto& [assignment, value] : choices) assign(job, *assignment, *value);
    if (!surroundings_.timeout.empty()) job.arguments.options.emplace("timeout", surroundings_.timeout);
    const Named<std::string> own = tags_of(job.arguments);
    for (const auto& [key, value] : surroundings_.tags) {
      if (!find_named(own, key)) job.arguments.options["tag"].push_back(format("{}={}", key, value));
    }
    return job;
  }

  /// What can be told from one value alone.
  void check_value(const Command& command, const Assignment& assignment, const Value& value) const {
    const std::string& key = assignment.key;
    if (value.words.empty()) return;
    if (key == "model" && !command.takes_models()) fail(ErrorKind::usage, "{} takes no model", command.name);
    if (key == "machine" && !surroundings_.has_cluster) {
      fail(ErrorKind::usage, "machine is a label on a cluster. Give --scheduler ADDRESS, or leave it out");
    }
    if (is_written(key) && stream_behind(value.words[0])) {
      fail(ErrorKind::usage, "{}: expected a file's path; found {}", key, value.words[0]);
    }
    if (key == "runtime") check_runtime_name(value.words[0]);

    PlannedJob alone{.arguments = {.command = std::string(command.name)}};
    assign(alone, assignment, value);
    with_paths_changed(command, alone.arguments, [&](FileRole role, std::string path) {
      std::error_code ignored;
      if (((role == FileRole::model && !is_git_name(path)) || role == FileRole::data) && !fs::exists(path, ignored)) {
        mistakes_.add(value.line, format("{}: there is no {}{}", key, path,
                                         path.starts_with('/') ? "" : " in " + fs::current_path().string()));
      }
      return path;
    });
  }

  /// A command names only its first mistake, so the option at fault is taken out and the rest tried again.
  Checkouts check_options(const PlannedJob& bare, std::vector<Choice> choices, std::size_t line) const {
    for (std::set<std::string_view> taken_out;;) {
      try {
        const Job job = make_job(build(bare, choices).arguments);
        for (const SubjectSettings& each : job.subjects) check_runtime_name(each.subject.runtime);
        return job.checkouts;
      } catch (const Error& error) {
        const auto culprit = std::ranges::find_if(choices, [&](const Choice& choice) {
          return choice.assignment->key == error.option() && !choice.value->words.empty();
        });
        if (culprit == choices.end()) {
          // An option that was taken out may be missed now.
          if (!taken_out.contains(error.option()) && !mistakes_.has(error.what())) mistakes_.add(line, error.what());
          return {};
        }
        mistakes_.add(culprit->value->line, error.what());
        taken_out.insert(error.option());
        choices.erase(culprit);
      }
    }
  }

  /// Some file systems ignore letter case.
  void check_apart(const PlannedJob& job, std::size_t line) {
    if (const auto [other, is_new] = stems_.emplace(lower_case(job.stem), line); !is_new) {
      if (other->second == line) fail(ErrorKind::usage, "this job has the same model or matrix value twice");
      fail(ErrorKind::usage, "this job has the name of the one on line {}. Give each its own name", other->second);
    }
    for (const fs::path& path : written_paths(job.arguments)) {
      if (stream_behind(path) || written_.insert(fs::absolute(path).lexically_normal()).second) continue;
      fail(ErrorKind::usage, "{} would be written more than once. Put {{name}} in the path", path.string());
    }
    if (!job.labels.empty() && !job.via().empty()) {
      fail(ErrorKind::usage, "machine and via both say where this job runs. Give one or the other");
    }
  }

  const Section& defaults_;
  const Surroundings& surroundings_;
  Mistakes& mistakes_;
  std::vector<PlannedJob> jobs_;
  std::set<const Command*> commands_;
  std::map<std::string, std::size_t> stems_;  ///< With the line of each one's job.
  std::set<fs::path> written_;
};

}  // namespace

std::vector<PlannedJob> plan_jobs(const SuiteFile& file, const Surroundings& surroundings, Mistakes& mistakes) {
  Planner planner(file.defaults, surroundings, mistakes);
  for (const Section& section : file.jobs) planner.add(section);
  return planner.finish();
}

bool is_written(std::string_view key) {
  const Option* option = find_option(key);
  return option != nullptr && option->is_written();
}

std::vector<fs::path> written_paths(const Arguments& arguments) {
  std::vector<fs::path> paths;
  for (const Option& option : all_options()) {
    if (option.is_written() && arguments.has(option)) paths.emplace_back(arguments.text(option));
  }
  return paths;
}

std::vector<std::string> command_line(const Arguments& arguments, const std::vector<std::string>& extra) {
  std::vector<std::string> words{arguments.command};
  for (const auto& [name, values] : arguments.options) {
    const bool is_switch = find_option(name)->value.empty();
    for (const std::string& value : values) words.push_back(is_switch ? "--" + name : format("--{}={}", name, value));
  }
  words.insert(words.end(), extra.begin(), extra.end());
  words.emplace_back("--");
  words.insert(words.end(), arguments.operands.begin(), arguments.operands.end());
  return words;
}

}  // namespace inferometer::suite
