#pragma once

#include "report/article.hpp"
#include "report/like_tensors.hpp"
#include "report/node.hpp"

// Words and cells for the JSON records that several results share.

namespace inferometer {

std::optional<Interval> find_interval(const Node& record, std::string_view key);
/// A subject's setting as it was read back, or else as it was asked for.
const Node& setting_in_force(const Node& subject, std::string_view name);
std::vector<Notice> notices_of(const Node& result);

/// "face.onnx on onnxruntime"
std::string name_subject(const Node& subject);
/// "onnxruntime 1.32.0, cpu, 1 thread, f32"
std::string describe_settings(const Node& subject);
/// "f32[1,batch,?]"
std::string describe_type(const Node& tensor);
/// "x", and "f32[1,3], random in -1..1"
TensorLine line_of(const Node& tensor);
/// "compute only" or "end to end"
std::string_view describe_timed(const Node& latency);
/// "p99 within 50.0 ms"
std::string describe_bound(const Node& bound);
/// "2026-03-01 09:30:00 UTC"
std::string describe_time(std::string_view started);
/// "Measured on ... at ...", with another first word if nothing was.
std::string describe_provenance(const Node& result, std::string_view verb);

// A value that is unknown gives an empty cell.
Cell count_cell(std::uint64_t count);
Cell time_cell(std::optional<double> ms);
Cell bytes_cell(std::optional<double> bytes);
Cell rate_cell(std::optional<double> per_s);
Cell share_cell(std::optional<double> fraction);
Cell number_cell(std::optional<double> value, int digits = 3);
Cell score_cell(const Node& score);
Cell outcome_cell(bool succeeded, std::string_view yes, std::string_view no);

/// The settings and the inputs, as remarks.
void add_setup(Article& article, const Node& subject, std::span<const Node> inputs);
/// A remark for each, or for many that are alike.
void add_tensors(Article& article, std::string_view role, std::span<const Node> tensors);
/// For a subject's `state`.
std::string_view describe_state(std::string_view state);
/// The model's files and every setting, for the page.
Grid subject_grid(const Node& subject);

/// Of a latency's median; empty if it has none.
std::string describe_interval(const Node& latency);

}  // namespace inferometer
