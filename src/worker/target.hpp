#pragma once

#include <functional>

#include "worker/protocol.hpp"

namespace inferometer {

/// Where a study runs a subject. The real target is a Worker; tests use a fake one with a scripted clock.
/// Every call returns or throws an Error. After a `crash` or a `timeout` error, the target cannot be used again.
class Target {
 public:
  using Take = std::function<void(const Block&)>;

  virtual ~Target() = default;

  /// Replaces any model that the target has.
  virtual Signature load(const LoadOrder& order) = 0;
  /// It includes what the last run has shown of a model with Unknowns.
  virtual Signature signature() = 0;
  /// Replaces the cases that the target holds. Each case has one tensor for every input.
  virtual void hold(const std::vector<std::vector<const Tensor*>>& cases, const HoldOptions& options) = 0;
  /// Each instance repeats its current case until it has met the request. `take` gets the samples in blocks.
  void run(const BlockRequest& request, const Take& take = [](const Block&) {}) { play({}, request, take); }
  /// Like `run`, but with one run for each step, as far as the request's `max_time` allows. Returns the number of steps
  /// that every instance has made.
  virtual std::uint64_t play(std::span<const Step> steps, BlockRequest request, const Take& take) = 0;
  /// Serves the earliest of the arrivals, and returns a block for each instance, which may be empty.
  virtual std::vector<Block> serve(const Arrivals& arrivals) = 0;
  virtual std::vector<Tensor> read_outputs() = 0;
  virtual std::vector<OutputFacts> list_outputs() = 0;
  /// These two serve the `instruments.layers` of the load, and do what a LayerTap does.
  virtual std::vector<Layer> list_layers() = 0;
  virtual std::optional<Tensor> read_layer(const std::string& name) = 0;
  /// These four are for a subject that generates, and do what the Generation and its Decoder do.
  virtual void plan_generation(const GenerationSize& size) = 0;
  virtual Logits next_logits(std::optional<std::int64_t> token) = 0;
  virtual std::vector<std::int64_t> tokenize(const std::string& text) = 0;
  virtual std::string detokenize(const std::vector<std::int64_t>& tokens) = 0;
  virtual std::vector<ProfiledRun> end_profile() = 0;
  virtual Health health() = 0;
  virtual Status status() = 0;
  /// Call this only after the last timed run: it returns freed memory to the system, which slows the next runs.
  virtual Memory memory() = 0;
  /// Returns how long unloading took.
  virtual Nanoseconds unload() = 0;
  /// Stops the target's threads until the next call, so that a spinning thread pool cannot slow another subject.
  virtual void freeze() = 0;
};

}  // namespace inferometer
