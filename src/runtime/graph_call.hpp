#pragma once

#include <span>

#include "inferometer/tensor.hpp"

namespace inferometer {

/// An output where the runtime left it, on the host.
struct OutputView {
  std::span<const std::int64_t> shape;
  const std::byte* data = nullptr;
};

/// Runs of a session's graph, on shapes that change each time, with no tensor copied. Indices are the session's, which
/// must outlive this. An input stays as it is until it is set again.
class GraphCall {
 public:
  virtual ~GraphCall() = default;

  /// Runs read the caller's memory, which is of the input's type.
  virtual void feed(std::size_t input, const Shape& shape, std::span<const std::byte> memory) = 0;
  /// Runs read an output of the last run of `source`, which is this call or another of the same runtime. The input
  /// must be set again once `source` has run again.
  virtual void pass(std::size_t input, GraphCall& source, std::size_t output) = 0;
  /// Makes the input and the output one buffer, for a graph that extends its cache in place; or returns false.
  virtual bool share(std::size_t /*input*/, std::size_t /*output*/, Tensor& /*buffer*/) { return false; }

  virtual void run() = 0;
  /// It is valid until this call is next used.
  virtual OutputView view(std::size_t output) = 0;
  /// Resets the graph's state. Inputs must be set again, unless they are shared.
  virtual void forget() = 0;
};

}  // namespace inferometer
