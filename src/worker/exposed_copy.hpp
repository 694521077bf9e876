#pragma once

#include "models/layers/rewriter.hpp"
#include "runtime/runtime.hpp"

namespace inferometer {

/// Serves a LayerRequest on any runtime, through a copy of the model that has more outputs.
class ExposedCopy final : public LayerTap {
 public:
  /// Makes the request one for the copy. Its model must be one that `can_rewrite`.
  explicit ExposedCopy(Request& request);

  /// The session has loaded the copy, and outlives its use here. It has had inputs of `elements` in all.
  void attach(RuntimeSession& session, std::size_t elements);
  /// Whether the user's own model lacks the output.
  bool has_added(const std::string& output) const { return added_.contains(output); }

  std::vector<Layer> list_layers() override;
  std::optional<Tensor> read_layer(const std::string& name) override;

 private:
  std::vector<Layer> layers_;
  std::map<std::string, std::string> outputs_;  ///< By layer: its values, or in a listing its shape.
  std::set<std::string> added_;
  std::size_t declared_elements_ = 0;  ///< Of all inputs, with 1 for each open size.
  double growth_ = 1;
  RuntimeSession* session_ = nullptr;
  std::map<std::string, std::size_t> positions_;
};

}  // namespace inferometer
