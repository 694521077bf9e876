#include "study/tune/item_check.hpp"

#include <algorithm>
#include <numeric>

#include "accuracy/judge.hpp"
#include "core/elements.hpp"
#include "study/compare/output_pass.hpp"
#include "study/completion.hpp"

namespace inferometer {
namespace {

enum class BatchEnd { first, last };

/// The part of this shape at one end of the tensor. It is all of it, unless the shapes differ in just one axis.
Tensor end_of(const Tensor& whole, const Shape& shape, BatchEnd end) {
  const Shape& sizes = whole.shape();
  const auto [ours, theirs] = std::ranges::mismatch(shape, sizes);
  if (shape.size() != sizes.size() || ours == shape.end() || *ours > *theirs ||
      !std::equal(ours + 1, shape.end(), theirs + 1))
    return whole;
  const auto inner = std::accumulate(ours + 1, shape.end(), std::size_t{1}, std::multiplies{});
  const std::size_t length = *ours * inner;
  const std::size_t stride = *theirs * inner;
  Tensor part(whole.dtype(), shape);
  for (std::size_t row = 0; row * length < part.size(); ++row)
    copy_elements(whole, row * stride + (end == BatchEnd::last ? stride - length : 0), part, row * length, length);
  return part;
}

class BatchRunner {
 public:
  BatchRunner(const SubjectSettings& settings, const DataSettings& data, const StudyContext& context)
      : subject_(settings, context), target_(subject_.start()) {
    complete_subject(subject_, target_, data);
    subject_.settle_sizes(cases_.emplace(subject_.open_cases(data)), target_);
    inputs_ = cases_->load(0, false).inputs;
  }

  const ResolvedSubject& subject() const { return subject_; }
  const std::vector<FedInput>& inputs() const { return inputs_; }
  double items() const { return cases_->items_per_run(); }

  std::vector<Tensor> run(const std::vector<FedInput>& inputs) {
    feed(*target_, *cases_, inputs);
    target_->run({});
    subject_.read_status(*target_);  // the precision is known only once the model has run
    return target_->read_outputs();
  }

 private:
  ResolvedSubject subject_;
  std::unique_ptr<Target> target_;
  std::optional<Cases> cases_;
  std::vector<FedInput> inputs_;
};

}  // namespace

CheckSummary check_items(const SubjectSettings& one, const SubjectSettings& other, const Job& job,
                         const StudyContext& context) {
  context.progress("checking that a batch leaves each item's outputs alone");
  std::array runners{BatchRunner(one, job.data, context), BatchRunner(other, job.data, context)};
  const bool first_is_smaller = runners[0].items() < runners[1].items();
  BatchRunner& small = runners[first_is_smaller ? 0 : 1];
  BatchRunner& large = runners[first_is_smaller ? 1 : 0];
  const std::vector<Tensor> together = large.run(large.inputs());

  Criteria criteria = job.criteria;
  std::erase_if(criteria.requirements, [](const Requirement& each) { return each.is_about_classes(); });
  Judge judge(criteria, large.subject().signature().outputs, large.subject().output_precisions());
  for (const BatchEnd end : {BatchEnd::first, BatchEnd::last}) {
    std::vector<FedInput> inputs = small.inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i)
      inputs[i].tensor = end_of(large.inputs()[i].tensor, inputs[i].tensor.shape(), end);
    std::vector<Tensor> alone = small.run(inputs);
    std::vector<Tensor> parts;
    parts.reserve(alone.size());
    for (std::size_t i = 0; i < alone.size(); ++i) parts.push_back(end_of(together[i], alone[i].shape(), end));
    judge.add_case("", parts, {.references = as_references(small.subject(), std::move(alone)), .scores = ""});
  }
  return judge.summary();
}

}  // namespace inferometer
