#pragma once

#include <memory>

#include "study/study.hpp"

namespace inferometer {

/// What a language model is asked for.
struct GenerationPlan {
  std::shared_ptr<const std::vector<Prompt>> prompts;  ///< Those of --prompt.
  std::int64_t random_tokens = 0;                      ///< The length of the prompt, if no option gives one.
  std::int64_t shortest_prompt = 0;
  GenerationSize size;
  std::vector<Notice> notices;
};

/// A subject whose model has been read and whose settings its runtime accepts. It starts targets for the subject,
/// and gathers the settings and notices that they report.
class ResolvedSubject {
 public:
  ResolvedSubject(SubjectSettings settings, const StudyContext& context);

  const SubjectSettings& settings() const { return settings_; }
  /// How many of the idlest CPUs it wants; 0 if the user chose them, or it runs on an accelerator.
  std::size_t cpus_wanted() const { return cpus_wanted_; }
  /// Without this call, the first `start` chooses the idlest CPUs.
  void use_cpus(std::vector<int> cpus);

  /// Starts a fresh target with the model loaded.
  std::unique_ptr<Target> start(std::size_t padding = 0);
  /// Like `start`, but the target neither reads nor fills the --cache.
  std::unique_ptr<Target> start_aside();
  /// Like `start`, for a target that keeps no freed memory. It must not be timed.
  std::unique_ptr<Target> start_lean() { return start(settings_.subject, 0, true); }
  /// Like `start_aside`, for a target that shows its layers. Its signature is still that of the plain model.
  std::unique_ptr<Target> start_for_layers(LayerRequest request);
  /// Later targets drop these files from the page cache, and the model's and the cache's files too.
  void start_cold(std::vector<fs::path> runtime_files) { cold_files_ = std::move(runtime_files); }
  /// These functions need a target to have started.
  const Signature& signature() const { return signature_; }
  Cases open_cases(DataSettings data) const { return open_cases(std::move(data), plan_); }
  Cases open_cases(DataSettings data, const GenerationPlan& plan) const;
  bool can_read(const DataSettings& data) const;
  /// If the cases had to guess sizes, tries each guess until the model runs one, and then replaces `target` with a
  /// fresh one. With `stays_aside`, that one is started by `start_aside`.
  void settle_sizes(Cases& cases, std::unique_ptr<Target>& target, bool stays_aside = false);
  /// These four serve `describe_by_trial`. Later targets get the description that `describe` is given.
  void reload_for_trial(Target& target, const Description& description);
  void describe(Description description);
  void note_hidden_state();
  void note_timing_obstacle(std::string reason) { timing_obstacle_ = std::move(reason); }
  /// Throws if the trial showed that times would be wrong. The outputs can still be checked.
  void require_true_times() const;
  /// Whether each run is a language model's request. Such a subject needs a plan before its cases are opened.
  bool generates() const { return model_.language && !(model_.language->has_one_call && settings_.prefers_one_call); }
  /// Later targets follow the plan too. `started` is a target that is there already, or null.
  void follow(GenerationPlan plan, Target* started);
  const GenerationPlan& generation_plan() const { return plan_; }
  /// Whether the cases are one stream, in order.
  bool streams() const { return settings_.keeps_state(); }

  /// Asks a target that has run the model, and adds its answer to the record and the notices.
  Status read_status(Target& target);
  /// For each output, the coarsest precision that led to it. This needs the status to have been read.
  std::vector<Precision> output_precisions() const;
  /// Names an input whose random values decide how much work the model does. The text is empty if there is none.
  std::string describe_steering(std::span<const FedInput> inputs) const;
  /// Like `describe_steering`, but also names an input whose random values decide the sizes of tensors.
  std::string describe_steering_or_sizing(std::span<const FedInput> inputs) const;
  const Model& model() const { return model_; }
  const ReadBack& read_back() const { return read_back_; }
  const SubjectRecord& record() const { return record_; }
  const std::vector<Notice>& notices() const { return notices_; }

 private:
  std::unique_ptr<Target> start(Subject subject, std::size_t padding, bool is_lean = false);
  void take_read_back(const Status& status);

  SubjectSettings settings_;
  const StudyContext* context_;
  WorkerSettings worker_;
  Model model_;
  std::size_t cpus_wanted_ = 0;
  std::vector<int> cpus_;
  bool shares_cpus_ = false;  ///< Whether all instances run on the same CPUs.
  std::optional<std::vector<fs::path>> cold_files_;
  std::optional<Description> description_;
  std::string timing_obstacle_;
  bool has_hidden_state_ = false;  ///< Its outputs change from run to run, and nothing can reset it.
  GenerationPlan plan_;
  ReadBack read_back_;
  Signature signature_;
  SubjectRecord record_;
  std::vector<Notice> notices_;
};

/// Makes these the cases that the target holds.
void hold(Target& target, std::span<const std::vector<FedInput>> cases, const HoldOptions& options);

/// Puts the inputs of one of the cases in place, for a run that starts afresh or that `continues` a stream.
void feed(Target& target, const Cases& cases, const std::vector<FedInput>& inputs, bool continues = false);

Notice steering_notice(const std::string& steering);

/// The inputs as they were fed, in one case of `cases`.
std::vector<TensorRecord> describe_inputs(const Signature& signature, std::span<const FedInput> inputs,
                                          std::size_t cases = 1);

}  // namespace inferometer
