#include "compat/benchmark_model/figures.hpp"

#include <algorithm>

#include "compat/invocation.hpp"
#include "compat/lines.hpp"
#include "core/proto_writer.hpp"

namespace inferometer::compat::benchmark_model {
namespace {

std::int64_t cut(double value) { return static_cast<std::int64_t>(value); }

}  // namespace

Times::Times(std::span<const Sample> samples) {
  for (const Sample& sample : samples) add(Nanoseconds(sample.total_ns));
}

void Times::add(Nanoseconds time) {
  last_ = static_cast<double>(time.count()) / 1000;
  if (count() == 0) first_ = last_;
  all_.add(time.count());
}

std::string Times::summary(bool with_percentiles) const {
  if (count() == 0) return "count=0";
  // The original also shortens the line if all runs took the same whole microseconds, which would hide their mean.
  std::string text = format("count=1 curr={}", cut(last_));
  if (count() > 1) {
    text = format("count={} first={} curr={} min={} max={} avg={} std={}", count(), cut(first_), cut(last_),
                  cut(quantile(0)), cut(quantile(1)), six_digits(mean()), cut(stddev()));
  }
  if (!with_percentiles) return text;
  return format("{} p5={} median={} p95={}", text, cut(quantile(0.05)), cut(quantile(0.5)), cut(quantile(0.95)));
}

Figures::Figures(const SubjectRecord& subject, std::span<const TensorRecord> inputs, LoadRecord loading,
                 const Memory& memory)
    : load(std::move(loading)), peak_kib(static_cast<double>(memory.peak_bytes) / 1024) {
  for (const FileRecord& file : subject.model.files) model_mb += static_cast<double>(fs::file_size(file.path)) / 1e6;
  for (const TensorRecord& input : inputs) input_bytes += static_cast<double>(input.info.byte_size().value_or(0));
  for (const auto& [phase, bytes] : memory.phases_bytes) {
    const bool is_loading = phase == "mapped" || (phase != "library" && phase_ms(load, phase) > 0);
    if (is_loading) init_kib += static_cast<double>(bytes) / 1024;
  }
  init_kib = std::max(init_kib, 0.0);
}

void print_figures(const Figures& figures, const std::array<std::string, 2>& plans, bool with_peak) {
  const double init_ms = model_load_ms(figures.load);
  out("INFO: The input model file size (MB): {}", six_digits(figures.model_mb));
  out("INFO: Initialized session in {}ms.", six_digits(init_ms));
  out("INFO: {}\nINFO: {}\n", plans[0], figures.warmup.summary(true));
  out("INFO: {}\nINFO: {}\n", plans[1], figures.timed.summary(true));
  const auto average = [](const Times& times) { return times.count() == 0 ? "nan" : six_digits(times.mean()); };
  out("INFO: Inference timings in us: Init: {}, First inference: {}, Warmup (avg): {}, Inference (avg): {}",
      cut(init_ms * 1000), cut(figures.load.first_run_ms * 1000), average(figures.warmup), average(figures.timed));
  out("INFO: Note: these figures are of resident memory, in a process that holds only the runtime and the model.");
  out("INFO: Memory footprint delta from the start of the tool (MB): init={} overall={}",
      six_digits(figures.init_kib / 1024), six_digits(figures.peak_kib / 1024));
  if (with_peak) {
    out("INFO: Overall peak memory footprint (MB) via periodic monitoring: {}", six_digits(figures.peak_kib / 1024));
  }
}

std::string to_proto(const Figures& figures, bool with_peak) {
  const Times& timed = figures.timed;
  ProtoWriter latency;
  int field = 0;
  for (const double us : {timed.mean(), timed.quantile(0), timed.quantile(1), timed.stddev(), timed.quantile(0.5),
                          timed.quantile(0.05), timed.quantile(0.95), model_load_ms(figures.load) * 1000,
                          figures.load.first_run_ms * 1000, figures.warmup.mean()}) {
    latency.real(++field, us / 1000);
  }
  ProtoWriter memory;
  memory.integer(1, cut(figures.init_kib)).integer(2, cut(figures.peak_kib));
  if (with_peak) memory.real(3, figures.peak_kib / 1024);
  ProtoWriter others;
  others.real(1, figures.model_mb)
      .integer(2, static_cast<std::int64_t>(timed.count()))
      .integer(3, static_cast<std::int64_t>(figures.warmup.count()));
  if (timed.count() > 0) others.real(4, figures.input_bytes / (1 << 20) * 1e6 / timed.mean());
  return ProtoWriter().message(2, latency).message(3, memory).message(4, others).bytes();
}

}  // namespace inferometer::compat::benchmark_model
