#include "adapters/list.hpp"
#include "job/job.hpp"

namespace inferometer {

bool is_usual_option(std::string_view runtime, std::string_view name, std::string_view value) {
  for (const Runtime* each : all_runtimes()) {
    for (const OptionSpec& option : each->spec().options) {
      if (each->spec().name == runtime && option.name == name) return option.values.front() == value;
    }
  }
  return false;
}

Timed parse_timed(std::string_view text) {
  return OneOf{{"compute", "end-to-end"}}(text) == "compute" ? Timed::compute : Timed::end_to_end;
}

double parse_rate(std::string_view text) {
  const auto rate = parse_number<double>(text.ends_with("/s") ? text.substr(0, text.size() - 2) : text);
  if (rate >= 0.001 && rate <= 1e7) return *rate;
  fail(ErrorKind::usage, "expected 0.001 to 10000000 requests a second; found '{}'", text);
}

/// A bare number is refused, since it could be meant as a fraction or as a percentage.
double parse_margin(std::string_view text) {
  const auto percent = text.ends_with('%') ? parse_number<double>(trim(text.substr(0, text.size() - 1))) : std::nullopt;
  if (percent >= 0.0 && percent < 100.0) return *percent / 100;
  fail(ErrorKind::usage, "expected a percentage below 100 with its sign, such as 2%; found '{}'", text);
}

LatencyBound parse_bound(std::string_view text) {
  const auto sides = split(lower_case(text), '=');
  std::string_view name = trim(sides[0]);
  if (name.ends_with('<')) name = trim(name.substr(0, name.size() - 1));
  const auto percent = parse_percentile(name);
  if (sides.size() != 2 || !percent) {
    fail(ErrorKind::usage, "expected a percentile up to p99.999 and a time, such as p99=50ms; found '{}'", text);
  }
  return {*percent, to_ms(parse_positive_duration(trim(sides[1])))};
}

}  // namespace inferometer
