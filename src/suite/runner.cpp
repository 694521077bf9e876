#include "suite/runner.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/digest.hpp"
#include "remote/near_end.hpp"
#include "result/outcome.hpp"
#include "study/commands.hpp"

namespace inferometer::suite {
namespace {

bool can_take(const Machine& machine, const PlannedJob& job) {
  return std::ranges::all_of(job.labels, [&](const std::string& label) { return machine.labels.contains(label); });
}

/// A machine is asked for the versions of these runtimes and the digests of these libraries.
struct Questions {
  std::set<std::string> runtimes;
  std::set<std::string> libraries;

  remote::Order order() const {
    Arguments question{.command = "runtimes", .operands = {runtimes.begin(), runtimes.end()}};
    question.set(option_for(&default_job().quiet));
    return {.arguments = question, .libraries = {libraries.begin(), libraries.end()}};
  }
};

/// Returns the machine that the job's --via leads to, or none if it does not answer.
std::vector<Machine> ask_via(const Arguments& arguments, remote::Order order) try {
  const Job job = make_job(arguments);
  const Option& timeout = option_for(&default_job().timeout);
  if (arguments.has(timeout)) order.arguments.set(timeout, arguments.text(timeout));
  const auto machine = machine_of(remote::ask_machine_of(job, order));
  return machine ? std::vector{*machine} : std::vector<Machine>();
} catch (const Error&) {
  return {};
}

/// Returns a digest of the runtimes' versions on the machines that can take the job, if there are any. Machines that
/// are alike count once, so that one may come or go.
std::optional<std::string> remote_runtimes(const PlannedJob& job, const JobSources& sources,
                                           const std::vector<Machine>& machines) {
  std::set<std::string> kinds;
  for (const Machine& machine : machines) {
    if (!can_take(machine, job)) continue;
    std::string kind = "remote";
    for (const auto& [name, library] : sources.runtimes) {
      if (library.empty() && machine.versions.contains(name)) kind += format(" {} {}", name, machine.versions.at(name));
    }
    kinds.insert(kind);
  }
  if (kinds.empty()) return std::nullopt;
  return digest_of(as_bytes(join(std::vector(kinds.begin(), kinds.end()))));
}

/// Runs the job as a child process that dies with this one. Its result is in the folder afterwards, however it ended.
JobOutcome run_locally(const PlannedJob& job, const ResultFolder& folder, const fs::path& program, bool verbose) {
  make_output_folders(job.arguments);
  std::vector<std::string> words =
      command_line(job.arguments, {"--json=" + folder.result(job).string(), verbose ? "--verbose" : "--quiet"});
  words.insert(words.begin(), program);
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  const Capture errors;
  const SpawnOptions options{.input = nothing.get(),
                             .output = nothing.get(),
                             .errors = verbose ? STDERR_FILENO : errors.descriptor(),
                             .dies_with_parent = true};
  const int status = Subprocess(spawn(std::move(words), options)).wait();

  const std::string said = errors.text().substr(errors.text().starts_with("error: ") ? 7 : 0);
  if (const auto outcome = read_outcome(folder.result(job))) {
    // The result is whole, but one of the job's other files could not be written.
    return status == refused && !outcome->is_error() ? JobOutcome{refused, split(said, '\n').front()} : *outcome;
  }
  const std::string ending = format("the job's process {} before it wrote a result", describe_ending(status));
  const Failure failure{status == refused ? ErrorKind::file : ErrorKind::crash,
                        said.empty() ? ending : ending + ": " + said};
  folder.write_result(job, failed_result(job.arguments.command, failure));
  return read_outcome(folder.result(job)).value_or(JobOutcome{runtime_failed, ending});
}

}  // namespace

Runner::Runner(std::span<const PlannedJob> jobs, JobFileFinder& files, const ResultFolder& folder, fs::path program,
               bool verbose, Cluster* cluster, Progress& progress)
    : folder_(folder),
      program_(std::move(program)),
      verbose_(verbose),
      cluster_(cluster),
      progress_(progress),
      sources_(files) {
  progress_.show_activity("reading the models and their data");
  entries_.reserve(jobs.size());
  for (const PlannedJob& job : jobs) {
    // Several machines of a cluster could reach one board at once, so a job with --via starts here.
    Entry entry{&job, sources_.find(job.arguments), cluster != nullptr && job.via().empty()};
    entry.fingerprint.job =
        format("{} {} {}", entry.sources.digest, entry.on_cluster ? "cluster" : "here", join(job.labels));
    entry.earlier = folder_.finished(job, entry.fingerprint.job);
    entries_.push_back(std::move(entry));
  }
}

SuiteResult Runner::run() {
  ask_machines();
  progress_.begin(entries_.size(), keep_finished());
  write_summary();
  if (cluster_ != nullptr) run_on_cluster();
  for (Entry& entry : entries_) {
    if (!entry.ended) run_here(entry);
  }
  SuiteResult result = write_summary();
  // An error, or a result of the user's Python, counts as finished only while an interrupted suite is being completed.
  for (const Entry& entry : entries_) {
    if (entry.ended && (entry.ended->status == JobStatus::error || entry.sources.runs_own_python))
      folder_.forget(*entry.job);
  }
  return result;
}

void Runner::ask_machines() {
  // A place is a job's --via, and whether it runs on the cluster.
  using Place = std::pair<std::string, bool>;
  const auto place_of = [](const Entry& entry) { return Place(entry.job->via(), entry.on_cluster); };
  const Place here("", false);
  const Place cluster("", true);
  std::map<Place, Questions> questions;
  std::set<std::vector<std::string>> labels;
  for (const Entry& entry : entries_) {
    Questions& asked = questions[place_of(entry)];
    for (const auto& use : entry.sources.runtimes) asked.runtimes.insert(use.first);
    if (entry.on_cluster) labels.insert(entry.job->labels);
    if (!entry.earlier) continue;
    for (const auto& library : entry.earlier->equipment.libraries) asked.libraries.insert(library.first);
  }
  std::map<Place, std::vector<Machine>> machines;
  machines[here] = {local_machine(questions[here].order().libraries)};
  if (cluster_ != nullptr) machines[cluster] = cluster_->survey(labels, questions[cluster].order());

  for (Entry& entry : entries_) {
    const Place place = place_of(entry);
    if (!machines.contains(place)) {
      progress_.show_activity("asking the machine of " + place.first);
      machines[place] = ask_via(entry.job->arguments, questions[place].order());
    }
    auto& runtimes = entry.fingerprint.runtimes;
    runtimes = place == here ? sources_.local_runtimes(entry.sources.runtimes)
                             : remote_runtimes(*entry.job, entry.sources, machines[place]);
    if (!entry.earlier || !runtimes) continue;
    // An error may have been written here for a machine that never got the job.
    const bool is_exempt = place != here && entry.earlier->outcome.value_or(JobOutcome{}).is_error();
    const auto is_unchanged = [&](const Machine& machine) {
      return can_take(machine, *entry.job) && (is_exempt || entry.earlier->equipment.is_still_on(machine.equipment));
    };
    if (entry.earlier->fingerprint.runtimes != runtimes || std::ranges::none_of(machines[place], is_unchanged))
      entry.earlier.reset();
  }
}

std::size_t Runner::keep_finished() {
  std::size_t kept = 0;
  std::size_t unchecked = 0;
  for (Entry& entry : entries_) {
    const auto outcome = std::exchange(entry.earlier, std::nullopt).value_or(Record{}).outcome;
    if (!outcome) continue;
    entry.ended = describe(entry, *outcome, true);
    ++kept;
    if (!entry.fingerprint.runtimes && !outcome->is_error()) ++unchecked;
  }
  if (unchecked != 0) {
    notices_.push_back({"runtime_unchecked",
                        format("no machine answered for {}, kept from an earlier run, so the runtime there may have "
                               "changed since. Run the suite again when the machine is back",
                               count_of(unchecked, "job"))});
  }
  return kept;
}

void Runner::run_on_cluster() {
  std::vector<Entry*> sent;
  std::vector<ClusterJob> jobs;
  for (Entry& entry : entries_) {
    if (entry.ended || !entry.on_cluster) continue;
    if (entry.sources.fault) {
      take_result(entry, failed_result(entry.job->arguments.command, *entry.sources.fault));
      continue;
    }
    sent.push_back(&entry);
    jobs.push_back({entry.job, &entry.sources});
  }
  cluster_->run(jobs, sources_, [&](std::size_t index, const Result& result) { take_result(*sent.at(index), result); });
}

void Runner::take_result(Entry& entry, const Result& result) {
  const PlannedJob& job = *entry.job;
  folder_.begin(job, entry.fingerprint);
  folder_.write_result(job, result);
  finish(
      entry,
      read_outcome(folder_.result(job)).value_or(JobOutcome{runtime_failed, "the machine's answer is not a result"}));
}

void Runner::run_here(Entry& entry) {
  const PlannedJob& job = *entry.job;
  progress_.show_activity("running " + job.name);
  folder_.begin(job, entry.fingerprint);
  finish(entry, run_locally(job, folder_, program_, verbose_));
  if (!sources_.has_changed(entry.sources)) return;
  folder_.forget(job);
  add_notice(notices_, {"files_changed",
                        "a model or its data changed while the suite ran, so its jobs may have read different "
                        "versions. Run the suite again to measure them anew"});
}

void Runner::finish(Entry& entry, const JobOutcome& outcome) {
  folder_.end(*entry.job, entry.fingerprint, outcome);
  entry.ended = describe(entry, outcome, false);
  progress_.job_ended(*entry.ended);
  if (Clock::now() >= next_summary_) write_summary();
}

SuiteJob Runner::describe(const Entry& entry, const JobOutcome& outcome, bool reused) const {
  const PlannedJob& job = *entry.job;
  return {.name = job.name,
          .command = job.arguments.command,
          .status = status_of(outcome.exit_code),
          .exit_code = outcome.exit_code,
          .result = folder_.result(job).filename(),
          .reused = reused,
          .summary = outcome.summary};
}

SuiteResult Runner::write_summary() {
  const auto start = Clock::now();
  SuiteResult result{.out = folder_.path(), .notices = notices_};
  for (const Entry& entry : entries_) {
    if (entry.ended) result.jobs.push_back(*entry.ended);
  }
  if (result.jobs.size() != entries_.size()) {
    result.notices.push_back(
        {"suite_unfinished", format("only {} of {} had finished when this was written. If the suite has stopped, run "
                                    "it again to complete it",
                                    result.jobs.size(), count_of(entries_.size(), "job"))});
  }
  folder_.write_summary(result);
  // Rewriting it after every job would take time that grows with the square of their number.
  next_summary_ = Clock::now() + (Clock::now() - start) * 50;
  return result;
}

}  // namespace inferometer::suite
