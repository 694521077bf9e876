#pragma once

#include "runtime/runtime.hpp"

// Requests that several adapters must refuse, since they would otherwise be ignored.

namespace inferometer {

/// For a format with one graph, even where the file could not be described.
void require_main_entry(const Request& request);

/// For a device that leaves no operator on the CPU.
void require_one_thread(const Request& request);

/// For a model of which no operator runs on the device, so that its times would be the CPU's.
[[noreturn]] void refuse_idle_device(const Request& request, std::string_view runtime);

}  // namespace inferometer
