#include "study/run_schedule.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "stats/intervals.hpp"
#include "study/budgets.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds usual_slice = 300ms;
/// A slow model's slice stretches this far to hold a few runs, unless --time caps it.
constexpr Nanoseconds longest_slice = 1s;
constexpr std::uint64_t usual_min_runs = 5;
/// No further process starts if it would end after this, loading included.
constexpr Nanoseconds patience = 10s;
/// A second process is what makes an interval possible, so it is worth a longer wait. So is a language model.
constexpr Nanoseconds patience_for_second = 60s;
/// A queue needs far more runs than a median does.
constexpr Nanoseconds usual_arrival_time = 10s;
constexpr double usual_least_arrivals = 50;
/// With fewer cases than this for each process, its median would tell more of its cases than of itself.
constexpr std::size_t least_part = 10;
/// A budget that has its runs, and is still undecided, gets further processes up to this time and this number.
constexpr Nanoseconds patience_for_budgets = 20s;
constexpr std::size_t most_processes_for_budgets = 40;

}  // namespace

RunSchedule::RunSchedule(const TimingSettings& timing, std::size_t cases, bool is_stream, std::uint64_t arrivals_needed)
    : timing_(timing),
      cases_(cases),
      is_stream_(is_stream),
      arrivals_needed_(arrivals_needed),
      budgets_patience_(patience_for_budgets),
      parts_(!is_stream && cases >= least_part * planned_processes() ? planned_processes() : 1) {
  if (!timing.rate || timing.runs) return;
  const auto slices = static_cast<double>(planned_processes());
  if (*timing.rate * to_ms(arrival_time()) / 1000 < slices) {
    fail(ErrorKind::usage, "at --rate {}, {} brings less than a request for each process. Give a --time of at least {}",
         *timing.rate, format_ms(to_ms(arrival_time())), format_ms(slices / *timing.rate * 1000));
  }
}

std::size_t RunSchedule::planned_processes() const {
  return timing_.processes.value_or(timing_.runs || timing_.timed_block ? 1 : usual_processes);
}

Nanoseconds RunSchedule::arrival_time() const {
  const auto time_for = [&](double arrivals) {
    return Nanoseconds(std::llround(std::min(arrivals / timing_.rate.value_or(1), 1e9) * 1e9));
  };
  // A tenth more than the budgets need makes up for chance.
  const Nanoseconds for_budgets = time_for(1.1 * static_cast<double>(arrivals_needed_));
  return timing_.time.value_or(std::max(
      {usual_arrival_time, time_for(usual_least_arrivals), for_budgets > longest_budget_time ? 0ns : for_budgets}));
}

Nanoseconds RunSchedule::arrival_slice() const {
  return arrival_time() / static_cast<std::int64_t>(planned_processes());
}

std::optional<BlockRequest> RunSchedule::warmup() const {
  if (has_long_requests_ && !timing_.warmup) return std::nullopt;
  auto request = timing_.warmup_block ? timing_.warmup_block : warmup_request(timing_.warmup, timing_.timed);
  if (request) request->continues = is_stream_ && cases_ == 1;
  return request;
}

std::optional<BlockRequest> RunSchedule::warmup_on_cases() const {
  if (timing_.warmup || cases_ == 1 || has_long_requests_) return std::nullopt;
  return BlockRequest{.max_time = std::min(usual_slice, timing_.time.value_or(patience) / 20), .timed = timing_.timed};
}

BlockRequest RunSchedule::timed_runs() const {
  if (timing_.timed_block) return *timing_.timed_block;
  BlockRequest request{.timed = timing_.timed, .pause = timing_.pause, .continues = is_stream_};
  if (timing_.runs) {
    request.min_runs = *timing_.runs;
    return request;
  }
  if (!timing_.time) {
    request.min_runs = has_long_requests_ ? 1 : usual_min_runs;
    request.min_time = std::max(usual_slice, budgets_slice_);
    request.max_time = std::max(longest_slice, 2 * budgets_slice_);
    return request;
  }
  // Identical processes differ, so a long --time buys more processes before it buys longer ones.
  Nanoseconds slice = *timing_.time / static_cast<std::int64_t>(planned_processes());
  if (!timing_.processes) slice = std::min(slice, std::max(usual_slice, *timing_.time / 40));
  request.min_time = request.max_time = slice;
  return request;
}

