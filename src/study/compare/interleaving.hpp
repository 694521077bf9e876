#pragma once

#include <random>

#include "study/compare/group.hpp"

namespace inferometer {

/// Times the subjects in sets of fresh processes. Within a set they take turns in random order, the others frozen.
class Interleaving {
 public:
  /// The groups have their schedules, and their members are all of the field that is alive.
  Interleaving(Field& field, std::span<Group> groups, const CompareSettings& settings, const StudyContext& context);

  /// Until every verdict is in, or the time is up.
  void measure();

  double confidence() const { return confidence_; }
  /// Whether time spent waiting for a CPU is left out of the paired times.
  bool discounts_waiting() const { return discounts_waiting_; }
  /// Spent on turns, for each subject.
  Nanoseconds measured() const { return measured_; }

 private:
  /// A subject during a set.
  struct Player {
    Contender* contender;
    std::size_t group;
    std::vector<Turn> turns;
  };

  void run_set();
  void start(Player& player);
  /// Gives each player a turn on each of its group's next cases. Returns the most cases that a group had.
  std::size_t play_cases(std::uint64_t turn_limit, bool is_repeat);
  void take_turn(Player& player, const Draw& draw, std::uint64_t timed_runs, bool longer_lead);
  /// One timed run of each of the cases, one after another.
  void take_sequence(Player& player, std::span<const Draw> draws);
  bool is_set_full(Nanoseconds spent, std::size_t rounds) const;
  void end_set();
  Nanoseconds set_time() const;
  /// After this, a verdict no longer waits for more runs of a slow model.
  Nanoseconds telling_time() const;
  bool is_decided(const Group& group, const Contender& member) const;
  bool wants_set(Nanoseconds elapsed) const;

  Field& field_;
  std::span<Group> groups_;
  const CompareSettings& settings_;
  const StudyContext& context_;
  std::mt19937_64 random_{std::random_device{}()};
  std::vector<Player> players_;
  Nanoseconds time_cap_;
  double confidence_;
  bool discounts_waiting_;
  std::size_t sets_ = 0;
  Nanoseconds measured_{};
};

}  // namespace inferometer
