#pragma once

#include <functional>
#include <map>

#include "job/command.hpp"

// These are the files behind a job, for whoever guards them, fingerprints the job or takes it to another machine.

namespace inferometer {

using PathChange = std::function<std::string(FileRole, std::string)>;

/// The arguments with each path that the job itself reads or writes put through `change`, wherever the path stands:
/// NAME=PATH, @part=, --vary. The views and the samples are its caller's to write, and stay as they are.
Arguments with_paths_changed(const Command& command, Arguments arguments, const PathChange& change);

/// All that is read because of one model, or one path of data. Paths are spelt as the job will spell them.
struct FileSet {
  std::string role = "the data";    ///< For messages.
  std::vector<fs::path> files;      ///< In a fixed order.
  std::vector<fs::path> folders;    ///< Those that are listed, the empty ones too.
  std::optional<Failure> fault;     ///< Why the job will not be able to read it. The lists are then incomplete.
  std::vector<std::string> inputs;  ///< A model's, in all its entries, as far as its files tell.
  std::vector<std::string> outputs;
};

struct SavedPath {
  std::string option;
  fs::path path;
  bool is_folder = false;            ///< Of NAME.npy or CASE/NAME.npy files.
  std::vector<std::string> tensors;  ///< Each NAME. Empty if they could be any.
};

struct JobFiles {
  std::vector<const FileSet*> read;  ///< Each once. They belong to the finder, and a file may be in several.
  std::vector<fs::path> libraries;   ///< Those of --library and of options, if they are on this machine.
  std::vector<fs::path> caches;      ///< Likewise.
  std::vector<SavedPath> saved;
};

/// Reads each model and lists each folder once, however many jobs name it.
class JobFileFinder {
 public:
  JobFiles find(const Job& job);
  /// What one subject reads, with these [NAME=]PATH arguments of data.
  JobFiles find(const Subject& subject, std::span<const std::string> data);

 private:
  void add_subject(const Subject& subject, bool takes_test_data, JobFiles& job);
  void add_data_path(const std::string& path, JobFiles& job);
  const FileSet* remembered(const std::string& key, const std::function<void(FileSet&)>& fill);

  std::map<std::string, FileSet> sets_;
};

}  // namespace inferometer
