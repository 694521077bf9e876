#include "study/trial.hpp"

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "study/staged_subject.hpp"

namespace inferometer {

Trial try_out(const Candidate& candidate, const DataSettings& data, const StudyContext& context,
              const OutputTaker& take) {
  StagedSubject subject(candidate, context);
  const auto worker = subject.start();
  Cases cases = subject.open_cases(data);
  Case next = cases.load(0, take != nullptr);
  feed(*worker, cases, next.inputs);
  Trial trial{.inputs = describe_inputs(subject.signature(), next.inputs, cases.size()),
              .outputs = subject.signature().outputs,
              .cases = cases.size()};

  // Before any run, because later cases' resizes and the copies of outputs are no part of loading.
  const Status loaded = worker->status();
  trial.memory = worker->memory();
  for (const LoadPhase& phase : loaded.phases) {
    trial.load.phases_ms.emplace_back(phase.name, to_ms(phase.time));
    trial.load.total_ms += to_ms(phase.time);
  }

  for (std::size_t index = 0; take && index < cases.size(); ++index) {
    if (index > 0) {
      next = cases.load(index);
      feed(*worker, cases, next.inputs);
    }
    worker->run({});
    const std::vector<Tensor> outputs = worker->read_outputs();
    for (std::size_t i = 0; i < outputs.size(); ++i) trial.outputs[i] = as_held(trial.outputs[i], outputs[i]);
    take(next, subject.signature().outputs, outputs);
  }

  subject.read_status(*worker);
  trial.subject = subject.record();
  trial.notices = subject.notices();
  for (const Notice& notice : cases.notices()) add_notice(trial.notices, notice);
  return trial;
}

}  // namespace inferometer
