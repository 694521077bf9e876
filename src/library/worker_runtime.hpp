#pragma once

#include "runtime/runtime.hpp"

namespace inferometer {

/// Offers a runtime that needs a Python process to a Session, by passing each run to a worker.
class WorkerRuntime final : public Runtime {
 public:
  WorkerRuntime(const Runtime& runtime, Subject subject) : runtime_(runtime), subject_(std::move(subject)) {}

  const RuntimeSpec& spec() const override { return runtime_.spec(); }
  LibraryFacts probe(const fs::path& library) const override;
  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override;

 private:
  const Runtime& runtime_;
  Subject subject_;
};

}  // namespace inferometer
