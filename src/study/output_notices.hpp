#pragma once

#include <span>

#include "accuracy/criteria.hpp"
#include "data/cases.hpp"

// The doubts about outputs that `check`, `compare` and `tune` share.

namespace inferometer {

/// Tells a model that ignores its inputs, as one does whose data is scaled wrongly or whose weights are missing.
class ConstantOutputWatch {
 public:
  void add_inputs(std::span<const FedInput> inputs);
  void add_outputs(std::span<const Tensor> outputs);
  void add_notice(std::vector<Notice>& notices) const;

 private:
  struct Series {
    std::optional<std::string> first;
    bool varies = false;

    void add(std::string next);
  };

  Series inputs_;
  Series outputs_;
  std::size_t cases_ = 0;
};

void add_output_notices(const CheckSummary& summary, const Criteria& criteria, std::vector<Notice>& notices);

}  // namespace inferometer
