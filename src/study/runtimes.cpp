#include "study/runtimes.hpp"

#include <algorithm>

#include "adapters/list.hpp"
#include "adapters/resolve.hpp"
#include "core/errors.hpp"
#include "runtime/install.hpp"
#include "runtime/locate.hpp"
#include "runtime/python.hpp"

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

}  // namespace

std::vector<RuntimeRecord> declared_runtimes() {
  std::vector<RuntimeRecord> records;
  for (const Runtime* runtime : all_runtimes()) records.push_back(describe(runtime->spec()));
  return records;
}

RuntimesResult list_runtimes(std::span<const std::string> names, const StudyContext& context) {
  std::vector<const Runtime*> runtimes;
  for (const std::string& name : names) runtimes.push_back(&find_runtime(name));
  if (names.empty()) runtimes.assign(all_runtimes().begin(), all_runtimes().end());

  RuntimesResult result;
  for (const Runtime* runtime : runtimes) {
    RuntimeRecord& record = result.runtimes.emplace_back(describe(runtime->spec()));
    const auto library = find_library(runtime->spec());
    if (!library) continue;
    record.library = *library;
    context.progress("asking " + record.name);
    try {
      WorkerSettings settings = context.worker;
      if (runtime->spec().in_python) settings.python = interpreter_for(*library);
      LibraryFacts facts = Worker(settings, record.name).probe(*library);
      record.installed = true;
      record.version = std::move(facts.version);
      record.devices = std::move(facts.devices);
      if (const auto for_cuda = find_library(runtime->spec(), {"cuda"}); for_cuda != library) {
        record.cuda_library = *for_cuda;
        record.devices = Worker(settings, record.name).probe(*for_cuda).devices;
      }
    } catch (const Error& error) {
      result.notices.push_back(
          {"broken_runtime", format("{} is there but does not work: {}", record.name, error.what())});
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
  for (const std::string& name : std::span(job.arguments.operands).subspan(installs(job) ? 1 : 0)) {
    const auto is_for = [&](const Runtime* each) { return !name.empty() && each->spec().cuda_package == name; };
    const auto owner = std::ranges::find_if(all_runtimes(), is_for);
    const std::string& runtime = (owner != all_runtimes().end() ? **owner : find_runtime(name)).spec().name;
    packages.push_back(owner != all_runtimes().end() ? name : runtime);
    if (std::ranges::count(names, runtime) == 0) names.push_back(runtime);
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
                                          "  inferometer runtimes install onnxruntime-gpu\n",
                                      .check = check_runtimes,
                                      .perform = install_and_list};

}  // namespace inferometer
