#pragma once

#include <span>
#include <vector>

#include "core/files.hpp"
#include "inferometer/records/accelerator.hpp"
#include "runtime/load_log.hpp"

// LiteRT's wheel reaches the GPU through WebGPU on Vulkan, and does not say which device it found.

namespace inferometer::litert {

/// Whether the accelerator lies beside `library`, and Vulkan has a device.
bool has_gpu(const fs::path& library);
/// Each of Vulkan's devices, with a notice if they are only emulators. Throws `unavailable` if there is none.
std::vector<Accelerator> require_gpus(const fs::path& library, LoadLog& log);
/// The device that LiteRT uses. It is unknown, and so empty, unless they are all alike.
Accelerator chosen_gpu(std::span<const Accelerator> gpus);

}  // namespace inferometer::litert
