#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace inferometer {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::nanoseconds;

inline double to_ms(Nanoseconds time) { return static_cast<double>(time.count()) / 1e6; }
inline Nanoseconds from_ms(double ms) {
  return std::chrono::round<Nanoseconds>(std::chrono::duration<double, std::milli>(ms));
}

/// Three significant digits in a unit that fits: "850 ns", "6.41 ms", "2.50 min".
std::string format_ms(double ms);
/// The bare number, in the unit that `format_ms(reference_ms)` uses.
std::string format_ms_like(double ms, double reference_ms);
/// Decimal units: "31.0 MB".
std::string format_bytes(double bytes);
/// At least three significant digits, with no exponent.
std::string format_number(double value);

/// A number and a unit (us, ms, s, m, h), such as "1.5s"; a usage error otherwise.
Nanoseconds parse_duration(std::string_view text);

}  // namespace inferometer
