#include "data/label_audit.hpp"

#include <cmath>

#include "core/text.hpp"

namespace inferometer {

LabelAudit::LabelAudit(LabelOfCase given, std::vector<OtherReading> others) : given_(std::move(given)) {
  for (OtherReading& other : others) rivals_.push_back({std::move(other)});
}

void LabelAudit::add(std::size_t case_index, std::int64_t predicted) {
  if (!given_) return;
  const bool is_correct = given_(case_index) == predicted;
  ++cases_;
  correct_ += is_correct ? 1 : 0;
  for (Rival& rival : rivals_) {
    if ((rival.reading.label(case_index) == predicted) == is_correct) continue;
    ++(is_correct ? rival.losses : rival.wins);
    if (is_correct) continue;
    if (!rival.first_won_class) rival.first_won_class = predicted;
    rival.wins_in_several_classes |= rival.first_won_class != predicted;
  }
}

// This is a sign test on the cases that the readings judge differently. A model that always names one class, or that
// is mostly wrong under either reading, is no evidence about the labels.
bool LabelAudit::is_far_better(const Rival& rival) const {
  const auto wins = static_cast<double>(rival.wins);
  const auto losses = static_cast<double>(rival.losses);
  const bool is_beyond_chance = wins - losses >= 3 * std::sqrt(wins + losses) || (rival.wins == cases_ && cases_ >= 3);
  const bool scores_well = 3 * (correct_ + rival.wins - rival.losses) >= cases_;
  return rival.wins_in_several_classes && wins >= 3 * losses && is_beyond_chance && scores_well;
}

std::optional<std::string> LabelAudit::objection() const {
  const Rival* best = nullptr;
  for (const Rival& rival : rivals_) {
    if (is_far_better(rival) && (best == nullptr || rival.wins - rival.losses > best->wins - best->losses))
      best = &rival;
  }
  if (best == nullptr) return std::nullopt;
  return format(
      "no accuracy is given, since the labels seem to be meant another way: {} of {} cases would be right {}. {}",
      correct_ + best->wins - best->losses, cases_, best->reading.condition, best->reading.remedy);
}

}  // namespace inferometer
