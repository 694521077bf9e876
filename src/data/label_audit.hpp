#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace inferometer {

using LabelOfCase = std::function<std::int64_t(std::size_t case_index)>;

/// Another way in which people mean such labels.
struct OtherReading {
  LabelOfCase label;
  std::string condition;  ///< "if each label is raised by 1"
  std::string remedy;
};

/// Scores the other readings beside the given one. Labels that are misread give a low accuracy, and no other sign.
class LabelAudit {
 public:
  LabelAudit() = default;
  /// `may_lack_classes` if the labels only number the classes that are there, as folders do.
  LabelAudit(LabelOfCase given, std::vector<OtherReading> others, bool may_lack_classes);

  void add(std::size_t case_index, std::int64_t predicted);
  /// Why the accuracy must not be given, if another reading scores far better.
  std::optional<std::string> objection() const;

 private:
  struct Rival {
    OtherReading reading;
    std::uint64_t wins = 0;  ///< Cases that only it gets right.
    std::uint64_t losses = 0;
    std::optional<std::int64_t> first_won_class;
    bool wins_in_several_classes = false;
    std::uint64_t fitted_wins = 0;  ///< Those that chose the reading, and so are no evidence for it.
  };

  bool is_far_better(const Rival& rival) const;
  std::optional<Rival> with_gaps() const;

  LabelOfCase given_;
  std::vector<Rival> rivals_;
  bool may_lack_classes_ = false;
  std::map<std::int64_t, std::map<std::int64_t, std::uint64_t>> confusion_;  ///< Cases, by label and prediction.
  std::uint64_t cases_ = 0;
  std::uint64_t correct_ = 0;
};

}  // namespace inferometer
