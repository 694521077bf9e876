#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "models/model.hpp"
#include "vendor.hpp"

namespace inferometer::vendor {

/// A method's planned memory. ExecuTorch has no call that resets a mutable buffer, so we own the memory that they lie
/// in, and put back what they held when the method was loaded.
class StateMemory {
 public:
  explicit StateMemory(const executorch::runtime::MethodMeta& meta) {
    for (std::size_t i = 0; i < meta.num_memory_planned_buffers(); ++i) {
      auto& buffer = buffers_.emplace_back(value_of(meta.memory_planned_buffer_size(i), "plan its memory"));
      spans_.emplace_back(buffer.data(), buffer.size());
    }
    allocator_.emplace(
        executorch::runtime::Span<executorch::runtime::Span<std::uint8_t>>(spans_.data(), spans_.size()));
  }
  StateMemory(const StateMemory&) = delete;
  StateMemory& operator=(const StateMemory&) = delete;

  executorch::runtime::HierarchicalAllocator* allocator() { return &*allocator_; }

  void remember(std::span<const PlannedRange> ranges) {
    for (const PlannedRange& range : ranges) {
      if (range.buffer == 0) continue;  // the file numbers its buffers from 1
      const auto memory = std::span(buffers_.at(range.buffer - 1)).subspan(range.offset, range.size);
      State& state = states_.emplace_back(State{memory});
      // A large cache starts as zeros, and a copy of it would count as the model's memory.
      if (std::ranges::any_of(memory, std::identity{})) state.first.assign(memory.begin(), memory.end());
    }
  }

  void restore() const {
    for (const State& state : states_) {
      if (state.first.empty()) {
        std::memset(state.memory.data(), 0, state.memory.size());
      } else {
        std::memcpy(state.memory.data(), state.first.data(), state.first.size());
      }
    }
  }

 private:
  struct State {
    std::span<std::uint8_t> memory;
    std::vector<std::uint8_t> first;  ///< Empty for zeros.
  };

  std::vector<std::vector<std::uint8_t>> buffers_;
  std::vector<executorch::runtime::Span<std::uint8_t>> spans_;
  std::optional<executorch::runtime::HierarchicalAllocator> allocator_;
  std::vector<State> states_;
};

}  // namespace inferometer::vendor
