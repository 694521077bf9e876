#include "study/output_notices.hpp"

#include "core/digest.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace inferometer {
namespace {

std::string fingerprint(const Tensor& tensor) {
  return describe(tensor) + digest_of(tensor.bytes()) + join(tensor.strings());
}

}  // namespace

void ConstantOutputWatch::Series::add(std::string next) {
  varies = first && *first != next;
  if (!first) first = std::move(next);
}

void ConstantOutputWatch::add_inputs(std::span<const FedInput> inputs) {
  if (inputs_.varies || outputs_.varies) return;
  std::string all;
  for (const FedInput& input : inputs) all += fingerprint(input.tensor);
  inputs_.add(std::move(all));
}

void ConstantOutputWatch::add_outputs(std::span<const Tensor> outputs) {
  ++cases_;
  if (outputs_.varies) return;
  std::string all;
  for (const Tensor& output : outputs) all += fingerprint(output);
  outputs_.add(std::move(all));
}

void ConstantOutputWatch::add_notice(std::vector<Notice>& notices) const {
  if (!inputs_.varies || outputs_.varies) return;
  notices.push_back(
      {"constant_outputs", format("all {} cases gave the same outputs, though their inputs differ. Check the "
                                  "model, and that the data is real and rightly scaled (--input-std).",
                                  cases_)});
}

void add_output_notices(const CheckSummary& summary, const Criteria& criteria, std::vector<Notice>& notices) {
  for (const OutputCheck& output : summary.outputs) {
    // Without --atol, such an output fails.
    if (criteria.atol && output.passed && output.mismatches == 0 && output.cosine.value_or(1) < least_related_cosine) {
      notices.push_back({"loose_tolerance",
                         format("'{}' is within tolerance, but its cosine is only {:.3g}: the tolerance is about as "
                                "large as the values. If they matter, lower --atol or --rtol.",
                                output.name, *output.cosine)});
    }
    if (output.nans == 0) continue;
    notices.push_back(
        {"expected_nan", format("'{}' has {}, in the expected values too. Make sure that those are right.", output.name,
                                count_of(output.nans, "NaN"))});
  }
}

}  // namespace inferometer
