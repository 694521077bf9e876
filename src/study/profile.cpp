#include "study/profile.hpp"

#include <algorithm>
#include <deque>
#include <random>

#include "core/errors.hpp"
#include "study/profile/differences.hpp"
#include "study/profile/profiler.hpp"
#include "study/profile/trace_file.hpp"
#include "study/subject_notices.hpp"

namespace inferometer {
namespace {

constexpr double least_explained = 0.85;
constexpr double most_explained = 1.05;
constexpr double distorting_slowdown = 1.25;
constexpr double implausible_slowdown = 0.9;

void add_doubts(std::vector<Notice>& notices, const Profile& profile) {
  const double explained = *profile.explained;
  if (explained < least_explained) {
    notices.push_back(
        {"profile_incomplete",
         format("the operators explain only {:.0f}% of a profiled run. The other {} is the runtime's and the "
                "profiler's own work, or is lost to rounding. Larger inputs make it matter less.",
                explained * 100, format_ms(profile.profiled_ms - profile.operators_ms()))});
  }
  if (explained > most_explained) {
    notices.push_back({"profile_overlaps",
                       format("the operators add up to {:.0f}% of a profiled run, so some ran at once or the profiler "
                              "timed them apart from it. Rely on their shares, not their times, or try --threads 1.",
                              explained * 100)});
  }
  if (*profile.slowdown > distorting_slowdown) {
    notices.push_back({"profiler_overhead",
                       format("a run takes {} with the profiler and {} without, so quick operators may look slower "
                              "than they are. Take the model's time from `run`.",
                              format_ms(profile.profiled_ms), format_ms(profile.unprofiled_ms))});
  }
  if (*profile.slowdown < implausible_slowdown) {
    notices.push_back(
        {"unsteady", format("the machine was unsteady: runs took {} without the profiler, but only {} with it. "
                            "The means may be as far off; a longer --time helps.",
                            format_ms(profile.unprofiled_ms), format_ms(profile.profiled_ms))});
  }
}

/// The first subject with the same sizes. The first of each size is set against the first of all.
std::size_t baseline_of(const std::vector<SubjectSettings>& settings, std::size_t subject) {
  const std::size_t alike = first_of_same_sizes(settings, subject);
  return alike == subject ? 0 : alike;
}

Result::Body profile_and_trace(const Job& job, const StudyContext& context) {
  if (job.trace.empty()) return profile(job, context);
  TraceFile trace(job.trace);
  for (const SubjectSettings& subject : job.subjects) trace.add_subject(subject.label);
  StudyContext tracing = context;
  tracing.on_profiled_run = std::bind_front(&TraceFile::add_run, &trace);
  ProfileResult result = profile(job, tracing);
  trace.commit();
  return result;
}

}  // namespace

ProfileResult profile(const Job& job, const StudyContext& context) {
  const std::vector<SubjectSettings>& settings = job.subjects;
  const auto naming_subject = [&](std::size_t index, const auto& step) {
    return settings.size() == 1 ? step() : with_context(settings[index].label, step);
  };
  std::deque<SubjectProfiler> profilers;
  std::size_t cpus_wanted = 0;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    cpus_wanted = std::max(cpus_wanted, profilers.emplace_back(settings[i], i, job, context).cpus_wanted());
  }
  const std::vector<int> cpus = context.testbed.idlest_cpus(cpus_wanted);
  for (std::size_t i = 0; i < profilers.size(); ++i) {
    if (profilers[i].cpus_wanted() != 0) profilers[i].use_cpus(cpus);
    naming_subject(i, [&] { profilers[i].rehearse(); });
  }

  // The subject that lags takes the next turn, so that all meet the machine's changes alike.
  std::minstd_rand random(context.testbed.random_seed());
  while (!std::ranges::all_of(profilers, &SubjectProfiler::is_done)) {
    const auto next = std::ranges::min_element(
        profilers, {}, [](const SubjectProfiler& each) { return std::pair(each.is_done(), each.progress()); });
    naming_subject(next - profilers.begin(), [&] { next->take_turn(std::bernoulli_distribution()(random)); });
  }

  ProfileResult result;
  std::vector<SubjectNotices> notices;
  for (std::size_t i = 0; i < profilers.size(); ++i) {
    Profile profile = profilers[i].summarise();
    notices.push_back({settings[i].label, profilers[i].notices()});
    add_doubts(notices.back().notices, profile);
    if (i == 0) {
      result.first = std::move(profile);
    } else {
      OtherProfile other{std::move(profile), baseline_of(settings, i)};
      find_differences(other, result.profile(other.baseline));
      result.others.push_back(std::move(other));
    }
  }
  add_subject_notices(result.notices, notices);
  return result;
}

extern const Command profile_command{.name = "profile",
                                     .operands = "MODEL...",
                                     .summary = "Which operators take the time?",
                                     .groups = {OptionGroup::subject, OptionGroup::data, OptionGroup::profiling,
                                                OptionGroup::machine, OptionGroup::general},
                                     .fields = {&default_job().timing.time, &default_job().timing.runs,
                                                &default_job().timing.warmup, &default_job().variations},
                                     .examples =
                                         "  inferometer profile model.onnx\n"
                                         "  inferometer profile model.tflite --runs 100 --trace trace.json\n"
                                         "  inferometer profile model.onnx model.onnx@runtime=openvino\n"
                                         "  inferometer profile bert.onnx --vary sequence_length=128,512\n",
                                     .perform = profile_and_trace};

}  // namespace inferometer
