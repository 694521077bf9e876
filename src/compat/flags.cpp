#include "compat/flags.hpp"

#include <algorithm>
#include <stdexcept>

namespace inferometer::compat {
namespace {

std::string truth_of(const Flag& flag, const std::string& value, const Syntax& syntax) {
  const std::string word = lower_case(value);
  if (word == "true" || word == "1" || (syntax.gflags && (word == "yes" || word == "y" || word == "t"))) return "true";
  if (word == "false" || word == "0" || (syntax.gflags && (word == "no" || word == "n" || word == "f"))) return "false";
  fail(ErrorKind::usage, "--{}: expected true, false, 1 or 0; found '{}'", flag.name, value);
}

std::string preset_of(const Flag& flag) {
  return std::string(flag.takes == Takes::truth && flag.preset.empty() ? "false" : flag.preset);
}

}  // namespace

Flags::Flags(std::span<const Flag> table, const Syntax& syntax, std::span<const std::string> words)
    : table_(table), syntax_(syntax) {
  bool flags_ended = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (flags_ended || word.size() < 2 || word[0] != '-') {
      if (operands_.size() < syntax_.operands) {
        operands_.push_back(word);
      } else {
        add_stray(word, format("'{}' is one argument too many.", word));
      }
    } else if (word == "--" && syntax_.gflags) {
      flags_ended = true;
    } else if (read_flag(word, i + 1 < words.size() ? &words[i + 1] : nullptr)) {
      ++i;
    }
  }
  for (const auto& [name, value] : values_) {
    const Flag& flag = row(name);
    if (flag.refusal.empty() || value == preset_of(flag) || wants_help_) continue;
    fail(ErrorKind::unavailable, "--{} is not supported: {}", name, flag.refusal);
  }
}

bool Flags::read_flag(const std::string& word, const std::string* next) {
  const std::size_t dashes = word.starts_with("--") ? 2 : syntax_.gflags ? 1 : 0;
  const std::size_t sign = word.find('=');
  const bool has_value = sign != std::string::npos;
  std::string name = word.substr(0, sign).substr(dashes);
  const std::string value = has_value ? word.substr(sign + 1) : "true";
  if (syntax_.gflags) std::ranges::replace(name, '-', '_');

  const Flag* flag = find(name);
  const std::string_view no = syntax_.no_dash ? "no-" : syntax_.gflags ? "no" : "";
  const Flag* negated = !no.empty() && !has_value && name.starts_with(no) ? find(name.substr(no.size())) : nullptr;
  if (name == "help" || word == "-h") {
    wants_help_ = truth_of({.name = "help"}, value, syntax_) == "true";
  } else if (flag == nullptr && negated != nullptr && negated->takes == Takes::truth) {
    set(*negated, "false");
  } else if (flag == nullptr) {
    add_stray(word, format("there is no flag {}.{}", word.substr(0, sign), did_you_mean(name, names_of(table_))));
  } else if (flag->takes == Takes::truth) {
    set(*flag, truth_of(*flag, value, syntax_));
  } else if (has_value) {
    set(*flag, value);
  } else if (syntax_.separate_values && next != nullptr && !next->starts_with("--")) {
    set(*flag, *next);
    return true;
  } else {
    fail(ErrorKind::usage, "--{0} needs a value, as in --{0}=VALUE", flag->name);
  }
  return false;
}

void Flags::set(const Flag& flag, const std::string& value) {
  if (value.empty() && flag.preset.empty()) return;  // what a script's unset variable leaves
  const auto [known, is_new] = values_.emplace(flag.name, value);
  if (!is_new && syntax_.refuses_repeats) fail(ErrorKind::usage, "--{} is given more than once", flag.name);
  if (is_new || known->second == value) return;
  if (!syntax_.first_wins) known->second = value;
  notices_.push_back({"flag_repeated", format("--{} is given more than once, and the {} counts. Give it once.",
                                              flag.name, syntax_.first_wins ? "first" : "last")});
}

void Flags::add_stray(const std::string& word, const std::string& problem) {
  if (!syntax_.passes_strays) fail(ErrorKind::usage, "{} --help lists the flags", problem);
  strays_.push_back(word);
  notices_.push_back({"no_effect", problem + " It has no effect; --help lists the flags."});
}

const Flag* Flags::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      table_, [&](const Flag& flag) { return flag.name == name || (!flag.alias.empty() && flag.alias == name); });
  return found == table_.end() ? nullptr : &*found;
}

const Flag& Flags::row(std::string_view name) const {
  const Flag* flag = find(name);
  if (flag == nullptr) throw std::logic_error(format("the table has no flag '{}'", name));
  return *flag;
}

bool Flags::has(std::string_view name) const { return values_.contains(row(name).name); }

std::string Flags::text(std::string_view name) const {
  return has(name) ? values_.at(row(name).name) : preset_of(row(name));
}

std::int64_t Flags::whole(std::string_view name, std::int64_t least, std::int64_t most) const {
  return get(name, [&](std::string_view text) { return parse_integer(text, least, most); });
}

std::string describe_flags(std::span<const Flag> table) {
  std::string working;
  std::string refusals;
  for (const Flag& flag : table) {
    std::string form = format("--{}", flag.name);
    if (flag.takes == Takes::value || !flag.preset.empty()) form += format("={}", flag.preset);
    const bool works = flag.refusal.empty();
    (works ? working : refusals) += format("  {:<41} {}{}\n", form, works ? flag.help : flag.refusal,
                                           flag.alias.empty() ? "" : format(" (also --{})", flag.alias));
  }
  return (working.empty() ? "" : "\nFlags, with their defaults:\n" + working) +
         (refusals.empty() ? "" : "\nRefused:\n" + refusals);
}

}  // namespace inferometer::compat
