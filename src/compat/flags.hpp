#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/errors.hpp"
#include "core/option.hpp"

namespace inferometer::compat {

enum class Takes {
  value,
  truth,  ///< A switch: bare, or with =true, =false, =1 or =0. It never takes the next word.
};

/// One row of a tool's table. It works, or it is refused.
struct Flag {
  std::string_view name;  ///< Without the dashes.
  Takes takes = Takes::value;
  std::string_view preset;  ///< The value if it is not given; for a switch, empty means false.
  std::string_view help;
  /// If not empty, why the flag cannot work. Its preset is still accepted, because that asks for nothing.
  std::string_view refusal;
  std::string_view alias;  ///< Another name, such as that of an older release.
};

/// The row of a flag that cannot work.
constexpr Flag refused(std::string_view name, Takes takes, std::string_view preset, std::string_view reason) {
  return {.name = name, .takes = takes, .preset = preset, .refusal = reason};
}

/// What a tool accepts beyond `--name=value`, `--switch` and `--help`.
struct Syntax {
  bool separate_values = false;  ///< `--name value`
  bool gflags = false;   ///< `-name`, `--noswitch`, `-` for `_` in names, yes and no, and `--` to end the flags.
  bool no_dash = false;  ///< `--no-switch`
  bool refuses_repeats = false;  ///< A flag that is given twice is an error.
  bool first_wins = false;       ///< Of a flag that is given twice. Otherwise the last does. Either way, with a notice.
  bool passes_strays = false;    ///< Unknown flags and surplus operands draw a notice, not an error.
  std::size_t operands = 0;      ///< At most.
};

/// A command line, read by a tool's table. Asking for a name that the table lacks is a bug, and throws.
class Flags {
 public:
  /// A usage error for a bad line, and `unavailable` for a refused flag. The table must outlive this.
  Flags(std::span<const Flag> table, const Syntax& syntax, std::span<const std::string> words);

  /// Whether it was given, whatever its value.
  bool has(std::string_view name) const;
  /// The value given, or else the preset.
  std::string text(std::string_view name) const;
  bool is_on(std::string_view name) const { return text(name) == "true"; }

  /// `text` through `parse`, whose errors get the flag's name. core/option.hpp has parsers.
  template <class Parse>
  auto get(std::string_view name, Parse parse) const {
    return with_context(format("--{}", name), [&] { return parse(text(name)); });
  }
  std::int64_t whole(std::string_view name, std::int64_t least, std::int64_t most) const;

  bool wants_help() const { return wants_help_; }
  const std::vector<std::string>& operands() const { return operands_; }
  /// The words that `Syntax::passes_strays` let through.
  const std::vector<std::string>& strays() const { return strays_; }
  const std::vector<Notice>& notices() const { return notices_; }

 private:
  const Flag* find(std::string_view name) const;
  const Flag& row(std::string_view name) const;
  /// Returns whether it took `next` as the value.
  bool read_flag(const std::string& word, const std::string* next);
  void set(const Flag& flag, const std::string& value);
  void add_stray(const std::string& word, const std::string& problem);

  std::span<const Flag> table_;
  Syntax syntax_;
  std::map<std::string_view, std::string> values_;
  std::vector<std::string> operands_;
  std::vector<std::string> strays_;
  std::vector<Notice> notices_;
  bool wants_help_ = false;
};

/// The flags that work, and then those that are refused, one to a line.
std::string describe_flags(std::span<const Flag> table);

}  // namespace inferometer::compat
