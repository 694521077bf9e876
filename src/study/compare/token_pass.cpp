#include "study/compare/token_pass.hpp"

#include <algorithm>
#include <cmath>

#include "accuracy/divergence.hpp"
#include "core/errors.hpp"
#include "core/top_token.hpp"
#include "models/vocabulary.hpp"
#include "study/language/plan.hpp"

namespace inferometer {
namespace {

bool generates(const ComparedSubject* subject) { return subject->is_alive() && subject->resolved->generates(); }

const LanguageModel& language_of(const ComparedSubject* subject) { return *subject->resolved->model().language; }

/// Why the subject's logits cannot be set against the leader's. It is empty if they can.
std::string find_obstacle(const ComparedSubject* subject, const ComparedSubject* leader) {
  if (!generates(subject)) return "it does not generate tokens, and the baseline does";
  if (language_of(subject).vocabulary != language_of(leader).vocabulary) {
    return format("its vocabulary has {} tokens and the baseline's {}", language_of(subject).vocabulary,
                  language_of(leader).vocabulary);
  }
  if (language_of(subject).has_encoder != language_of(leader).has_encoder) return "only one of the two has an encoder";
  return have_one_vocabulary(subject->resolved->model(), leader->resolved->model())
             ? ""
             : "its tokens stand for other text than the baseline's";
}

void refuse_criteria_for_tensors(const Criteria& criteria) {
  const auto is_for_tensors = [](const Requirement& each) {
    return each.metric != Metric::kl && each.metric != Metric::top1_agreement;
  };
  if (!criteria.rtol && !criteria.atol && criteria.scores.empty() && criteria.ignored.empty() &&
      std::ranges::none_of(criteria.requirements, is_for_tensors)) {
    return;
  }
  fail(ErrorKind::usage,
       "language models are compared by their next-token distributions. Use --require 'kl<=0.01', --require "
       "'top1_agreement>=95%' or --ignore-output all");
}

class TokenPass {
 public:
  explicit TokenPass(Group& group) : group_(group), baseline_(group.baseline()), states_(group.subjects.size()) {}

  void run(const StudyContext& context) {
    SharedCases& cases = group_.cases;
    for (ComparedSubject* each : group_.subjects) {
      if (!each->outputs.obstacle.empty()) each->attempt([&] { cases.give_own_cases(*each); });
    }
    for (std::size_t index = 0; index < cases.size(); ++index) {
      context.progress(format("comparing logits: prompt {} of {}", index + 1, cases.size()));
      if (cases.is_collection()) group_.case_names.push_back(cases.name(index));
      follow_baseline(index);
    }
    for (std::size_t i = 0; i < states_.size(); ++i) {
      ComparedSubject& subject = *group_.subjects[i];
      if (cases.size() > 1)
        subject.attempt([&] { subject.entry.memory.peak_bytes = cases.read_peak_bytes(subject, Timed::compute); });
      for (const Notice& notice : subject.own_cases ? subject.own_cases->notices() : cases.notices())
        add_notice(subject.notices, notice);
      if (subject.is_alive() && is_compared(subject)) conclude(subject, states_[i].divergence);
    }
  }

 private:
  struct State {
    Divergence divergence;
    std::vector<std::int64_t> tokens;  ///< Its own choices in the present case.
  };

  bool is_compared(const ComparedSubject& subject) const {
    return baseline_.is_alive() && subject.outputs.obstacle.empty();
  }

  void follow_baseline(std::size_t index) {
    const std::int64_t count = baseline_.is_alive() ? baseline_.resolved->generation_plan().size.new_tokens : 0;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      ComparedSubject& each = *group_.subjects[i];
      each.attempt([&] { group_.cases.feed(each, index); });
      each.case_times.push_back(0);
      states_[i].tokens.clear();
    }
    const std::vector<std::int64_t>& chosen = states_[0].tokens;
    for (std::int64_t position = 0; position < count; ++position) {
      const auto token = chosen.empty() ? std::nullopt : std::optional(chosen.back());
      for (std::size_t i = 0; i < states_.size(); ++i) {
        if (is_compared(*group_.subjects[i])) take_logits(*group_.subjects[i], states_[i], token);
      }
    }
    for (std::size_t i = 0; i < states_.size(); ++i) {
      ComparedSubject& each = *group_.subjects[i];
      each.attempt([&] {
        // Past its first other choice, a subject that was fed the baseline's tokens has not shown its own.
        const bool runs_alone = !is_compared(each) || (index == 0 && states_[i].tokens != chosen);
        if (runs_alone) each.case_times.back() = group_.cases.run_once(each, index, Timed::compute);
        if (index == 0) describe(each, runs_alone && generates(&each) ? read_tokens(*each.target) : states_[i].tokens);
      });
    }
    if (baseline_.is_alive()) group_.cases.force_tokens(index, chosen);
    for (ComparedSubject* each : group_.subjects) each->fed.reset();
  }

