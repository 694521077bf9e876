#include "study/trial_run.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"
#include "data/input_pairing.hpp"
#include "data/parameters.hpp"
#include "study/cache_probe.hpp"
#include "study/state_probe.hpp"

namespace inferometer {
namespace {

/// The outputs are not known yet, so answers cannot be read.
DataSettings for_trial(DataSettings data) {
  data.expect.clear();
  data.skip_answers = data.seed_has_other_use = true;
  return data;
}

/// Tries the sizes that the cases guess in turn, and throws the first failure if none runs.
void run_first_case(Target& target, Cases& cases, const FitInputs& fit) {
  std::optional<Error> first_failure;
  do {
    try {
      feed(target, cases, fit(cases.load(0, false).inputs));
      return target.run({});
    } catch (const Error& error) {
      if (!refuses_inputs(error)) throw;
      if (!first_failure) first_failure = error;
    }
  } while (!cases.guessed_sizes().empty() && cases.try_other_sizes());
  throw Error(first_failure->kind(), first_failure->what());
}

/// A tuple has only its order, and exporters keep that, so it takes the names of the lender's outputs if all fit.
void name_by_position(std::vector<TensorInfo>& outputs, const ResolvedSubject& lender) {
  const std::vector<TensorInfo>& named = lender.signature().outputs;
  if (!lender.model().keeps_order || outputs.size() != named.size() || outputs.size() < 2) return;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (named[i].rank_known && !fits(named[i], outputs[i].shape)) return;
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].name = named[i].name;
}

/// `lent` are inputs like those of `lender`, if it has any that go with the subject's.
bool describe_with(ResolvedSubject& subject, std::unique_ptr<Target>& target, const DataSettings& data,
                   const Signature& loaded, const ResolvedSubject* lender,
                   const std::optional<std::vector<TensorInfo>>& lent) {
  const std::optional<Parameters>& parameters = loaded.unknowns.inputs;
  Description description{.inputs = lent         ? *lent
                                    : parameters ? inputs_from_data(*parameters, loaded.inputs, data)
                                                 : loaded.inputs};
  subject.reload_for_trial(*target, description);

  const bool reads_own = !lent || !lender->can_read(for_trial(data));
  const ResolvedSubject& reader = reads_own ? subject : *lender;
  Cases cases = reader.open_cases(for_trial(data));
  const FitInputs fit = [&](const std::vector<FedInput>& fed) {
    const std::vector<TensorInfo>& from = reader.signature().inputs;
    const std::vector<TensorInfo>& to = subject.signature().inputs;
    std::vector<Notice> unused;
    return reads_own ? fed : carry_over(fed, from, to, pair_inputs(fed, from, to), unused);
  };
  run_first_case(*target, cases, fit);

  const Signature after_run = target->signature();
  description.keeps_state = after_run.keeps_state;
  if (!description.keeps_state) {
    std::vector<Tensor> first_outputs = target->read_outputs();
    subject.note_timing_obstacle(find_cached_results(*target, cases, fit));
    const StateProbe probe(cases, fit, after_run.outputs);
    if (probe.outputs_depend_on_history(*target, std::move(first_outputs))) {
      description.keeps_state = true;
      subject.reload_for_trial(*target, description);
      description.keeps_state = probe.resetting_removes_history(*target);
      if (!description.keeps_state) subject.note_hidden_state();
    }
  }
  std::vector<TensorInfo>& outputs = description.outputs.emplace(after_run.outputs);
  if (loaded.unknowns.outputs) {
    if (lent && after_run.unknowns.outputs_go_by_position) name_by_position(outputs, *lender);
    for (TensorInfo& output : outputs) std::ranges::fill(output.shape, open_size);
  }
  target.reset();
  subject.describe(std::move(description));
  target = subject.start();
  return !reads_own;
}

}  // namespace

bool describe_by_trial(ResolvedSubject& subject, std::unique_ptr<Target>& target, const DataSettings& data,
                       const ResolvedSubject* lender) {
  const Signature loaded = subject.signature();
  if (!loaded.unknowns.any()) return false;
  if (!loaded.unknowns.inputs || lender == nullptr) return describe_with(subject, target, data, loaded, lender, {});
  const auto lend = [&](bool channels_last) {
    return inputs_like(*loaded.unknowns.inputs, lender->signature().inputs, channels_last);
  };
  const auto lent = lend(lender->model().channels_last);
  try {
    return describe_with(subject, target, data, loaded, lender, lent);
  } catch (const Error& refusal) {
    if (!refuses_inputs(refusal)) throw;
    if (!lent) {
      fail(refusal.kind(), "its required parameters ({}) do not go with the inputs of {} ({}). On its own: {}",
           join(loaded.unknowns.inputs->required), lender->record().label, join(names_of(lender->signature().inputs)),
           refusal.what());
    }
    // An ONNX file that came from TensorFlow takes NHWC, and its format does not say so.
    const auto turned = lend(true);
    if (std::ranges::equal(*lent, *turned, {}, &TensorInfo::shape, &TensorInfo::shape)) throw;
    try {
      return describe_with(subject, target, data, loaded, lender, turned);
    } catch (const Error&) {
      throw Error(refusal.kind(), refusal.what());
    }
  }
}

}  // namespace inferometer
