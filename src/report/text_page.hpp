#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/results.hpp"

namespace inferometer {

struct CapacityResult;
struct ProfileResult;
struct SuiteResult;

using Table = std::vector<std::vector<std::string>>;

/// Text for a terminal. Control characters in what it is given stay text.
class TextPage {
 public:
  explicit TextPage(bool bold) : bold_(bold) {}

  void line(std::string_view text = {});
  void heading(std::string_view text);
  /// An indented line with a label in a column of its own.
  void row(std::string_view label, std::string_view text, bool strong = false);
  /// Indented, and its further lines more so.
  void remark(std::string_view text);
  /// Indented, with columns as wide as their cells.
  void table(const Table& rows);

  const std::string& text() const { return text_; }

 private:
  std::string emphasised(std::string_view text) const;

  bool bold_;
  std::string text_;
};

/// "face.onnx on onnxruntime 1.32.0, cpu, 1 thread, f32", and a row for each input.
void add_subject(TextPage& page, const SubjectRecord& subject, const std::vector<TensorRecord>& inputs);
/// A row for each, or for many that are alike.
void add_tensors(TextPage& page, std::string_view role, std::span<const TensorRecord> tensors);
/// "input f32[1,3]", with any quantisation.
std::string describe_fully(const TensorInfo& tensor);
/// "596 of 600 (99.3%)"
std::string describe_score(const Score& score);

void add_result(TextPage& page, const InspectResult& result);
void add_result(TextPage& page, const RuntimesResult& result);
void add_result(TextPage& page, const RunResult& result);
void add_result(TextPage& page, const CheckResult& result);
void add_result(TextPage& page, const ProfileResult& result);
void add_result(TextPage& page, const CapacityResult& result);
void add_result(TextPage& page, const SuiteResult& result);

}  // namespace inferometer
