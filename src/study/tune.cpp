#include "study/tune.hpp"

#include "core/shape.hpp"
#include "data/batch.hpp"

namespace inferometer {
namespace {

/// Rewrites a "[NAME=]VALUE" that was given for the baseline's inputs, so that it fits the winner's.
std::string for_winner(const std::string& value, const CompareEntry& winner) {
  const std::vector<InputPair>& pairs = winner.agreement.input_mapping;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::string& name = pairs[i].baseline;
    if (value.starts_with(name + "=") && name != pairs[i].input) return format("{}{}", i, value.substr(name.size()));
  }
  return value;
}

/// The `run` command for the winner, on the same data.
std::string run_command_for(const SubjectSettings& winner, const CompareResult& result, const Job& job) {
  const CompareEntry& best = result.entries[*result.best];
  const Subject& subject = winner.subject;
  const bool is_function = best.subject.model.format == "python";
  const std::string model =
      as_named(is_function ? format("{}:{}", subject.model.string(), subject.entry) : subject.model.string(),
               job.arguments.aliases);
  std::vector<std::string> words{"inferometer", "run", shell_word(model.starts_with('-') ? "./" + model : model)};
  const auto add = [&](const void* field, const std::string& value) {
    if (!value.empty()) words.push_back(format("--{} {}", option_for(field).name, shell_word(value)));
  };
  const Job& usual = default_job();
  const Subject& usual_subject = usual.shared.subject;
  add(&usual_subject.runtime, subject.runtime.empty() ? best.subject.runtime.name : subject.runtime);
  add(&usual_subject.threads, std::to_string(best.subject.settings.threads.requested));
  if (winner.instances > 1) add(&usual.shared.instances, std::to_string(winner.instances));
  add(&usual_subject.library, subject.library);
  if (!is_function) add(&usual_subject.entry, subject.entry);
  add(&usual.shared.cpus, winner.cpus);
  add(&usual_subject.cache, subject.cache);
  if (subject.device != usual_subject.device) add(&usual_subject.device, subject.device);
  if (subject.precision != usual_subject.precision)
    add(&usual_subject.precision, std::string(to_string(subject.precision)));
  for (const auto& [role, path] : subject.parts) add(&usual_subject.parts, format("{}={}", role, path.string()));
  for (const auto& [name, value] : subject.options) add(&usual_subject.options, format("{}={}", name, value));

  // Another file may have another layout, and other names for its dimensions.
  const bool is_same_model = best.subject.model.files[0].digest == result.entries[0].subject.model.files[0].digest;
  if (is_same_model || (job.data.shapes.empty() && job.data.dims.empty() &&
                        winner.dims.size() == winner.dims.count(std::string(batch_dim)))) {
    for (const auto& [name, size] : winner.dims) add(&usual.data.dims, format("{}={}", name, size));
  } else {
    for (const TensorRecord& input : best.inputs)
      add(&usual.data.shapes, format("{}={}", input.info.name, shape_argument(input.info.shape)));
  }
  for (const Option& option : all_options()) {
    const void* field = option.field;
    if (option.group != OptionGroup::data && field != &usual.timing.timed && field != &usual.timing.pause) continue;
    if (!is_same_model && (field == &usual.data.shapes || field == &usual.data.dims || field == &usual.data.layout))
      continue;
    for (const std::string& value : job.arguments.all(option)) add(field, for_winner(value, best));
  }
  if (winner.prompt_tokens) add(&usual.shared.prompt_tokens, std::to_string(*winner.prompt_tokens));
  if (winner.new_tokens) add(&usual.shared.new_tokens, std::to_string(*winner.new_tokens));
  add(&usual.via, job.via);
  return join(words, " ");
}

Result::Body tune_and_advise(const Job& job, const StudyContext& context) {
  Tuning tuning = job.goal == "throughput" ? tune_throughput(job, context) : tune_latency(job, context);
  tuning.result.goal = job.goal;
  tuning.result.command = run_command_for(tuning.winner, tuning.result, job);
  return std::move(tuning.result);
}

void check_tune(const Job& job) {
  refuse_relative_budgets(job.budgets, "tune");
  if (job.goal == "throughput" || std::ranges::none_of(job.subjects, &SubjectSettings::has_own_instances)) return;
  refuse(option_for(&default_job().shared.instances), "further instances never shorten a run. Add --for throughput");
}

}  // namespace

extern const Command tune_command{
    .name = "tune",
    .operands = "MODEL...",
    .summary = "Which runtime and settings are fastest, or do the most, while the outputs still agree?",
    .groups = {OptionGroup::subject, OptionGroup::data, OptionGroup::checking, OptionGroup::comparing,
               OptionGroup::tuning, OptionGroup::machine, OptionGroup::general},
    .fields = {&default_job().timing.time, &default_job().timing.timed, &default_job().timing.pause,
               &default_job().shared.instances, &default_job().bound},
    .except = {&default_job().data.expect, &default_job().gate, &default_job().layers},
    .examples =
        "  inferometer tune model.onnx\n"
        "  inferometer tune model.onnx model.tflite --threads 1 --input photo.jpg --time 60s\n"
        "  inferometer tune bert.onnx --for throughput --vary batch=1,8,32 --bound p99=100ms\n",
    .check = check_tune,
    .perform = tune_and_advise};

}  // namespace inferometer
