#include "study/runtimes.hpp"

#include <algorithm>

#include "adapters/list.hpp"
#include "adapters/resolve.hpp"
#include "core/errors.hpp"
#include "runtime/install.hpp"
#include "runtime/locate.hpp"
#include "runtime/python.hpp"
#include "runtime/release.hpp"

namespace inferometer {
namespace {

RuntimeRecord describe(const RuntimeSpec& spec) {
  RuntimeRecord record{.name = spec.name,
                       .supported_devices = names_of(spec.devices),
                       .formats = spec.formats,
                       .uses_cache = spec.uses_cache,
                       .in_python = spec.in_python};
  for (const DeviceSpec& device : spec.devices) {
    if (device.tried_on_hardware) record.tried_devices.push_back(device.name);
  }
  for (const Precision precision : spec.precisions) record.precisions.emplace_back(to_string(precision));
  for (OptionSpec option : spec.options) {
    if (option.number || option.takes_path) option.values.emplace_back(option.number ? "N" : "PATH");
    if (option.takes_text) option.values.emplace_back("TEXT");
    if (option.number) option.help += "; N is " + describe(*option.number);
    record.options.push_back({option.name, option.values, option.values.front(), option.help, option.worth_tuning});
  }
  return record;
}

LibraryFacts probe_in_worker(const RuntimeSpec& runtime, const fs::path& library, const StudyContext& context) {
  WorkerSettings settings = context.worker;
  if (runtime.in_python) settings.python = interpreter_for(library);
  return Worker(settings, runtime.name).probe(library);
}

Notice broken_runtime(const std::string& name, const Error& error) {
  return {"broken_runtime", format("{} is there but does not work: {}", name, error.what())};
}

/// Each that does not work, or is not what its folder says, becomes a notice.
std::vector<RuntimeRelease> working_releases(const RuntimeSpec& runtime, const StudyContext& context,
                                             std::vector<Notice>& notices) {
  std::vector<RuntimeRelease> releases;
  for (const auto& [name, folder, library] : installed_releases(runtime)) {
    context.progress("asking " + name.text());
    try {
      const std::string reported = probe_in_worker(runtime, library, context).version;
      check_release({.library = library, .release = name.version}, runtime.name, reported);
      releases.push_back({name.name, name.version, folder});
    } catch (const Error& error) {
      notices.push_back(broken_runtime(name.text(), error));
    }
  }
  return releases;
}

}  // namespace

std::vector<RuntimeRecord> declared_runtimes() {
  std::vector<RuntimeRecord> records;
  for (const Runtime* runtime : all_runtimes()) records.push_back(describe(runtime->spec()));
  return records;
}

RuntimesResult list_runtimes(std::span<const std::string> names, const StudyContext& context) {
  std::vector<const Runtime*> runtimes;
  for (const std::string& name : names) {
    const Runtime* runtime = &find_runtime(name);
    if (std::ranges::count(runtimes, runtime) == 0) runtimes.push_back(runtime);
  }
  if (names.empty()) runtimes.assign(all_runtimes().begin(), all_runtimes().end());

  RuntimesResult result;
  for (const Runtime* runtime : runtimes) {
    RuntimeRecord& record = result.runtimes.emplace_back(describe(runtime->spec()));
    record.releases = working_releases(runtime->spec(), context, result.notices);
    const auto library = find_library(runtime->spec());
    if (!library) continue;
    record.library = *library;
    context.progress("asking " + record.name);
    try {
      LibraryFacts facts = probe_in_worker(runtime->spec(), *library, context);
      record.installed = true;
      record.version = std::move(facts.version);
      record.devices = std::move(facts.devices);
      if (const auto for_cuda = find_library(runtime->spec(), {"cuda"}); for_cuda != library) {
        record.cuda_library = *for_cuda;
        record.devices = probe_in_worker(runtime->spec(), *for_cuda, context).devices;
      }
    } catch (const Error& error) {
      result.notices.push_back(broken_runtime(record.name, error));
    }
  }
  return result;
}

namespace {

bool installs(const Job& job) { return !job.arguments.operands.empty() && job.arguments.operands[0] == "install"; }

void check_runtimes(const Job& job) {
  if (installs(job) && job.arguments.operands.size() == 1)
    fail(ErrorKind::usage, "expected the runtimes to install. `inferometer runtimes` lists them");
}

Result::Body install_and_list(const Job& job, const StudyContext& context) {
  std::vector<std::string> packages;
  std::vector<std::string> names;
  for (const std::string& operand : std::span(job.arguments.operands).subspan(installs(job) ? 1 : 0)) {
    ReleaseName package = parse_release_name(operand);
    const std::string name = package.name;
    const auto is_for = [&](const Runtime* each) { return !name.empty() && each->spec().cuda_package == name; };
    const auto owner = std::ranges::find_if(all_runtimes(), is_for);
    const std::string& runtime = (owner != all_runtimes().end() ? **owner : find_runtime(name)).spec().name;
    if (owner == all_runtimes().end()) package.name = runtime;
    packages.push_back(package.text());
    names.push_back(runtime);
  }
  if (installs(job)) install_runtimes(packages, job.quiet);
  return list_runtimes(names, context);
}

}  // namespace

extern const Command runtimes_command{.name = "runtimes",
                                      .operands = "[install NAME...]",
                                      .summary = "What is installed, with versions, devices and options",
                                      .groups = {OptionGroup::machine, OptionGroup::general},
                                      .examples =
                                          "  inferometer runtimes\n"
                                          "  inferometer runtimes install openvino executorch\n"
                                          "  inferometer runtimes install onnxruntime-gpu\n"
                                          "  inferometer runtimes install onnxruntime==1.20.1\n",
                                      .check = check_runtimes,
                                      .perform = install_and_list};

}  // namespace inferometer
