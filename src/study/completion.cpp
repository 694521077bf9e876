#include "study/completion.hpp"

#include "study/language/plan.hpp"
#include "study/trial_run.hpp"

namespace inferometer {

void complete_subject(ResolvedSubject& subject, std::unique_ptr<Target>& target, const DataSettings& data) {
  if (!subject.generates()) {
    refuse_generation_options(subject, data);
    describe_by_trial(subject, target, data);
    return;
  }
  TokenRoom room;
  room.fit(subject);
  subject.follow(plan_generation(subject, data, Tokenizer(subject.model(), *target), room), target.get());
}

}  // namespace inferometer
