#pragma once

#include "job/job.hpp"
#include "suite/file.hpp"

namespace inferometer::suite {

struct PlannedJob {
  std::string name;
  std::string stem;  ///< Of its files: safe, unique in the suite, and made from the name alone.
  Arguments arguments;
  std::vector<std::string> labels;  ///< Those that its machine must have.
  Checkouts checkouts;              ///< Kept, so that its files have the same paths each time that it is parsed.

  std::string via() const { return arguments.text(option_for(&default_job().via)); }
};

/// The command line's options that bear on every job.
struct Surroundings {
  bool has_cluster = false;
  std::vector<std::string> timeout;
  Named<std::string> tags;
};

/// Every job of every matrix, in written order, each checked as its command would check it. Paths are relative to the
/// working folder.
std::vector<PlannedJob> plan_jobs(const SuiteFile& file, const Surroundings& surroundings, Mistakes& mistakes);

/// The files and folders that a job writes, beside its result.
std::vector<fs::path> written_paths(const Arguments& arguments);
bool is_written(std::string_view key);

/// The words after the program's name. `extra` options stand before the operands.
std::vector<std::string> command_line(const Arguments& arguments, const std::vector<std::string>& extra = {});

}  // namespace inferometer::suite