  void take_logits(ComparedSubject& subject, State& state, std::optional<std::int64_t> token) {
    subject.attempt([&] {
      const Logits logits = subject.target->next_logits(token);
      subject.case_times.back() += static_cast<double>(logits.time.count());
      state.tokens.push_back(top_token(logits.values));
      const std::vector<double> own = log_probabilities(logits.values);
      if (subject.is_baseline) expected_ = own;
      if (own.size() != expected_.size()) {
        fail(ErrorKind::runtime, "it gave {} logits and the baseline {}, though their files state one vocabulary",
             own.size(), expected_.size());
      }
      state.divergence.add(expected_, own);
    });
  }

  void describe(ComparedSubject& subject, std::vector<std::int64_t> tokens) {
    ResolvedSubject& resolved = *subject.resolved;
    const std::vector<FedInput> inputs = group_.cases.inputs_for(subject, 0);
    subject.entry.inputs = describe_inputs(resolved.signature(), inputs, group_.cases.size());
    subject.outputs.from_random_inputs = std::ranges::any_of(inputs, &FedInput::random);
    resolved.read_status(*subject.target);
    if (resolved.generates())
      subject.entry.generation = describe_generation(resolved, *subject.target, inputs, std::move(tokens));
  }

  void conclude(ComparedSubject& subject, const Divergence& divergence) const {
    AgreementRecord& agreement = subject.entry.agreement;
    agreement.cases = group_.cases.size();
    agreement.kl = divergence.mean_kl();
    agreement.perplexity = divergence.perplexity();
    if (subject.is_baseline) return;
    agreement.top1_agreement = divergence.same_top();
    if (group_.criteria.ignores_all) agreement.ignored = {"tokens"};
    for (const Requirement& each : group_.criteria.requirements) {
      const double value = each.metric == Metric::kl ? divergence.mean_kl() : divergence.same_top().fraction();
      agreement.requirements.push_back({.requirement = each.text, .value = value, .passed = each.holds_for(value)});
    }
    if (subject.outputs.from_random_inputs && *agreement.kl > usual_most_kl && !group_.criteria.ignores_all) {
      subject.notices.push_back({"random_prompt",
                                 "the quality was measured after generated inputs, and differs on real ones. Give "
                                 "text with --prompt, or an encoder's data with --input."});
    }
  }

  Group& group_;
  ComparedSubject& baseline_;
  std::vector<State> states_;
  std::vector<double> expected_;  ///< The baseline's log-probabilities at the present position.
};

}  // namespace

void plan_generations(const GroupSubjects& subjects, const Job& job) {
  const auto first = std::ranges::find_if(subjects, generates);
  for (ComparedSubject* each : subjects) {
    if (first == subjects.end() && each->is_alive()) refuse_generation_options(*each->resolved, job.data);
  }
  if (first == subjects.end()) return;
  refuse_criteria_for_tensors(job.criteria);

  ComparedSubject* leader = *first;
  ComparedSubject* reader = leader;
  TokenRoom room;
  for (ComparedSubject* each : subjects) {
    if (!each->is_alive()) continue;
    const std::string obstacle = find_obstacle(each, leader);
    if (leader->is_baseline) each->outputs.obstacle = obstacle;
    if (generates(each)) room.fit(*each->resolved);
    if (!obstacle.empty()) continue;
    // A model's own tokenizer needs no further package.
    const bool is_better = language_of(each).has_own_tokenizer || !Tokenizer::is_in(reader->resolved->model());
    if (is_better && !language_of(reader).has_own_tokenizer && Tokenizer::is_in(each->resolved->model())) reader = each;
  }
  const GenerationPlan plan =
      plan_generation(*leader->resolved, job.data, Tokenizer(reader->resolved->model(), *reader->target), room);
  for (ComparedSubject* each : subjects) {
    if (!generates(each)) continue;
    const bool is_alike = find_obstacle(each, leader).empty();
    each->attempt([&] {
      ResolvedSubject& subject = *each->resolved;
      const Tokenizer own(subject.model(), *each->target);
      subject.follow(is_alike ? plan : plan_generation(subject, job.data, own, room), each->target.get());
    });
  }
}

void run_token_pass(Group& group, const StudyContext& context) { TokenPass(group).run(context); }

}  // namespace inferometer
