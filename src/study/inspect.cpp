#include "study/inspect.hpp"

#include <algorithm>

#include "adapters/resolve.hpp"
#include "core/errors.hpp"
#include "models/native_code.hpp"
#include "runtime/locate.hpp"
#include "runtime/python.hpp"

namespace inferometer {
namespace {

std::vector<ModelEntry> ask_runtime(Subject subject, const StudyContext& context, std::vector<Notice>& notices) {
  const Resolved resolved = resolve(subject);
  const RuntimeSpec& runtime = resolved.runtime->spec();
  WorkerSettings settings = context.worker;
  if (runtime.in_python) settings.python = interpreter_for(resolved.request.library);
  const auto describe = [&] {
    Signature signature = context.testbed.start_target(settings, runtime.name, 0)
                              ->load({.subject = subject, .cpus = {std::vector<int>()}});
    if (!signature.unknowns.outputs) return signature;
    const Parameters named = signature.unknowns.inputs.value_or(Parameters{});
    std::vector<std::string> shown = named.required;
    for (const std::string& name : named.optional) shown.push_back(name + " (optional)");
    notices.push_back(
        {"needs_trial",
         format("only a run shows this model's outputs{}{}.",
                shown.empty() ? "" : ", and data or another subject describes its inputs: ", join(shown))});
    return signature;
  };
  const Signature chosen = describe();
  std::vector<ModelEntry> entries{{subject.entry, chosen.inputs, chosen.outputs}};
  if (subject.entry.empty() && !chosen.entries.empty()) entries[0].name = chosen.entries.front();
  for (const std::string& name : chosen.entries) {
    if (name == entries[0].name) continue;
    subject.entry = name;
    const Signature other = describe();
    entries.push_back({name, other.inputs, other.outputs});
  }
  return entries;
}

/// Leaves out the runtimes that the files show cannot load the entry, and says why if the default is one.
void keep_able_runtimes(const Model& model, const Entry& entry, InspectResult& result) {
  std::erase_if(result.runtimes, [&](const std::string& name) {
    try {
      find_runtime(name).check_model(model, entry);
      return false;
    } catch (const Error& error) {
      if (name == default_runtime(model, entry.name).spec().name)
        result.notices.push_back({"default_runtime_unfit", error.what()});
      return true;
    }
  });
}

}  // namespace

void show_chosen_entry(InspectResult& result) {
  if (result.entries.empty()) return;
  result.inputs = result.entries[0].inputs;
  result.outputs = result.entries[0].outputs;
}

InspectResult inspect(const Subject& subject, const StudyContext& context) {
  const Model model = read_model(subject);
  if (subject.runtime.empty()) refuse_disguised_code(model, subject.model);
  InspectResult result{.format = model.format,
                       .runtimes = runtimes_by_preference(model, subject.entry),
                       .embedded_cases = model.cases.size(),
                       .notices = model.notices,
                       .path = subject.model};
  for (const ModelFile& file : model.files) result.files.push_back({file.role, file.path});

  const bool runtime_chosen = !subject.runtime.empty() || !subject.library.empty();
  for (const auto& [role, path] : subject.parts) {
    if (!runtime_chosen && (role == "model" || !model.has_file(role))) {
      fail(ErrorKind::usage, "--part {}: this {} model has no such part", role, model.format);
    }
  }
  const Entry* chosen = model.entry(subject.entry);
  if (chosen != nullptr) keep_able_runtimes(model, *chosen, result);
  if (chosen != nullptr && !runtime_chosen) {
    for (const Entry& entry : model.entries) {
      result.entries.insert(&entry == chosen ? result.entries.begin() : result.entries.end(),
                            {entry.name, entry.inputs, entry.outputs});
    }
  } else if (!runtime_chosen && is_native_code(model)) {
    result.notices.push_back(
        {"code_not_loaded", format("this model is native code, and only running it can list its inputs and outputs. "
                                   "If you trust it, add --runtime {}",
                                   result.runtimes[0])});
  } else if (runtime_chosen || find_library(find_runtime(result.runtimes.at(0)).spec())) {
    result.entries = ask_runtime(subject, context, result.notices);
    if (chosen != nullptr) result.entries[0].name = chosen->name;
  } else {
    result.notices.push_back({"runtime_missing", format("only its runtime can list this model's inputs and outputs. "
                                                        "Install it with: inferometer runtimes install {}",
                                                        result.runtimes[0])});
  }
  show_chosen_entry(result);
  return result;
}

extern const Command inspect_command{
    .name = "inspect",
    .operands = "MODEL",
    .summary = "What is in this file, and which runtimes can run it?",
    .groups = {OptionGroup::machine, OptionGroup::general},
    .fields = {&default_job().shared.subject.runtime, &default_job().shared.subject.library,
               &default_job().shared.subject.entry, &default_job().shared.subject.parts},
    .examples =
        "  inferometer inspect model.tflite\n"
        "  inferometer inspect model.onnx --runtime openvino --json -\n",
    .perform = [](const Job& job, const StudyContext& context) -> Result::Body {
      return inspect(job.subjects.at(0).subject, context);
    }};

}  // namespace inferometer
