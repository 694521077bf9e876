#pragma once

#include "job/job_files.hpp"
#include "views/presentation.hpp"
#include "views/samples_csv.hpp"

namespace inferometer {

/// Where a command's result goes: the terminal, and the files that were asked for.
class Outputs {
 public:
  /// Call this before any work, so that a bad path costs no measurement. It takes the arguments rather than a job,
  /// because even a refusal of the other arguments is written.
  void open(const Arguments& arguments);
  /// Refuses any overlap among the job's files and the views. Only stdout is then written to.
  void guard(const Arguments& arguments, const JobFiles& job);
  SamplesCsv* samples() { return samples_ ? &*samples_ : nullptr; }
  bool has_views() const { return !views_.empty(); }
  /// Reads the results that `report` names. The views are then of them.
  ReportResult present_saved(const Job& report);
  /// Writes the files, and then the text and the notices.
  void write(const Result& result);
  /// Writes only the files.
  void write_files(const Result& result);

 private:
  void commit(const Option& option, const Result& result);
  const Presentation& presentation(const Result& result);

  std::map<const Option*, OutputFile> views_;
  std::optional<Presentation> presented_;  ///< It is made once, for all views that need it.
  std::string exported_;                   ///< It takes the place of the text.
  std::optional<SamplesCsv> samples_;
  const Option* stdout_user_ = nullptr;  ///< The option that writes there in place of the text, if any.
  bool quiet_ = false;
  bool is_remote_ = false;
};

/// A refused command may have taken an operand for its output, so it replaces nothing but an earlier result.
bool may_hold_failure(const OutputFile& file, const Failure& failure);

void write_json(const Result& result, OutputFile& file);

}  // namespace inferometer
