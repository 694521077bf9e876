#pragma once

#include <span>

#include "views/view.hpp"

// These functions word the records that several results share.

namespace inferometer {

/// "face.onnx on onnxruntime"
std::string name_subject(const SubjectRecord& subject);
/// What follows the name of a runtime whose build lacks vector instructions. It is empty for any other.
std::string describe_lack(const SubjectRecord& subject);
std::string describe_accelerator(const Accelerator& accelerator);
/// It names the CPU too, unless the runtime has shown that no operator ran there.
std::string describe_device(const SubjectRecord& subject);
/// "compute only" or "end to end"
std::string_view describe_timed(Timed timed);
/// "p99 within 50.0 ms"
std::string describe_bound(const LatencyBound& bound);
/// "2026-03-01 09:30:00 UTC"
std::string describe_time(std::string_view started);
/// "596 of 600 (99.3%)"
std::string describe_score(const Score& score);
/// "commit=1a2b3c" for each.
std::vector<std::string> describe_tags(const Named<std::string>& tags);
std::string format_in(Unit unit, double value);
std::string first_line(const std::string& text);
const std::string& cpu_name(const Host& host);

/// "x f32[1,3], random in -1..1" for each tensor. Many that differ only by a number in their names, as the layers of a
/// cache do, share one line.
std::vector<std::string> describe_tensors(std::span<const TensorRecord> tensors);

// A value that is unknown gives an empty cell.
Cell count_cell(std::uint64_t count);
Cell time_cell(std::optional<double> ms);
Cell bytes_cell(std::optional<double> bytes);
/// It also has the peak that was needed, if a budget had that measured and it is clearly less.
Cell peak_cell(const Memory& memory);
Cell rate_cell(double per_s);
Cell share_cell(double fraction);
Cell number_cell(std::optional<double> value, int digits = 3);
Cell outcome_cell(bool succeeded, std::string_view yes, std::string_view no);
/// A rough percentile starts with "~".
Cell percentile_cell(const Latency& latency, const std::string& percent);
/// "751 µs  (727 to 776)"
Cell median_cell(const Latency& latency);
bool is_rough(const Latency& latency, const std::string& percent);

/// Adds a heading with the subject's settings, a line for each input, and for the page a table of files and settings.
void add_subject(View& view, const SubjectRecord& subject, std::span<const TensorRecord> inputs);

/// Adds the distribution and the time series, as far as the record has them.
void add_latency_charts(View& view, const Latency& latency);

}  // namespace inferometer
