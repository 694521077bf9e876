#pragma once

#include <memory>

#include "study/study.hpp"

namespace inferometer {

/// A candidate whose model and settings are valid. It starts workers, and gathers what they say of it.
class StagedSubject {
 public:
  StagedSubject(Candidate candidate, const StudyContext& context);

  const Candidate& candidate() const { return candidate_; }
  /// How many of the idlest CPUs it wants; 0 if the user chose them, or it runs on an accelerator.
  std::size_t cpus_wanted() const { return cpus_wanted_; }
  /// Without this call, it finds its own.
  void use_cpus(std::vector<int> cpus);

  /// A fresh process with the model loaded.
  std::unique_ptr<Worker> start(std::size_t padding = 0);
  /// The same, but with the --cache left untouched.
  std::unique_ptr<Worker> start_aside();
  /// Later workers drop these from the page cache, and the model's and the cache's files too.
  void start_cold(std::vector<fs::path> runtime_files) { cold_files_ = std::move(runtime_files); }
  /// These need a worker to have started.
  const Signature& signature() const { return signature_; }
  Cases open_cases(DataSettings settings) const;
  /// Moves the cases on to the first of their guessed sizes that the model runs, and leaves a fresh worker, which
  /// is started aside if `stays_aside`.
  void settle_sizes(Cases& cases, std::unique_ptr<Worker>& worker, bool stays_aside = false);
  /// Whether the cases are one stream, in order.
  bool streams() const { return candidate_.state.is_kept; }

  /// Asks a worker that has run the model, and adds its answer to the record and the notices.
  Status read_status(Worker& worker);
  /// For each output, the coarsest precision that led to it. This needs the status to have been read.
  std::vector<Precision> output_precisions() const;
  /// Which of these inputs has random values that decide how much work is done; empty if none has.
  std::string describe_steering(std::span<const FedInput> inputs) const;
  /// The same, or else which of them decides the sizes of tensors.
  std::string describe_steering_or_sizing(std::span<const FedInput> inputs) const;
  const SubjectRecord& record() const { return record_; }
  const std::vector<Notice>& notices() const { return notices_; }

 private:
  std::unique_ptr<Worker> start(Subject subject, std::size_t padding);
  void take_read_back(const Status& status);

  Candidate candidate_;
  const StudyContext* context_;
  Model model_;
  std::size_t cpus_wanted_ = 0;
  std::vector<int> cpus_;
  bool shares_cpus_ = false;  ///< Among its instances.
  std::optional<std::vector<fs::path>> cold_files_;
  Signature signature_;
  SubjectRecord record_;
  std::vector<Notice> notices_;
};

/// Makes these the cases that the worker holds.
void hold(Worker& worker, std::span<const std::vector<FedInput>> cases, const Deal& deal);

/// Puts the inputs of one of the cases in place, for a run that starts afresh or that `continues` a stream.
void feed(Worker& worker, const Cases& cases, const std::vector<FedInput>& inputs, bool continues = false);

Notice steering_notice(const std::string& steering);

/// The inputs as they were fed, in one case of `cases`.
std::vector<TensorRecord> describe_inputs(const Signature& signature, std::span<const FedInput> inputs,
                                          std::size_t cases = 1);

}  // namespace inferometer
