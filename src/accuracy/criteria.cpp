#include "accuracy/criteria.hpp"

#include <algorithm>
#include <cmath>

#include "accuracy/tolerance.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"

namespace inferometer {

bool Requirement::speaks_of(const Reference& reference, bool is_scored) const {
  if (is_about_classes()) return is_scored;
  // The mean bias leaves out errors below this.
  if (metric == Metric::mean_bias) return magnitude_of(reference) > 1e-5;
  // The cosine of single values is only their sign, and that of indices means nothing.
  const DTypeTraits& type = traits(reference.tensor.dtype());
  const bool holds_indices = type.is_integer() && type.bits >= 32 && !reference.quantization && reference.shape_known;
  return metric != Metric::cosine || (reference.tensor.size() > 1 && !holds_indices);
}

bool Requirement::holds_for(double value) const {
  return (higher_is_better() ? value > bound : value < bound) || (!strict && value == bound);
}

const std::vector<std::string>& metric_names() {
  static const std::vector<std::string> names{"max_abs_error", "cosine", "mean_bias", "top1", "top1_agreement", "kl"};
  return names;
}

Requirement parse_requirement(Metric metric, std::string_view text) {
  const std::size_t sign = text.find_first_of("<>=");
  const std::string& name = metric_names().at(static_cast<std::size_t>(metric));
  Requirement requirement{.metric = metric, .text = std::string(trim(text))};
  const char wanted_sign = requirement.higher_is_better() ? '>' : '<';

  std::string_view rest = sign == std::string_view::npos ? "" : trim(text.substr(sign + 1));
  requirement.strict = !rest.starts_with('=');
  if (!requirement.strict) rest.remove_prefix(1);
  const bool percent =
      rest.ends_with('%') && requirement.metric != Metric::max_abs_error && requirement.metric != Metric::kl;
  if (percent) rest.remove_suffix(1);
  const auto bound = parse_number<double>(trim(rest));
  if (!bound || !std::isfinite(*bound) || text[sign] != wanted_sign) {
    fail(ErrorKind::usage, "expected '{}{}=NUMBER', in quotes so that the shell leaves it alone; found '{}'", name,
         wanted_sign, text);
  }
  requirement.bound = percent && requirement.higher_is_better() ? *bound / 100 : *bound;
  if (requirement.higher_is_better() && requirement.bound > 1) {
    fail(ErrorKind::usage, "{} is at most 1; found '{}'. Write 0.99 or 99%", name, text);
  }
  if (requirement.metric != Metric::cosine && requirement.bound < 0) {
    fail(ErrorKind::usage, "{} is never negative; found '{}'", name, text);
  }
  return requirement;
}

bool Criteria::ignores(std::string_view output) const {
  return ignores_all || std::ranges::count(ignored, output) != 0;
}

Criteria with_output_names(Criteria criteria, std::span<const TensorInfo> outputs,
                           std::span<const TensorInfo> aliases) {
  if (std::ranges::count(criteria.requirements, Metric::kl, &Requirement::metric) != 0)
    fail(ErrorKind::usage, "--require kl is for `compare` and `tune` of language models that generate tokens");
  if (!criteria.scores.empty()) {
    criteria.scores =
        outputs[with_context("--scores", [&] { return require_tensor(outputs, criteria.scores, "output"); })].name;
  }
  for (const std::string& given : std::exchange(criteria.ignored, {})) {
    const bool is_alias = !find_tensor(outputs, given) && std::ranges::count(aliases, given, &TensorInfo::name) != 0;
    const std::string name =
        is_alias
            ? given
            : outputs[with_context("--ignore-output", [&] { return require_tensor(outputs, given, "output"); })].name;
    criteria.ignored.insert(criteria.ignored.end(), {name, structure_name(name, true), structure_name(name, false)});
  }
  return criteria;
}

}  // namespace inferometer
