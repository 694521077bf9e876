#pragma once

#include "study/compare/shared_cases.hpp"

namespace inferometer {

/// Runs one subject of a comparison on its cases, in processes of its own that show some of its layers.
class LayerReader {
 public:
  /// Lists the layers. The subject has been timed, and has no target.
  LayerReader(ComparedSubject& subject, SharedCases& cases);
  LayerReader(const LayerReader&) = delete;
  LayerReader& operator=(const LayerReader&) = delete;
  ~LayerReader() { stop(); }

  const ComparedSubject& subject() const { return subject_; }
  const std::vector<Layer>& layers() const { return layers_; }
  /// How many elements of layers it may hold at once, for its memory to stay near that of a plain run.
  std::uint64_t room() const;

  /// Starts a process that shows these layers, in place of the last one.
  void expose(std::span<const std::size_t> layers, std::span<const std::size_t> unfused = {});
  void stop() { subject_.target.reset(); }
  /// False for a generated variant that it cannot take.
  bool run(std::size_t case_index);

  /// These are of the last run.
  std::optional<Reference> read(std::size_t layer);
  std::vector<Tensor> read_outputs() { return subject_.target->read_outputs(); }

 private:
  void start(LayerRequest request);

  ComparedSubject& subject_;
  SharedCases& cases_;
  ScratchFolder folder_;
  Precision precision_ = Precision::f32;
  std::vector<Layer> layers_;
};

/// Splits the items, in order, into batches whose loads add up to 1 at most. An item above that is alone.
std::vector<std::vector<std::size_t>> in_batches(std::span<const std::size_t> items,
                                                 const std::function<double(std::size_t)>& load_of);

}  // namespace inferometer
