#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "core/units.hpp"

// A struct of settings declares its options beside its fields, in a member `void options(auto& row)` that calls
//
//   row(OPTION, FIELD, PARSER)          for each option. Without a parser, the text is stored as it is.
//   row.either(FIELD, FIELD, REASON)    for two options that cannot both be given.
//   row.refuse(FIELD, MESSAGE)          for any other fault in the values that were given.
//
// A bool is a switch. An option repeats if its field is a list or a map of what its parser returns.

namespace inferometer {

/// The groups in the order of the help.
enum class OptionGroup {
  subject,
  data,
  saving,
  checking,
  timing,
  comparing,
  load,
  starting,
  capacity,
  tuning,
  profiling,
  suite,
  reporting,
  machine,
  general,
};

/// "Subject"
std::string_view title_of(OptionGroup group);

/// What a command does with the path in an option's value.
enum class FileRole {
  none,
  model,      ///< The job reads it as a part of the model.
  data,       ///< The job reads it.
  installed,  ///< It belongs to the machine that measures, as a library or a cache does.
  tensors,    ///< The job saves tensors there.
  trace,      ///< The job writes it, to stdout too.
  samples,    ///< The job's caller writes it while the job runs.
  view,       ///< The job's caller draws the result there.
};

struct Option {
  OptionGroup group = OptionGroup::general;
  std::string_view name;   ///< Without the dashes.
  std::string_view value;  ///< How the help shows its value. It is empty for a switch.
  std::string_view help;
  FileRole role = FileRole::none;

  // These two follow from the field.
  bool repeats = false;
  const void* field = nullptr;  ///< Its address in `default_job()`.

  bool is_written() const { return role >= FileRole::tensors; }
};

/// Throws a usage error that carries the option's name.
[[noreturn]] inline void refuse(const Option& option, const std::string& message) {
  throw Error(ErrorKind::usage, message, option.name);
}

// Each parser returns an option's value, or throws a usage error that says what was expected.

struct WholeNumber {
  std::uint64_t least = 0;
  std::uint64_t most = UINT64_MAX;

  std::uint64_t operator()(std::string_view text) const;
};

/// Its range may be negative.
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

/// Takes these words in any letter case.
struct OneOf {
  std::vector<std::string> words;

  std::string operator()(std::string_view text) const;
};

std::int64_t parse_offset(std::string_view text);
double parse_finite(std::string_view text);
double parse_non_negative(std::string_view text);
/// The numbers have commas between them.
std::vector<double> parse_numbers(std::string_view text);
Nanoseconds parse_positive_duration(std::string_view text);
/// Splits at the first "=". `form` is how the pair should look.
std::pair<std::string, std::string> parse_pair(std::string_view text, std::string_view form);
/// NAME=N
std::pair<std::string, std::int64_t> parse_dim(std::string_view text);

}  // namespace inferometer
