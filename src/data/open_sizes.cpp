#include "data/open_sizes.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "data/size_expression.hpp"

namespace inferometer {
namespace {

using Ladder = std::array<std::int64_t, OpenSizes::rungs>;

/// A decoder that refuses a prompt is most likely one for single steps, so that is tried next.
constexpr std::size_t step_rung = 1;
constexpr std::size_t most_guesses_shown = 4;

Ladder ladder_of(SizeRole role) {
  switch (role) {
    case SizeRole::batch: return {1, 1, 1, 1, 1, 1, 1, 1};
    case SizeRole::past: return {0, 0, 0, 0, 0, 0, 0, 1};
    case SizeRole::samples: return {16000, 4096, 1024, 512, 48000, 480000, 256, 1};
    // Silero's voice detector takes 512 new samples behind 64 old ones.
    case SizeRole::chunk: return {576, 512, 480, 256, 1536, 160, 16000, 1};
    // Readers of text lines take a height of 48 or 32.
    case SizeRole::height: return {224, 256, 48, 32, 512, 640, 64, 1};
    case SizeRole::width: return {224, 256, 320, 128, 512, 640, 64, 1};
    case SizeRole::small_side: return {32, 64, 16, 8, 128, 96, 4, 1};
    case SizeRole::channels: return {3, 1, 3, 3, 3, 3, 4, 1};
    case SizeRole::head_size: return {64, 128, 80, 96, 32, 256, 16, 1};
    // Whisper's encoder takes exactly 3000 frames.
    default: return {128, 64, 32, 16, 512, 3000, 4, 1};
  }
}

std::vector<TensorInfo> with_stacks(const DataTarget& target) {
  std::vector<TensorInfo> inputs = target.inputs;
  for (TensorInfo& input : inputs) {
    if (const auto stack = target.sizes.stacks.find(input.name); stack != target.sizes.stacks.end())
      input = stack->second;
  }
  return inputs;
}

}  // namespace

class OpenSizes::Settling {
 public:
  Settling(const OpenSizes& sizes, std::span<const std::optional<Shape>> known, std::size_t rung)
      : target_(*sizes.target_), inputs_(sizes.declared_), roles_(sizes.roles_), rung_(rung) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      settled_.shapes.push_back(known[i].value_or(inputs_[i].rank_known ? inputs_[i].shape : Shape{1}));
      if (settled_.shapes[i].size() == inputs_[i].shape.size()) learn_from(i);
    }
    settled_.is_guessed.resize(inputs_.size());
  }

  SettledSizes settle() {
    settle_tokens();
    for (const bool computed : {false, true}) {
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        for (std::size_t axis = 0; axis < settled_.shapes[i].size(); ++axis) {
          std::int64_t& size = settled_.shapes[i][axis];
          if (size == open_size && looks_computed(dim_name(inputs_[i], axis)) == computed) size = choose(i, axis);
        }
      }
    }
    if (by_role_.contains(SizeRole::height) && by_role_.contains(SizeRole::width)) {
      settled_.picture = {by_role_[SizeRole::height], by_role_[SizeRole::width]};
    }
    describe_guesses();
    return std::move(settled_);
  }

 private:
  void learn_from(std::size_t position) {
    const TensorInfo& input = inputs_[position];
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      const std::int64_t size = settled_.shapes[position][axis];
      if (size == open_size) continue;
      if (const std::string name = dim_name(input, axis); !name.empty()) by_name_.emplace(name, size);
      const bool counts_tokens = axis != 0 && axis + 1 == input.shape.size() && roles_.holds_tokens(input);
      if (input.shape[axis] == open_size || counts_tokens) by_role_.emplace(roles_.of(input, axis), size);
    }
  }

  /// The rows of the table of positions, or of one that an input of positions indexes.
  std::int64_t most_positions() const {
    std::int64_t most = target_.sizes.positions > 0 ? target_.sizes.positions : INT64_MAX;
    for (const auto& [name, hint] : target_.hints) {
      if (mentions(name, {"position"}) && hint.high > 0) most = std::min(most, hint.high + 1);
    }
    return most;
  }

  /// A decoder for single steps gives scores for one position, whatever it is fed.
  bool scores_one_token() const {
    if (target_.outputs.empty() || target_.outputs[0].shape.size() != 3) return false;
    return target_.outputs[0].shape[1] == 1 || dim_name(target_.outputs[0], 1) == "1";
  }

  /// A decoder reads a prompt with an empty cache, or else one token with a full one.
  void settle_tokens() {
    const auto known = [&](SizeRole role) {
      return by_role_.contains(role) ? std::optional(by_role_[role]) : std::nullopt;
    };
    auto tokens = known(SizeRole::tokens);
    auto past = known(SizeRole::past);
    if (const auto total = known(SizeRole::total)) {
      if (!tokens) tokens = std::max<std::int64_t>(*total - past.value_or(0), 1);
      if (!past) past = std::max<std::int64_t>(*total - *tokens, 0);
    }
    const bool is_last = rung_ + 1 == rungs;
    const bool is_step = roles_.has_cache() && !is_last &&
                         (tokens ? *tokens == 1 : past > 0 || scores_one_token() || rung_ == step_rung);
    const std::int64_t usual = ladder_of(SizeRole::tokens).at(is_step && !tokens && rung_ == step_rung ? 0 : rung_);
    const std::int64_t room = std::max<std::int64_t>(most_positions() - past.value_or(0), 1);
    settled_.tokens = tokens.value_or(is_step ? 1 : std::min(usual, room));
    settled_.past = past.value_or(!roles_.has_cache() ? 0
                                  : is_step           ? std::min(usual, room - 1)
                                                      : ladder_of(SizeRole::past).at(rung_));
    if (!tokens) guessed_roles_.insert(SizeRole::tokens);
    if (!past) guessed_roles_.insert(SizeRole::past);
    by_role_[SizeRole::tokens] = settled_.tokens;
    by_role_[SizeRole::past] = settled_.past;
    by_role_.emplace(SizeRole::total, settled_.past + settled_.tokens);
  }

  std::int64_t choose(std::size_t position, std::size_t axis) {
    const TensorInfo& input = inputs_[position];
    const std::string name = dim_name(input, axis);
    if (const auto same = by_name_.find(name); same != by_name_.end()) {
      if (std::ranges::count(guessed_names_, name) != 0) settled_.is_guessed[position] = true;
      return same->second;
    }
    const SizeRole role = roles_.of(input, axis);
    // Older exports call a mask's length "past + 1", however many tokens there are.
    const bool is_whole_mask = role == SizeRole::total && mentions(input.name, {"mask"});
    const auto required = target_.sizes.required.find({input.name, axis});
    std::int64_t size = required != target_.sizes.required.end() ? required->second
                        : is_whole_mask                          ? open_size
                                                                 : evaluate_size(name, by_name_).value_or(open_size);
    if (size == open_size) size = by_role(role, position, name);
    if (!name.empty()) by_name_[name] = size;
    return size;
  }

  std::int64_t by_role(SizeRole role, std::size_t position, const std::string& name) {
    const auto [size, is_new] = by_role_.emplace(role, ladder_of(role).at(rung_));
    if (is_new && role != SizeRole::batch) guessed_roles_.insert(role);
    if (guessed_roles_.contains(role) || (is_new && !is_plainly_a_batch(name))) {
      settled_.is_guessed[position] = true;
      if (name.empty()) unnamed_guesses_.insert(position);
      if (!name.empty()) guessed_names_.push_back(name);
    }
    return size->second;
  }

  void describe_guesses() {
    std::vector<std::string> options;
    options.reserve(guessed_names_.size() + unnamed_guesses_.size());
    for (const std::string& name : guessed_names_)
      options.push_back("--dim " + shell_word(format("{}={}", name, by_name_[name])));
    for (const std::size_t i : unnamed_guesses_) {
      options.push_back("--shape " + shell_word(format("{}={}", inputs_[i].name, shape_argument(settled_.shapes[i]))));
    }
    if (options.size() > most_guesses_shown) {
      options.resize(most_guesses_shown);
      options.emplace_back("...");
    }
    settled_.guesses = join(options, " ");
  }

  const DataTarget& target_;
  const std::vector<TensorInfo>& inputs_;
  const SizeRoles& roles_;
  std::size_t rung_;
  NamedSizes by_name_;
  std::map<SizeRole, std::int64_t> by_role_;
  std::set<SizeRole> guessed_roles_;
  std::vector<std::string> guessed_names_;
  std::set<std::size_t> unnamed_guesses_;
  SettledSizes settled_;
};

OpenSizes::OpenSizes(const DataTarget& target)
    : target_(&target), declared_(with_stacks(target)), roles_(declared_, target.hints, target.sizes) {}

SettledSizes OpenSizes::settle(std::span<const std::optional<Shape>> known, std::size_t rung) const {
  return Settling(*this, known, rung).settle();
}

}  // namespace inferometer
