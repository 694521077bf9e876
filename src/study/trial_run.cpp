#include "study/trial_run.hpp"

#include <algorithm>

#include "accuracy/judge.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/input_pairing.hpp"
#include "data/parameters.hpp"
#include "models/python_source.hpp"

namespace inferometer {
namespace {

/// The outputs are not known yet, so answers cannot be read.
DataSettings for_trial(DataSettings data) {
  data.expect.clear();
  data.skip_answers = data.seed_has_other_use = true;
  return data;
}

/// Tries the sizes that the cases guess in turn, and throws the first failure if none runs.
void run_first_case(Target& target, Cases& cases, const std::function<std::vector<FedInput>()>& load_inputs) {
  std::optional<Error> first_failure;
  do {
    try {
      feed(target, cases, load_inputs());
      return target.run({});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::runtime && error.kind() != ErrorKind::usage) throw;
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
    const bool is_position = outputs[i].name.find_first_not_of("0123456789.") == std::string::npos;
    if (!is_position || (named[i].rank_known && !fits(named[i], outputs[i].shape))) return;
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].name = named[i].name;
}

bool repeats_outputs(Target& target, const std::vector<TensorInfo>& infos) {
  Answers first{.scores = ""};
  for (Tensor& tensor : target.read_outputs()) {
    first.references.push_back({.name = infos[first.references.size()].name, .tensor = std::move(tensor)});
  }
  target.run({});
  Judge judge({}, infos, std::vector(infos.size(), target.status().read_back.precision.value_or(Precision::f32)));
  return std::ranges::all_of(judge.add_case("", target.read_outputs(), first).outputs, &OutputCheck::passed);
}

}  // namespace

bool describe_by_trial(ResolvedSubject& subject, std::unique_ptr<Target>& target, const DataSettings& data,
                       const ResolvedSubject* lender) {
  const Signature loaded = subject.signature();
  if (!loaded.unknowns.any()) return false;
  const std::optional<Parameters>& parameters = loaded.unknowns.inputs;
  std::optional<std::vector<TensorInfo>> lent;
  if (parameters && lender != nullptr)
    lent = inputs_like(*parameters, lender->signature().inputs, lender->model().channels_last);
  Description description{.inputs = lent         ? *lent
                                    : parameters ? inputs_from_data(*parameters, loaded.inputs, data)
                                                 : loaded.inputs};
  subject.reload_for_trial(*target, description);

  const bool reads_own = !lent || !lender->can_read(for_trial(data));
  const ResolvedSubject& reader = reads_own ? subject : *lender;
  Cases cases = reader.open_cases(for_trial(data));
  run_first_case(*target, cases, [&] {
    const std::vector<FedInput> fed = cases.load(0, false).inputs;
    const std::vector<TensorInfo>& from = reader.signature().inputs;
    const std::vector<TensorInfo>& to = subject.signature().inputs;
    std::vector<Notice> unused;
    return reads_own ? fed : carry_over(fed, from, to, pair_inputs(fed, from, to), unused);
  });

  const Signature after_run = target->signature();
  description.keeps_state = after_run.keeps_state;
  std::vector<TensorInfo>& outputs = description.outputs.emplace(after_run.outputs);
  if (is_python_source(subject.model()) && !description.keeps_state && !repeats_outputs(*target, outputs))
    subject.note_hidden_state();
  if (loaded.unknowns.outputs) {
    if (lent) name_by_position(outputs, *lender);
    for (TensorInfo& output : outputs) std::ranges::fill(output.shape, open_size);
  }
  target.reset();
  subject.describe(std::move(description));
  target = subject.start();
  return !reads_own;
}

}  // namespace inferometer
