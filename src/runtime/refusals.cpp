#include "runtime/refusals.hpp"

#include "core/errors.hpp"

namespace inferometer {

void require_main_entry(const Request& request) {
  if (request.entry.empty() || request.entry == "main") return;
  fail(ErrorKind::usage, "the model has no entry '{}'. Its entries are: main", request.entry);
}

void require_one_thread(const Request& request) {
  if (request.threads == 1) return;
  fail(ErrorKind::usage, "--threads is for operators on the CPU, and with --device {} there are none. Leave it out",
       request.device.kind);
}

void refuse_idle_device(const Request& request, std::string_view runtime) {
  fail(ErrorKind::unavailable,
       "{} runs none of the model's operators on {}, so its times would be the CPU's. Use --device cpu", runtime,
       to_string(request.device));
}

}  // namespace inferometer
