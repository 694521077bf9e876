#include <algorithm>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "views/results/results.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

/// "i8[1,3], scale 0.5, zero point 0"
std::string describe_fully(const TensorInfo& tensor) {
  std::string type = describe(tensor);
  const auto& stored = tensor.quantization;
  if (!stored) return type;
  if (stored->scales.size() != 1)
    return format("{}, {} scales along axis {}", type, stored->scales.size(), stored->axis);
  return format("{}, scale {:.6g}, zero point {}", type, stored->scales[0],
                stored->zero_points.empty() ? 0 : stored->zero_points[0]);
}

void add_entries(View& view, std::span<const ModelEntry> entries) {
  Table table{.title = "Inputs and outputs", .header = {"entry", "role", "name", "type"}};
  view.only_in(live, [&] {
    for (const ModelEntry& entry : entries) {
      view.gap();
      if (!entry.name.empty()) view.fact("entry", entry.name, true);
      for (const auto& [role, tensors] : {std::pair{"input", &entry.inputs}, std::pair{"output", &entry.outputs}}) {
        for (const TensorInfo& tensor : *tensors) {
          view.fact(role, format("{} {}", tensor.name, describe_fully(tensor)));
          table.rows.push_back({entry.name, role, tensor.name, describe_fully(tensor)});
        }
      }
    }
  });
  view.only_in(documents, [&] {
    view.gap();
    view.table(std::move(table));
  });
}

void add_runtime(View& view, const RuntimeRecord& runtime) {
  view.gap();
  view.heading(runtime.installed ? std::string(trim(runtime.name + " " + runtime.version))
                                 : format("{0}: not installed (inferometer runtimes install {0})", runtime.name));
  if (runtime.installed) view.fact("library", runtime.library);
  if (!runtime.cuda_library.empty()) view.fact("for cuda", runtime.cuda_library);
  for (const RuntimeRelease& release : runtime.releases)
    view.fact("release", format("{}=={} in {}", release.package, release.version, release.folder));
  view.fact("formats", join(runtime.formats));
  std::vector<std::string> absent = runtime.supported_devices;
  for (const std::string& device : runtime.devices) std::erase(absent, device);
  view.fact("devices", !runtime.installed || absent.empty()
                           ? join(runtime.supported_devices)
                           : format("{} (not in this build or machine: {})", join(runtime.devices), join(absent)));
  if (!runtime.installed) return;
  view.fact("computes", join(runtime.precisions) + (runtime.uses_cache ? "; takes --cache" : ""));
  for (const RuntimeOption& option : runtime.options)
    view.fact("option", format("{}={}: {}", option.name, join(option.values, "|"), option.help));
}

}  // namespace

void describe(View& view, const InspectResult& result) {
  const std::string& path = result.path.empty() && !result.files.empty() ? result.files[0].path : result.path;
  std::vector<std::string> runtimes = result.runtimes;
  if (runtimes.size() > 1 && std::ranges::count(result.notices, "default_runtime_unfit", &Notice::code) == 0)
    runtimes[0] += " (default)";
  const std::string runs_on = runtimes.empty() ? "none of the runtimes" : join(runtimes);
  view.title = "Contents of " + path;
  view.conclusion = format("{} is in the {} format, and runs on {}.", path, result.format, runs_on);
  view.heading(format("{}: {} model", path, result.format));
  view.fact("runs on", runs_on);
  for (const FileRecord& file : result.files) {
    if (file.path != path) view.fact(file.role, file.path);
  }
  if (result.embedded_cases != 0) view.fact("cases", format("{} embedded", result.embedded_cases));
  add_entries(view, result.entries);
}

std::string finding(const InspectResult& result) {
  return format("{}; runs on {}", result.format, join(result.runtimes));
}

void describe(View& view, const RuntimesResult& result) {
  const auto installed = std::ranges::count(result.runtimes, true, &RuntimeRecord::installed);
  view.title = "Runtimes";
  view.conclusion = format("{} of {} {} installed.", installed, count_of(result.runtimes.size(), "runtime"),
                           installed == 1 ? "is" : "are");
  Table table{.title = "Runtimes",
              .header = {"runtime", "version", "formats", "devices here", "precisions", "options"}};
  for (const RuntimeRecord& each : result.runtimes) {
    view.only_in(live, [&] { add_runtime(view, each); });
    table.add({each.name, each.installed ? Cell(each.version) : Cell("not installed", Tone::unsure), join(each.formats),
               join(each.devices), join(each.precisions), join(names_of(each.options))});
    for (const RuntimeRelease& release : each.releases)
      table.add({format("{}=={}", release.package, release.version), release.version, join(each.formats), "", "", ""});
  }
  view.table(std::move(table), documents);
}

std::string finding(const RuntimesResult& result) {
  return format("{} installed", std::ranges::count(result.runtimes, true, &RuntimeRecord::installed));
}

/// Documents show a suite through the results of its jobs, so this is for the terminal.
void describe(View& view, const SuiteResult& result) {
  Table table;
  for (const SuiteJob& job : result.jobs)
    table.rows.push_back({std::string(to_string(job.status)), job.name, job.summary});
  view.table(std::move(table));
  std::vector<std::string> counts;
  for (const JobStatus status : {JobStatus::done, JobStatus::failed, JobStatus::undecided, JobStatus::error}) {
    const auto count = std::ranges::count(result.jobs, status, &SuiteJob::status);
    if (count != 0)
      counts.push_back(count_of(count, to_string(status), status == JobStatus::error ? "" : to_string(status)));
  }
  const auto reused = std::ranges::count(result.jobs, true, &SuiteJob::reused);
  view.heading(format("{}: {}{}", count_of(result.jobs.size(), "job"), join(counts),
                      reused == 0 ? "" : format("; {} kept from an earlier run", reused)));
  view.remark("The results are in " + result.out);
}

}  // namespace inferometer
