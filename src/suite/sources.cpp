#include "suite/sources.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "core/digest.hpp"
#include "inferometer/version.hpp"
#include "study/commands.hpp"
#include "suite/matrix.hpp"
#include "suite/plan.hpp"

namespace inferometer::suite {
namespace {

std::string digest_of_words(const std::vector<std::string>& words) {
  return digest_of(as_bytes(join(words, std::string_view("\0", 1))));
}

/// The status is all zero if the file is not there.
struct stat file_status(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return status;
}

std::int64_t modified_ns(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

}  // namespace

JobSources Sources::find(const Arguments& arguments) {
  const Job parsed = make_job(arguments);
  JobSources job{.files = files_.find(parsed), .runtimes = find_runtimes(parsed)};
  job.runs_own_python =
      std::ranges::any_of(parsed.subjects, [](const SubjectSettings& each) { return names_own_python(each.subject); });
  Arguments settings = arguments;
  settings.options.erase(std::string(option_for(&default_job().timeout).name));  // it changes no figure
  std::vector<std::string> words = command_line(settings);
  words.emplace_back(version());
  for (const FileSet* set : job.files.read) {
    const SetState& found = state(*set, parsed.arguments.aliases);
    words.push_back(found.digest);
    if (!job.fault) job.fault = found.fault;
  }
  job.digest = digest_of_words(words);
  return job;
}

RuntimeUses Sources::find_runtimes(const Job& job) {
  RuntimeUses uses;
  if (!job.command->takes_models()) {
    for (const std::string& name : all_runtime_names()) uses.emplace(name, "");
    return uses;
  }
  for (const SubjectSettings& each : job.subjects) {
    for (const std::string& name : runtimes_.able_to_run(each.subject)) {
      uses.emplace(name, each.subject.library);
      if (job.command->name != "tune") break;  // the others take the default
    }
  }
  return uses;
}

std::string Sources::local_runtimes(const RuntimeUses& runtimes) {
  std::vector<std::string> words{std::string(variable("LD_LIBRARY_PATH")), std::string(variable("LD_PRELOAD"))};
  for (const auto& [name, given] : runtimes) {
    try {
      const fs::path& library = runtimes_.library(name, given);
      words.push_back(library.empty() ? "absent" : state(library).digest);
      const fs::path& for_cuda = runtimes_.library(name, given, {"cuda"});
      if (!for_cuda.empty() && for_cuda != library) words.push_back(state(for_cuda).digest);
    } catch (const Error& error) {
      words.emplace_back(error.what());
    }
  }
  return digest_of_words(words);
}

const FileState& Sources::state(const fs::path& file) {
  if (const auto known = file_states_.find(file); known != file_states_.end()) return known->second;
  open_for_reading(file);
  const struct stat status = file_status(file);
  std::string& digest = digests_[{status.st_dev, status.st_ino}];
  if (digest.empty()) digest = digest_of_file(file);
  return file_states_[file] = {digest, static_cast<std::uint64_t>(status.st_size), modified_ns(status)};
}

const Sources::SetState& Sources::state(const FileSet& set, std::span<const PathAlias> aliases) {
  const auto [place, is_new] = set_states_.try_emplace(&set, SetState{.fault = set.fault});
  SetState& found = place->second;
  if (!is_new) return found;
  std::vector<std::string> words(set.folders.begin(), set.folders.end());
  try {
    for (const fs::path& file : set.files) words.insert(words.end(), {file.string(), state(file).digest});
  } catch (const Error& error) {
    found.fault = {error.kind(), error.what()};
  }
  if (found.fault) words.push_back(found.fault->message);
  for (std::string& word : words) word = as_named(word, aliases);
  found.digest = digest_of_words(words);
  return found;
}

bool Sources::has_changed(const JobSources& job) {
  const auto differs = [&](const fs::path& file) {
    const struct stat now = file_status(file);
    return std::cmp_not_equal(now.st_size, state(file).bytes) || modified_ns(now) != state(file).modified_ns;
  };
  return !job.fault && std::ranges::any_of(job.files.read, [&](const FileSet* set) {
    return std::ranges::any_of(set->files, differs);
  });
}

}  // namespace inferometer::suite
