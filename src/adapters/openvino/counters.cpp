#include "adapters/openvino/counters.hpp"

#include <algorithm>

namespace inferometer::ov {
namespace {

/// A Subgraph is one kernel that was generated for several operators.
bool holds_others(std::string_view type) {
  return type == "Subgraph" || type == "Loop" || type == "TensorIterator" || type == "If";
}

}  // namespace

ProfiledRun Counters::read(const Api& api, const InferRequest& request, std::int64_t runs) {
  CounterList list{};
  api.check(api.counters(&request, &list), "give its profile");
  const Owned<CounterList> owner(&list, api.counters_free);
  runs_ += runs;
  totals_us_.resize(list.count);
  ProfiledRun run;
  for (std::size_t i = 0; i < list.count; ++i) {
    const Counter& counter = list.counters[i];
    std::int64_t& total = totals_us_[i];
    // Fused nodes, and those that take under a microsecond, are said not to have run.
    if (counter.status != Counter::executed && total == 0) continue;
    // A mean is rounded down, so the total that it implies can fall. Later runs then make up for that.
    const std::int64_t time = are_means_ ? std::max<std::int64_t>(counter.real_us * runs_ - total, 0) : counter.real_us;
    total += time;
    run.operators.push_back(
        {counter.name, counter.type, std::chrono::microseconds(time), std::nullopt, holds_others(counter.type)});
  }
  return run;
}

}  // namespace inferometer::ov
