#include "study/layers/layer_study.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "study/layers/fused_fault.hpp"

namespace inferometer {
namespace {

constexpr std::size_t most_operators_listed = 16;

std::vector<std::size_t> all_positions(std::size_t count) {
  std::vector<std::size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

std::vector<std::size_t> unpaired(std::size_t layers, std::span<const LayerPair> pairs, PairSide side) {
  std::vector<bool> is_paired(layers);
  for (const LayerPair& pair : pairs) is_paired[pair.*side] = true;
  std::vector<std::size_t> left = all_positions(layers);
  std::erase_if(left, [&](std::size_t layer) { return is_paired[layer]; });
  return left;
}

Sketches sketch(LayerReader& reader, std::span<const std::size_t> layers) {
  Sketches sketches;
  const auto load_of = [&](std::size_t layer) {
    // Only one side is running, so it has the room of both.
    return static_cast<double>(reader.layers()[layer].elements) / static_cast<double>(2 * reader.room());
  };
  for (const std::vector<std::size_t>& batch : in_batches(layers, load_of)) {
    reader.expose(batch);
    reader.run(0);
    for (const std::size_t layer : batch) {
      if (const auto values = reader.read(layer)) sketches.emplace(layer, *values);
    }
  }
  reader.stop();
  return sketches;
}

/// The operators of the unpaired layers that lead to this one, in running order.
std::vector<std::string> operators_before(std::size_t layer, std::span<const Layer> layers,
                                          std::span<const std::size_t> unpaired) {
  std::vector<std::size_t> found{layer};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const std::size_t source : layers[found[next]].sources) {
      const bool is_new = std::ranges::binary_search(unpaired, source) && std::ranges::count(found, source) == 0;
      if (is_new && found.size() <= most_operators_listed) found.push_back(source);
    }
  }
  std::ranges::sort(found);
  std::vector<std::string> operators(found.size() - 1);
  for (std::size_t i = 0; i < operators.size(); ++i) operators[i] = layers[found[i]].op;
  return operators;
}

std::optional<double> if_finite(double value) { return std::isfinite(value) ? std::optional(value) : std::nullopt; }

class LayerStudy {
 public:
  LayerStudy(LayerReader& baseline, ComparedSubject& subject, Group& group, const StudyContext& context)
      : baseline_(baseline),
        subject_(subject, group.cases),
        probe_(baseline, subject_, group),
        criteria_(group.criteria),
        entry_(subject.entry),
        context_(context) {}

  void perform() {
    const bool one_format = baseline_.subject().entry.subject.model.format == entry_.subject.model.format;
    add_pairs(pair_by_name(baseline_.layers(), subject_.layers(), one_format));
    pair_the_rest();
    drop_false_pairs();
    check_softmaxes();
    LayerSummary& summary = entry_.layer_summary.value();
    summary.unpaired = baseline_.layers().size() - pairs_.size();
    summary.own_unpaired = subject_.layers().size() - pairs_.size();
    std::optional<std::size_t> first = trail().first_divergent();
    if (pairs_.empty()) {
      summary.doubt = "none of its layers could be paired with one of the baseline's";
    } else if (disturbance_ == Disturbance::made_one) {
      summary.doubt = "exposing its layers made the outputs differ, so their errors are not the model's own";
    } else if (disturbance_ == Disturbance::hid_it || (first && has_hidden_cause(*first))) {
      first = trace_fused_fault(summary);
    }
    if (!first && summary.doubt.empty() && entry_.agreement.verdict == Agreement::differ) {
      summary.doubt = has_rounding() ? "none differs by more than rounding can build up"
                                     : "the outputs differ, but none of the paired layers does";
    }
    const ErrorTrail found = trail();
    const auto theirs = unpaired(baseline_.layers().size(), pairs_, &LayerPair::baseline);
    const auto ours = unpaired(subject_.layers().size(), pairs_, &LayerPair::subject);
    for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
      LayerRecord& record = entry_.layers.emplace_back(describe(pair, found));
      record.after = operators_before(pairs_[pair].baseline, baseline_.layers(), theirs);
      record.own_after = operators_before(pairs_[pair].subject, subject_.layers(), ours);
    }
    if (!first || !summary.doubt.empty()) return;
    entry_.first_divergent = entry_.layers[*first].name;
    entry_.largest_jump = entry_.layers[found.largest_jump().value_or(*first)].name;
  }

