#pragma once

#include <set>

#include "job/job_files.hpp"
#include "study/suite.hpp"

namespace inferometer::suite {

/// A file as it was when it was read.
struct FileState {
  std::string digest;
  std::uint64_t bytes = 0;
  std::int64_t modified_ns = 0;
};

/// Each runtime's name, with any --library that goes with it.
using RuntimeUses = std::set<std::pair<std::string, fs::path>>;

/// All that a job's result depends on.
struct JobSources {
  JobFiles files;
  std::optional<Failure> fault;  ///< Why the files cannot all be read.
  RuntimeUses runtimes;
  std::string digest;            ///< It covers the settings and the files.
  bool runs_own_python = false;  ///< Such code may read any file, so no digest can show that its result still stands.
};

/// Reads each file once, however many jobs use it.
class Sources {
 public:
  /// The finder must outlive this.
  explicit Sources(JobFileFinder& files) : files_(files) {}

  JobSources find(const Arguments& arguments);
  /// A digest of the main libraries that these runtimes would load here, and of the variables that steer the loader.
  std::string local_runtimes(const RuntimeUses& runtimes);

  /// The file must belong to a job that has no fault.
  const FileState& state(const fs::path& file);
  bool has_changed(const JobSources& job);

 private:
  struct SetState {
    std::string digest;
    std::optional<Failure> fault;
  };

  const SetState& state(const FileSet& set, std::span<const PathAlias> aliases);
  RuntimeUses find_runtimes(const Job& job);

  JobFileFinder& files_;
  RuntimeFinder runtimes_;
  std::map<fs::path, FileState> file_states_;  ///< Each spelling of a path has its own entry.
  std::map<std::pair<dev_t, ino_t>, std::string> digests_;
  std::map<const FileSet*, SetState> set_states_;
};

}  // namespace inferometer::suite