std::optional<RunSchedule::Portion> RunSchedule::next_portion(const Progress& so_far) {
  if (timing_.runs) return so_far.runs == 0 ? std::optional(Portion{*timing_.runs * cases_}) : std::nullopt;
  const std::uint64_t rest_of_pass = cases_ - so_far.position % cases_;
  if (so_far.runs == 0) {
    const bool takes_a_part = parts_ > 1 && is_spread_.value_or(true);
    return Portion{takes_a_part ? (so_far.process + 1) * cases_ / parts_ - so_far.position : rest_of_pass,
                   first_pass_limit(so_far)};
  }
  if (parts_ > 1 && !is_spread_.has_value()) {
    const Nanoseconds room = timing_.time ? *timing_.time / static_cast<std::int64_t>(parts_) : longest_slice;
    is_spread_ = to_ms(so_far.elapsed) / static_cast<double>(so_far.runs) * static_cast<double>(cases_) > to_ms(room);
    if (!is_spread()) return Portion{rest_of_pass};
  }
  const std::uint64_t passes = is_spread() || rest_of_pass != cases_ ? 0 : further_passes(so_far);
  return passes == 0 ? std::nullopt : std::optional(Portion{passes * cases_});
}

/// Only the first pass is cut short by --time. No later one starts unless it fits.
Nanoseconds RunSchedule::first_pass_limit(const Progress& so_far) const {
  if (!timing_.time || so_far.position >= cases_) return Nanoseconds::max();
  return *timing_.time / static_cast<std::int64_t>(timing_.processes.value_or(parts_));
}

std::uint64_t RunSchedule::further_passes(const Progress& so_far) const {
  const BlockRequest slice = timed_runs();
  const double pass_ms = to_ms(so_far.elapsed) / static_cast<double>(so_far.runs) * static_cast<double>(cases_);
  const double wanted = std::ceil(to_ms(slice.min_time - so_far.elapsed) / pass_ms);
  const double fitting = std::floor(to_ms(slice.max_time - so_far.elapsed) / pass_ms);
  return static_cast<std::uint64_t>(
      std::max(std::min(std::max(wanted, so_far.runs < slice.min_runs ? 1.0 : 0.0), fitting), 0.0));
}

bool RunSchedule::wants_process(const LatencyRecorder& so_far, Nanoseconds elapsed, Nanoseconds timed) const {
  const std::size_t done = so_far.process_medians_ms().size();
  if (timing_.is_exact() || timing_.rate) return done < planned_processes();
  const std::size_t step = is_spread() ? parts_ : 1;
  if (done % step != 0) return true;  // the rest of the pass

  const auto with_more = [&](Nanoseconds spent) {
    return spent + spent / static_cast<std::int64_t>(done) * static_cast<std::int64_t>(step);
  };
  const Nanoseconds allowed =
      std::max(done == 1 || has_long_requests_ ? patience_for_second : patience, 3 * timing_.time.value_or(0s));
  if (with_more(elapsed) > allowed) return false;
  if (!timing_.time) return done < usual_processes;
  // Five processes agree by luck too often: stopping there makes the 95% interval hold in as few as 92% of commands.
  if (done > usual_processes && is_planned_look(done) && has_converged(so_far.process_medians_ms())) return false;
  // Each slice ends a part of a run late, which must not cost the last process.
  return with_more(timed) <= *timing_.time + *timing_.time / 10;
}

bool RunSchedule::extend_for_budgets(const LatencyRecorder& so_far, std::uint64_t runs_needed, bool are_settled,
                                     Nanoseconds elapsed, Nanoseconds timed) {
  const std::size_t done = so_far.process_medians_ms().size();
  if (timing_.is_exact() || timing_.rate || (are_settled && is_planned_look(done))) return false;
  if (timing_.time) return timed + timed / static_cast<std::int64_t>(done) <= *timing_.time + *timing_.time / 10;
  // The first five show a budget that is far off, which then costs no more time.
  if (done < usual_processes) return elapsed < longest_budget_time;
  if (so_far.runs() >= runs_needed) return done < most_processes_for_budgets && elapsed < budgets_patience_;

  const double all_ms = to_ms(timed) / static_cast<double>(so_far.runs()) * static_cast<double>(runs_needed);
  if (all_ms > to_ms(longest_budget_time)) return false;
  // The runs that are lacking are shared among the processes before the next look.
  std::int64_t left = 1;
  while (!is_planned_look(done + left)) ++left;
  const Nanoseconds all = from_ms(all_ms * 1.02);
  budgets_slice_ = std::max(budgets_slice_, (all - timed) / left);
  budgets_patience_ = std::max(budgets_patience_, 3 * all);
  return true;
}

bool RunSchedule::is_cut_short(std::size_t processes) const {
  return !timing_.is_exact() && processes < usual_processes;
}

}  // namespace inferometer
