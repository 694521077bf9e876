#include "study/untimed_run.hpp"

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "study/completion.hpp"
#include "study/resolved_subject.hpp"

namespace inferometer {

UntimedRun run_untimed(const SubjectSettings& settings, const DataSettings& data, const StudyContext& context,
                       const OutputTaker& take) {
  ResolvedSubject subject(settings, context);
  auto target = subject.start();
  complete_subject(subject, target, data);
  Cases cases = subject.open_cases(data);
  Case next = cases.load(0, take != nullptr);
  feed(*target, cases, next.inputs);
  UntimedRun untimed{.inputs = describe_inputs(subject.signature(), next.inputs, cases.size()),
                     .outputs = subject.signature().outputs,
                     .cases = cases.size()};

  // Before any run, because later cases' resizes and the copies of outputs are no part of loading.
  const Status loaded = target->status();
  untimed.memory = target->memory();
  for (const LoadPhase& phase : loaded.phases) {
    untimed.load.phases_ms.emplace_back(phase.name, to_ms(phase.time));
    untimed.load.total_ms += to_ms(phase.time);
  }

  for (std::size_t index = 0; take && index < cases.size(); ++index) {
    if (index > 0) {
      next = cases.load(index);
      feed(*target, cases, next.inputs);
    }
    target->run({});
    const std::vector<Tensor> outputs = target->read_outputs();
    for (std::size_t i = 0; i < outputs.size(); ++i) untimed.outputs[i] = as_held(untimed.outputs[i], outputs[i]);
    take(next, subject.signature().outputs, outputs);
  }

  subject.read_status(*target);
  untimed.subject = subject.record();
  untimed.notices = subject.notices();
  for (const Notice& notice : cases.notices()) add_notice(untimed.notices, notice);
  return untimed;
}

}  // namespace inferometer
