#pragma once

#include <memory>

#include "models/layers/layer.hpp"
#include "models/model.hpp"

namespace inferometer {

/// A copy of a model in which some layers are outputs.
struct ExposedModel {
  Model model;
  std::string entry;
  std::vector<std::string> outputs;  ///< For each layer that was asked for, the output that holds it.
  std::set<std::string> added;       ///< Those of them that the model itself lacks.
};

/// Lists the layers of one entry of a model's file, and writes copies that expose them. It only reads the user's files.
class LayerRewriter {
 public:
  virtual ~LayerRewriter() = default;

  virtual const std::vector<Layer>& layers() const = 0;
  /// `folder` is the copy's own. It may hold an earlier copy of this model, whose weights are used again.
  virtual ExposedModel expose(std::span<const std::size_t> wanted, const fs::path& folder) const = 0;
  /// Asks later copies to keep these layers out of fused kernels too, if the format allows that at no cost in memory.
  virtual void keep_unfused(std::vector<std::size_t> /*layers*/) {}
  /// For a format that does not give the layers' sizes: a copy whose `outputs` hold the shape of every layer.
  virtual std::optional<ExposedModel> expose_shapes(const fs::path& /*folder*/) const { return std::nullopt; }
};

bool can_rewrite(const Model& model);
/// The model must be one that `can_rewrite`, and outlive the rewriter.
std::unique_ptr<LayerRewriter> open_rewriter(const Model& model, std::string_view entry);

// The rest is for the formats' own rewriters.

std::unique_ptr<LayerRewriter> open_onnx_rewriter(const Model& model, const Entry& entry);
std::unique_ptr<LayerRewriter> open_tflite_rewriter(const Model& model, const Entry& entry);
std::unique_ptr<LayerRewriter> open_ir_rewriter(const Model& model, const Entry& entry);
std::unique_ptr<LayerRewriter> open_tvm_graph_rewriter(const Model& model, const Entry& entry);

/// Writes the pieces, one after another, as a file of the copy.
fs::path write_copy(const fs::path& path, std::initializer_list<Bytes> pieces);
/// Copies a file as the start of one of the copy's, without reading it into memory.
void start_copy(const fs::path& from, const fs::path& to);
/// Writes over a file of the copy, or beyond its end.
void patch_copy(const fs::path& path, std::size_t offset, Bytes bytes);
/// Copies the files of weights that the model names, to the same places relative to `folder`. Runtimes refuse links.
void copy_external_weights(const Model& model, const fs::path& folder);
/// Fills in the outputs of a copy whose format keeps their order. Each layer is at its position among the entry's, of
/// which the first `own` are the model's own.
void name_outputs(ExposedModel& copy, std::span<const std::size_t> positions, std::size_t own);

}  // namespace inferometer
