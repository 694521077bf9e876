#include "adapters/tvm_relax/instrument.hpp"

#include "core/errors.hpp"
#include "models/tvm_kernels.hpp"
#include "runtime/nested_calls.hpp"

namespace inferometer::tvm_relax {
namespace {

/// The VM's other built-in functions allocate, check shapes and build tuples.
bool is_operator(std::string_view name) {
  constexpr std::string_view built_in = "vm.builtin.";
  if (!name.starts_with(built_in)) return true;
  name.remove_prefix(built_in.size());
  return name == "call_tir_dyn" || name.starts_with("attention_");
}

}  // namespace

Instrument::Instrument(const Api& api, const Value& vm, std::function<void()> wait) : wait_(std::move(wait)) {
  api.call(api.method(vm, "set_instrument"), {*api.make_function(this, observe)});
}

// The arguments are the function, its name, whether it has yet to run, its result, and its own arguments.
int Instrument::observe(void* self, const Any* arguments, std::int32_t /*count*/, Any* /*result*/) noexcept {
  auto& instrument = *static_cast<Instrument*>(self);
  try {
    if (arguments[1].type != text_index) fail(ErrorKind::unavailable, "this TVM does not name its calls as 0.27 does");
    if (!instrument.failure_)
      instrument.note(static_cast<const char*>(arguments[1].pointer), arguments[2].integer != 0);
  } catch (...) {
    instrument.failure_ = std::current_exception();
  }
  return 0;
}

void Instrument::note(const char* name, bool is_before) {
  if (!is_operator(name)) return;
  wait_();
  if (is_before) {
    unfinished_.push_back(calls_.size());
    calls_.push_back({name});
    calls_.back().start = Clock::now();
  } else {
    calls_[unfinished_.back()].end = Clock::now();
    unfinished_.pop_back();
  }
}

void Instrument::begin_run() {
  calls_.clear();
  unfinished_.clear();
  run_start_ = Clock::now();
}

void Instrument::end_run() {
  if (failure_) std::rethrow_exception(failure_);
  std::vector<OperatorTime> times;
  times.reserve(calls_.size());
  for (const Call& call : calls_) {
    times.push_back({call.name, tvm_kernel_type(call.name), call.end - call.start, call.start - run_start_});
  }
  runs_.push_back({without_nesting(std::move(times))});
}

}  // namespace inferometer::tvm_relax