 private:
  /// Measures new pairs, which take the place of any earlier pair of either layer.
  void add_pairs(std::span<const LayerPair> added) {
    std::map<std::size_t, std::pair<LayerPair, LayerError>> all;
    std::set<std::size_t> ours;
    for (const LayerPair& pair : added) {
      all[pair.baseline].first = pair;
      ours.insert(pair.subject);
    }
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      if (!ours.contains(pairs_[i].subject)) all.try_emplace(pairs_[i].baseline, pairs_[i], errors_[i]);
    }
    pairs_.clear();
    errors_.clear();
    std::vector<std::size_t> positions;
    for (const auto& [layer, each] : all) {
      if (!each.second.was_compared) positions.push_back(pairs_.size());
      pairs_.push_back(each.first);
      errors_.push_back(each.second);
    }
    measure(positions);
    drop_pairs([&](std::size_t pair) { return !errors_[pair].was_compared; });
  }

  /// A converter may give a fused layer the name of any of its parts, so a name that looks wrong gets a second opinion.
  void pair_the_rest() {
    const ErrorTrail found = trail();
    std::vector<LayerPair> settled;
    std::vector<DoubtedPair> doubted;
    const auto own_sources = paired_sources(subject_.layers(), pairs_, &LayerPair::subject);
    const bool has_spare = std::max(baseline_.layers().size(), subject_.layers().size()) > pairs_.size();
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const bool is_miswired = !errors_[i].passed && own_sources[i] != found.sources(i);
      if (is_miswired || (has_spare && found.casts_doubt_on_pair(i))) {
        doubted.push_back({pairs_[i], is_miswired});
      } else {
        settled.push_back(pairs_[i]);
      }
    }
    if (settled.size() == std::min(baseline_.layers().size(), subject_.layers().size())) return;
    context_.progress("pairing layers by their values");
    subject_.stop();
    const Sketches theirs = sketch(baseline_, unpaired(baseline_.layers().size(), settled, &LayerPair::baseline));
    const Sketches ours = sketch(subject_, unpaired(subject_.layers().size(), settled, &LayerPair::subject));
    add_pairs(pair_by_value({baseline_.layers(), theirs}, {subject_.layers(), ours}, settled, doubted));
  }

  std::vector<LayerPair> pairs_at(std::span<const std::size_t> positions) const {
    std::vector<LayerPair> pairs;
    for (const std::size_t position : positions) pairs.push_back(pairs_[position]);
    return pairs;
  }

  void measure(std::span<const std::size_t> positions) {
    const auto batches = in_batches(positions, [&](std::size_t pair) { return probe_.load_of(pairs_[pair]); });
    for (std::size_t number = 0, done = 0; number < batches.size(); done += batches[number++].size()) {
      context_.progress(format("comparing layers: batch {} of {}", number + 1, batches.size()));
      const std::vector<std::size_t>& batch = batches[number];
      const PairReading reading = probe_.measure(pairs_at(batch), pairs_at(positions.first(done)));
      for (std::size_t i = 0; i < batch.size(); ++i) {
        errors_[batch[i]] = reading.errors[i];
        batch_of_[pairs_[batch[i]].baseline] = batches_;
      }
      ++batches_;
      if (disturbance_ != Disturbance::hid_it && reading.disturbance != Disturbance::none)
        disturbance_ = reading.disturbance;
    }
  }

  ErrorTrail trail() const { return {baseline_.layers(), pairs_, errors_, criteria_}; }

  bool has_rounding() const {
    const ErrorTrail found = trail();
    return std::ranges::any_of(all_positions(pairs_.size()),
                               [&](std::size_t pair) { return found.excuse(pair) == Excuse::rounding; });
  }

  /// Returns whether there were any.
  bool drop_pairs(const std::function<bool(std::size_t)>& is_false) {
    std::vector<std::size_t> kept = all_positions(pairs_.size());
    if (std::erase_if(kept, is_false) == 0) return false;
    std::vector<LayerError> errors;
    errors.reserve(kept.size());
    for (const std::size_t pair : kept) errors.push_back(errors_[pair]);
    pairs_ = pairs_at(kept);
    errors_ = std::move(errors);
    return true;
  }

  /// A guess that the next layers do not bear out was wrong. One such guess can vouch for another, so this repeats.
  void drop_false_pairs() {
    for (bool has_dropped = true; has_dropped;) {
      const ErrorTrail found = trail();
      has_dropped = drop_pairs([&](std::size_t pair) {
        const LayerPair::Evidence evidence = pairs_[pair].evidence;
        if (evidence == LayerPair::Evidence::name) return false;
        return found.is_outlier(pair) &&
               (evidence == LayerPair::Evidence::order || found.excuse(pair) == Excuse::vanishes);
      });
    }
  }

  /// A softmax that seems only to magnify its operand's error is never named, so that must be true.
  void check_softmaxes() {
    const ErrorTrail found = trail();
    const auto own_sources = paired_sources(subject_.layers(), pairs_, &LayerPair::subject);
    std::vector<std::size_t> positions = all_positions(pairs_.size());
    std::erase_if(positions, [&](std::size_t pair) {
      return errors_[pair].passed || !found.only_magnifies(pair) || own_sources[pair] != found.sources(pair);
    });
    for (const auto& batch :
         in_batches(positions, [&](std::size_t pair) { return 2 * probe_.load_of(pairs_[pair]); })) {
      std::vector<PairProbe::Softmax> softmaxes;
      softmaxes.reserve(batch.size());
      for (const std::size_t pair : batch)
        softmaxes.push_back({pairs_[found.sources(pair).back()], pairs_[pair], errors_[pair].turned});
      const std::vector<bool> errs = probe_.check(softmaxes);
      for (std::size_t i = 0; i < batch.size(); ++i) errors_[batch[i]].errs_by_itself = errs[i];
    }
  }

  /// A batch may leave the layers before it fused. A fault that exposure hides then shows at the start of that batch.
  bool has_hidden_cause(std::size_t first) {
    const ErrorTrail found = trail();
    std::vector<std::size_t> sources = found.sources(first);
    std::erase_if(sources, [&](std::size_t source) {
      return !errors_[source].passed || batch_of_[pairs_[source].baseline] == batch_of_[pairs_[first].baseline];
    });
    if (sources.empty()) return false;
    const PairReading alone = probe_.measure(pairs_at(sources));
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (found.would_diverge(sources[i], alone.errors[i])) return true;
    }
    return false;
  }

  std::optional<std::size_t> trace_fused_fault(LayerSummary& summary) {
    context_.progress("exposing layers hid the difference; bisecting");
    const auto fault = find_fused_fault(probe_, pairs_, trail());
    if (!fault) {
      if (!has_rounding()) summary.doubt = "exposing any of its layers hides the difference in the outputs";
      return std::nullopt;
    }
    // The later layers are measured again with that kernel left whole.
    std::vector<std::size_t> later = all_positions(pairs_.size());
    std::erase_if(later, [&](std::size_t pair) { return pair < fault->last; });
    measure(later);
    errors_[fault->last] = fault->error;
    check_softmaxes();
    // A fused kernel may only skip the rounding between its parts, which is no fault.
    if (trail().excuse(fault->last) == Excuse::rounding) return trail().first_divergent();
    for (const std::size_t pair : fault->inside)
      summary.fused.push_back(baseline_.layers()[pairs_[pair].baseline].name);
    if (!summary.fused.empty()) summary.fused.push_back(baseline_.layers()[pairs_[fault->last].baseline].name);
    return fault->last;
  }

  LayerRecord describe(std::size_t position, const ErrorTrail& found) const {
    const LayerPair& pair = pairs_[position];
    const Layer& layer = baseline_.layers()[pair.baseline];
    const LayerError& error = errors_[position];
    constexpr std::array evidence{"name", "value", "order"};
    LayerRecord record{.name = layer.name,
                       .operator_ = layer.op,
                       .cosine = if_finite(error.cosine),
                       .max_abs_error = if_finite(error.max_abs),
                       .passed = error.passed,
                       .relative_error = if_finite(error.relative),
                       .excuse = found.excuse(position),
                       .counterpart = subject_.layers()[pair.subject].name,
                       .matched_by = evidence.at(static_cast<std::size_t>(pair.evidence))};
    if (error.turned != Turned::neither) record.matched_by += ", transposed";
    return record;
  }

  LayerReader& baseline_;
  LayerReader subject_;
  PairProbe probe_;
  const Criteria& criteria_;
  CompareEntry& entry_;
  const StudyContext& context_;
  std::vector<LayerPair> pairs_;  ///< In the baseline's order.
  std::vector<LayerError> errors_;
  std::map<std::size_t, std::size_t> batch_of_;  ///< By the baseline's layer.
  std::size_t batches_ = 0;
  Disturbance disturbance_ = Disturbance::none;
};

}  // namespace

