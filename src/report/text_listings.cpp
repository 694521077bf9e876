#include <algorithm>

#include "core/text.hpp"
#include "report/text_page.hpp"

namespace inferometer {

void add_result(TextPage& page, const InspectResult& result) {
  page.heading(format("{}: {} model", result.path, result.format));
  std::vector<std::string> runtimes = result.runtimes;
  if (runtimes.size() > 1 && std::ranges::count(result.notices, "default_runtime_unfit", &Notice::code) == 0) {
    runtimes[0] += " (default)";
  }
  page.row("runs on", runtimes.empty() ? "none of the runtimes" : join(runtimes));
  for (const auto& [role, path] : result.files) {
    if (path != result.path) page.row(role, path);
  }
  if (result.embedded_cases != 0) page.row("cases", format("{} embedded", result.embedded_cases));
  for (const EntryRecord& entry : result.entries) {
    page.line();
    if (!entry.name.empty()) page.row("entry", entry.name, true);
    for (const TensorInfo& input : entry.inputs) page.row("input", describe_fully(input));
    for (const TensorInfo& output : entry.outputs) page.row("output", describe_fully(output));
  }
}

void add_result(TextPage& page, const RuntimesResult& result) {
  for (const RuntimeRecord& runtime : result.runtimes) {
    if (&runtime != result.runtimes.data()) page.line();
    if (runtime.installed) {
      page.heading(trim(runtime.name + " " + runtime.version));
      page.row("library", runtime.library);
    } else {
      page.heading(format("{}: not installed (inferometer runtimes install {})", runtime.name, runtime.name));
    }
    page.row("formats", join(runtime.formats));
    std::vector<std::string> absent = runtime.supported_devices;
    for (const std::string& device : runtime.devices) std::erase(absent, device);
    page.row("devices", !runtime.installed || absent.empty()
                            ? join(runtime.supported_devices)
                            : format("{} (not in this build or machine: {})", join(runtime.devices), join(absent)));
    if (!runtime.installed) continue;
    page.row("computes", join(runtime.precisions) + (runtime.uses_cache ? "; takes --cache" : ""));
    for (const OptionRecord& option : runtime.options) {
      page.row("option", format("{}={}: {}", option.name, join(option.values, "|"), option.help));
    }
  }
}

}  // namespace inferometer
