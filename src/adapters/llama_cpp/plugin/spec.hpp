#pragma once

#include "runtime/runtime.hpp"

namespace inferometer::llama {

/// Shared by the plug-in and by the built-in part that loads it.
inline const RuntimeSpec& declaration() {
  static const RuntimeSpec spec{
      .name = "llama-cpp",
      .formats = {"gguf"},
      .devices = {{"cpu", true}, {"gpu", false}},
      .precisions = {Precision::f32},
      .options = {{"cache_type", {"f16", "f32", "bf16", "q8_0", "q4_0"}, "The type of the cached keys and values"},
                  {"flash_attention", {"auto", "on", "off"}, "Compute attention in one fused operator", true},
                  {.name = "micro_batch",
                   .values = {"512"},
                   .help = "The most tokens of a prompt that are computed at once",
                   .number = NumberRange{1, 65536}}},
      .library = "lib/libllama.so*",
      .opens_decoders = true};
  return spec;
}

}  // namespace inferometer::llama
