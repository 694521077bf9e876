#include "suite/command.hpp"

#include "core/streams.hpp"
#include "job/file_guard.hpp"
#include "study/commands.hpp"
#include "suite/runner.hpp"

namespace inferometer::suite {
namespace {

/// Changes the working folder for as long as it lives.
class WorkingFolder {
 public:
  explicit WorkingFolder(const fs::path& folder) { fs::current_path(folder); }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code ignored;
    fs::current_path(previous_, ignored);
  }

 private:
  fs::path previous_ = fs::current_path();
};

fs::path folder_of_file(const Job& suite) { return fs::absolute(suite.arguments.operands[0]).parent_path(); }

std::vector<PlannedJob> read_jobs(const Job& suite) {
  Mistakes mistakes(suite.arguments.operands[0]);
  const SuiteFile file = read_suite_file(suite.arguments.operands[0], mistakes);
  const WorkingFolder beside_file(folder_of_file(suite));
  auto jobs = plan_jobs(
      file,
      {!suite.scheduler.empty(), suite.arguments.all(option_for(&default_job().timeout)), tags_of(suite.arguments)},
      mistakes);
  mistakes.refuse_if_any();
  return jobs;
}

/// The jobs are guarded together, since one must not write what another reads.
void guard_files(const Job& suite, std::span<const PlannedJob> jobs, JobFileFinder& finder) {
  FileGuard guard;
  guard.reads(suite.arguments.operands[0], "the suite");
  const fs::path out = fs::absolute(suite.out);
  // The summary is the command's own result.
  const bool is_json = !suite.json.empty() && final_target(suite.json) == final_target(summary_path(out));
  guard.writes(summary_path(out), is_json ? "--json" : "--out");
  guard_views(suite.arguments, guard);
  const WorkingFolder beside_file(folder_of_file(suite));
  for (const PlannedJob& job : jobs) {
    const std::string owner = format(" of the job '{}'", job.name);
    guard.add(finder.find(make_job(job.arguments)), owner);
    guard_views(job.arguments, guard, owner);
    guard.writes(result_path(out, job), "the result" + owner);
  }
}

}  // namespace

SuiteResult run_suite(const Job& suite, const StudyContext& context) {
  const std::vector<PlannedJob> jobs = read_jobs(suite);
  JobFileFinder finder;
  guard_files(suite, jobs, finder);
  const ResultFolder folder(suite.out, jobs);
  Progress progress(!suite.quiet);
  std::optional<Cluster> cluster;
  if (!suite.scheduler.empty()) cluster.emplace(suite.scheduler, suite.verbose, progress);

  const WorkingFolder beside_file(folder_of_file(suite));
  return Runner(jobs, finder, folder, context.worker.program, suite.verbose, cluster ? &*cluster : nullptr, progress)
      .run();
}

}  // namespace inferometer::suite
