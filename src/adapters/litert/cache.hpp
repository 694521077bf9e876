#pragma once

#include <optional>
#include <string>

#include "core/output_file.hpp"
#include "runtime/runtime.hpp"
#include "runtime/sealed_cache.hpp"

namespace inferometer::litert {

/// XNNPACK's packed weights, or the GPU's programs. LiteRT trusts such a file to belong to the model, so we name it
/// after all that its content depends on. Nor does it check the content, so we seal it.
class Cache {
 public:
  /// `gpu` names the GPUs and their drivers; it is empty for the CPU.
  Cache(const Request& request, std::string_view gpu, LoadLog& log);

  /// The lines for the options of the CPU, or of the GPU.
  const std::string& settings() const { return settings_; }
  /// Whether LiteRT has used an earlier file as it was.
  bool hit() const;
  /// Keeps a newly built file.
  void save();

 private:
  std::string key_;
  fs::path target_;
  SealedCache sealed_;
  std::optional<fs::file_time_type> earlier_time_;
  Descriptor given_;
  std::optional<OutputFile> built_;  ///< XNNPACK writes in place, and other processes must not see half a file.
  std::string settings_;
};

}  // namespace inferometer::litert