void require_layers(const ComparedSubject& subject) {
  const SubjectRecord& record = subject.entry.subject;
  if (subject.resolved->generates()) {
    fail(ErrorKind::usage,
         "--layers cannot follow {} through a generation. Give the decoder's own file, with data for one call",
         record.label);
  }
  if (subject.resolved->signature().shows_layers) return;
  fail(ErrorKind::usage,
       "--layers cannot see inside {}, which is {} on {}. It can in ONNX, TFLite, OpenVINO IR, TVM graph, "
       "MindSpore Lite and MegEngine files, and in a torch.nn.Module",
       record.label, record.model.format, record.runtime.name);
}

void compare_layers(Group& group, const StudyContext& context) {
  std::optional<LayerReader> baseline;
  for (ComparedSubject* subject : group.subjects) {
    if (subject->is_baseline || !subject->is_alive() || !group.baseline().is_alive()) continue;
    LayerSummary& summary = subject->entry.layer_summary.emplace();
    try {
      if (subject->own_cases || group.baseline().own_cases) {
        summary.doubt = "it does not take the same inputs as the baseline";
        continue;
      }
      context.progress("listing layers");
      if (!baseline) baseline.emplace(group.baseline(), group.cases);
      LayerStudy(*baseline, *subject, group, context).perform();
    } catch (const Error& error) {
      summary.doubt = format("its layers could not be compared: {}", error.what());
    }
    if (baseline) baseline->stop();
  }
}

}  // namespace inferometer
