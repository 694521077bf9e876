#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/litert/api.hpp"
#include "adapters/litert/cache.hpp"
#include "adapters/litert/output_copies.hpp"
#include "adapters/litert/source.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::litert {

/// A model compiled with the request's settings, each of which has taken effect or been refused.
class CompiledModel {
 public:
  CompiledModel(const Api& api, const Request& request, const Source& source, LoadLog& log);

  Handle environment() const { return environment_.get(); }
  Handle get() const { return compiled_.get(); }

  /// The signatures that put the variables back to their first values; none if the model cannot be given any.
  const std::vector<std::size_t>& reset_signatures() const { return reset_signatures_; }

  /// Starts again from the file's own shapes.
  void compile();
  /// What LiteRT has reported since the last call, or else the status.
  std::string take_errors(Status status) const;
  /// A resize makes the GPU choose its operators again. LiteRT runs any that it leaves on the CPU, and does not count
  /// them anew.
  void note_resize();
  void save_cache();
  ReadBack read_back() const;

 private:
  struct Placement {
    int total = 0;
    int on_xnnpack = 0;
    int on_gpu = 0;
  };

  void read(const Source& source);
  Status try_to_compile();
  Owned make_options(bool keep_errors) const;
  std::string cpu_settings() const;
  std::string gpu_settings() const;
  std::optional<Placement> placement() const;
  void check_placement() const;
  [[noreturn]] void fail_to_compile(Status status) const;

  const Api& api_;
  const Request& request_;
  LoadLog& log_;
  int accelerators_;
  std::vector<Accelerator> gpus_;
  bool has_stale_counts_ = false;
  std::vector<std::string> only_signatures_;  ///< Empty to compile them all.
  std::vector<std::size_t> reset_signatures_;
  std::optional<Cache> cache_;
  std::optional<ModelWithCopies> with_copies_;
  std::optional<Tensor> with_resets_;
  Owned environment_;
  Owned model_;
  Owned compiled_;
};

}  // namespace inferometer::litert
