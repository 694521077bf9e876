#include "compat/benchmark_model/files.hpp"

#include "compat/lines.hpp"
#include "core/dtype.hpp"
#include "core/elements.hpp"
#include "core/proto_writer.hpp"

namespace inferometer::compat::benchmark_model {
namespace {

std::string read_mode(std::string_view text) {
  if (text != "stdout" && text != "csv" && text != "proto") {
    fail(ErrorKind::usage, "expected stdout, csv or proto; found '{}'", text);
  }
  return std::string(text);
}

/// A tensorflow.Feature, which holds a list of strings, floats or whole numbers.
ProtoWriter to_feature(const Tensor& tensor) {
  ProtoWriter list;
  if (tensor.dtype() == DType::string) {
    for (const std::string& each : tensor.strings()) list.text(1, each);
    return ProtoWriter().message(1, list);
  }
  const DTypeTraits& type = traits(tensor.dtype());
  const bool is_whole = type.is_integer() || type.dtype == DType::boolean;
  ProtoWriter packed;
  if (is_whole && type.bits == 64) {
    for (const std::uint64_t value : tensor.values<std::uint64_t>()) packed.varint(value);
  } else {
    std::vector<double> values(value_count(tensor));
    read_elements(tensor, 0, values);
    for (const double value : values) is_whole ? packed.varint(static_cast<std::int64_t>(value)) : packed.fixed(value);
  }
  return ProtoWriter().message(is_whole ? 3 : 2, list.message(1, packed));
}

/// As TFLite holds them: their count, where each starts and the last ends, and their text.
void write_strings(std::span<const std::string> strings, OutputFile& file) {
  std::vector<std::uint32_t> head{static_cast<std::uint32_t>(strings.size()),
                                  static_cast<std::uint32_t>(4 * (strings.size() + 2))};
  for (const std::string& each : strings) head.push_back(head.back() + each.size());
  file.write(std::as_bytes(std::span(head)));
  file.write(join(strings, ""));
}

}  // namespace

Files::Files(const Flags& flags, Invocation& invocation)
    : flags_(flags), profile_mode_(flags.get("op_profiling_output_mode", read_mode)) {
  std::vector<std::string> taken = split(flags.text("input_layer_value_files"), ',');
  taken.push_back(flags.text("xnnpack_weight_cache_file_path"));
  const auto open = [&](std::optional<OutputFile>& file, std::string_view flag) {
    if (!flags.has(flag)) return;
    invocation.will_write(format("--{}", flag), flags.text(flag), taken);
    taken.push_back(flags.text(flag));
    file.emplace(flags.text(flag));
  };
  const auto has_effect = [&](bool condition, std::string_view flag, std::string_view when) {
    if (!condition && flags.has(flag)) invocation.note_idle(flag, when);
    return condition;
  };
  open(result_, "result_file_path");
  for (const auto& [file, flag] : {std::pair{&raw_outputs_, "output_filepath"}, {&example_, "output_proto_filepath"}}) {
    if (has_effect(!flags.is_on("dry_run"), flag, "with --dry_run")) open(*file, flag);
  }
  const bool profiling = flags.is_on("enable_op_profiling");
  for (const char* flag : {"op_profiling_output_mode", "op_profiling_output_file", "profiling_output_csv_file"}) {
    has_effect(profiling, flag, "without --enable_op_profiling=true");
  }
  if (!profiling) return;
  const bool old_form = flags.has("profiling_output_csv_file");
  has_effect(!old_form, "op_profiling_output_file", "beside --profiling_output_csv_file");
  if (old_form) profile_mode_ = "csv";
  open(profile_, old_form ? "profiling_output_csv_file" : "op_profiling_output_file");
  if (profile_mode_ == "proto" && !profile_) {
    fail(ErrorKind::usage, "--op_profiling_output_mode=proto is binary. Name a file with --op_profiling_output_file");
  }
}

void Files::save_outputs(std::span<const TensorInfo> infos, std::span<const Tensor> outputs) {
  ProtoWriter features;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& output = outputs[i];
    if (example_) features.message(1, ProtoWriter().text(1, infos[i].name).message(2, to_feature(output)));
    if (!raw_outputs_) continue;
    output.dtype() == DType::string ? write_strings(output.strings(), *raw_outputs_)
                                    : raw_outputs_->write(output.bytes());
  }
  if (raw_outputs_) raw_outputs_->commit();
  if (!example_) return;
  example_->write(ProtoWriter().message(1, features).bytes());
  example_->commit();
}

void Files::save_result(const Figures& figures) {
  if (!result_) return;
  out("INFO: Saving benchmark result to: {}", flags_.text("result_file_path"));
  result_->write(to_proto(figures, flags_.is_on("report_peak_memory_footprint")));
  result_->commit();
  out("INFO: Saved benchmark result to: {}", flags_.text("result_file_path"));
}

void Files::write_profile(const Nodes& loading, const std::optional<Nodes>& running) {
  const auto write_section = [&](std::string_view heading, const Nodes& nodes) {
    const std::string text = format("{}\n{}\n", heading, to_tables(nodes, profile_mode_ == "csv"));
    profile_ ? profile_->write(text) : out("INFO: {}", text);
  };
  if (profile_ && profile_mode_ == "proto") {
    profile_->write(to_proto(loading, running.value_or(Nodes())));
  } else {
    write_section("Profiling Info for Benchmark Initialization:", loading);
    if (running) write_section("Operator-wise Profiling Info for Regular Benchmark Runs:", *running);
  }
  if (profile_) profile_->commit();
}

}  // namespace inferometer::compat::benchmark_model
