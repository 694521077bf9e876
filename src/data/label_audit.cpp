#include "data/label_audit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"

namespace inferometer {

LabelAudit::LabelAudit(LabelOfCase given, std::vector<OtherReading> others, bool may_lack_classes)
    : given_(std::move(given)), may_lack_classes_(may_lack_classes) {
  for (OtherReading& other : others) rivals_.push_back({std::move(other)});
}

void LabelAudit::add(std::size_t case_index, std::int64_t predicted) {
  if (!given_) return;
  const bool is_correct = given_(case_index) == predicted;
  if (may_lack_classes_) ++confusion_[given_(case_index)][predicted];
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
  const auto wins = static_cast<double>(rival.wins - rival.fitted_wins);
  const auto losses = static_cast<double>(rival.losses);
  const bool is_beyond_chance =
      wins - losses >= 3 * std::sqrt(wins + losses) || (rival.wins - rival.fitted_wins == cases_ && cases_ >= 3);
  const bool scores_well = 3 * (correct_ + rival.wins - rival.losses) >= cases_;
  return rival.wins_in_several_classes && wins >= 3 * losses && is_beyond_chance && scores_well;
}

// Each folder is taken for the class that the model most often names in it. If folders are missing, those classes rise
// with the labels and end beyond them, which a model that merely confuses classes does not do.
std::optional<LabelAudit::Rival> LabelAudit::with_gaps() const {
  Rival rival{{.condition = "if the folders are only some of the model's classes",
               .remedy = "Add an empty folder for each missing class, or give a list of file,label"},
              0,
              0,
              std::nullopt,
              true};
  std::int64_t previous = -1;
  std::size_t falls = 0;
  for (const auto& [label, predictions] : confusion_) {
    const auto [usual, count] =
        *std::ranges::max_element(predictions, {}, [](const auto& each) { return each.second; });
    falls += usual <= std::exchange(previous, usual) ? 1 : 0;
    if (usual == label) continue;
    rival.wins += count;
    ++rival.fitted_wins;
    rival.losses += predictions.contains(label) ? predictions.at(label) : 0;
  }
  const bool has_gaps =
      confusion_.size() > 1 && previous > confusion_.rbegin()->first && 10 * falls < confusion_.size() - 1;
  return has_gaps ? std::optional(rival) : std::nullopt;
}

std::optional<std::string> LabelAudit::objection() const {
  std::vector<Rival> rivals = rivals_;
  if (const auto gaps = with_gaps()) rivals.push_back(*gaps);  // last, so that a simpler reading wins a tie
  const Rival* best = nullptr;
  for (const Rival& rival : rivals) {
    if (is_far_better(rival) && (best == nullptr || rival.wins - rival.losses > best->wins - best->losses))
      best = &rival;
  }
  if (best == nullptr) return std::nullopt;
  return format(
      "no accuracy is given, since the labels seem to be meant another way: {} of {} cases would be right {}. {}",
      correct_ + best->wins - best->losses, cases_, best->reading.condition, best->reading.remedy);
}

}  // namespace inferometer
