#include "views/page/scale.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace inferometer {
namespace {

constexpr double padding = 0.04;
constexpr double widest_even_ratio = 8;
constexpr double most_ticks = 6;
/// Values are held to this size, so that no step below can overflow.
constexpr double largest = 1e15;

std::string tick_label(double value, double highest) {
  if (value != 0 && highest >= 1e7 && value >= 1e6) return format("{:.6g}M", value / 1e6);
  if (value != 0 && highest >= 1e4 && value >= 1e3) return format("{:.6g}k", value / 1e3);
  return format("{:.6g}", value);
}

}  // namespace

Scale::Scale(const Axis& axis, std::span<const double> values) : axis_(axis) {
  double low = largest;
  double high = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, std::max(value, 0.0));
    high = std::max(high, std::min(value, largest));
  }
  if (high < 1 / largest) high = 1;
  low = axis.from_zero || low > high || low < 1 / largest ? 0 : low;
  if (const double lacking = high * axis.least_share - (high - low); lacking > 0) {
    low -= lacking / 2;
    high += lacking / 2;
  }
  logarithmic_ = low > 0 && high / low > widest_even_ratio;
  if (axis.unit == "ms") {
    const double typical = logarithmic_ ? std::sqrt(low * high) : high;
    per_unit_ = typical < 1 ? 1e3 : typical < 2e3 ? 1 : 1e-3;
    axis_.unit = per_unit_ > 1 ? "µs" : per_unit_ < 1 ? "s" : "ms";
  }
  low *= per_unit_;
  high *= per_unit_;
  if (logarithmic_) {
    const double margin = std::pow(high / low, padding);
    low_ = low / margin;
    high_ = high * margin;
  } else {
    const double margin = std::max(high - low, high * 0.01) * padding;
    low_ = std::max(low - margin, 0.0);
    high_ = high + margin;
  }
}

double Scale::position(double shown) const {
  const double fraction =
      logarithmic_ ? std::log(shown / low_) / std::log(high_ / low_) : (shown - low_) / (high_ - low_);
  return std::isnan(fraction) ? 0 : 100 * std::clamp(fraction, 0.0, 1.0);
}

double Scale::operator()(double value) const { return position(value * per_unit_); }

std::vector<double> Scale::even_ticks() const {
  const double least = std::max((high_ - low_) / most_ticks, axis_.whole ? 1.0 : 0.0);
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double step = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
  std::vector<double> values;
  for (auto i = std::llround(std::ceil(low_ / step)); static_cast<double>(i) * step <= high_; ++i) {
    values.push_back(static_cast<double>(i) * step);
  }
  return values;
}

std::vector<double> Scale::logarithmic_ticks() const {
  const double decades = std::log10(high_ / low_);
  const std::vector<double> digits = decades <= 2.2   ? std::vector{1.0, 2.0, 5.0}
                                     : decades <= 3.2 ? std::vector{1.0, 3.0}
                                                      : std::vector{1.0};
  const int stride = static_cast<int>(std::ceil(decades / most_ticks));
  std::vector<double> values;
  for (int power = stride * static_cast<int>(std::floor(std::log10(low_) / stride)); std::pow(10, power) <= high_;
       power += stride) {
    for (const double digit : digits) {
      const double value = digit * std::pow(10, power);
      if (value >= low_ && value <= high_) values.push_back(value);
    }
  }
  return values;
}

std::vector<Scale::Tick> Scale::ticks() const {
  std::vector<Tick> ticks;
  ticks.reserve(axis_.labels.size());
  for (const auto& [value, label] : axis_.labels) ticks.push_back({position(value), label});
  if (!ticks.empty()) return ticks;
  for (const double value : logarithmic_ ? logarithmic_ticks() : even_ticks()) {
    ticks.push_back({position(value), tick_label(value, high_)});
  }
  return ticks;
}

std::string Scale::title() const {
  if (axis_.unit.empty()) return logarithmic_ ? axis_.title + " (log scale)" : axis_.title;
  return format("{} ({}{})", axis_.title, axis_.unit, logarithmic_ ? ", log scale" : "");
}

}  // namespace inferometer
