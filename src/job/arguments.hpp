#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/option.hpp"

namespace inferometer {

/// A folder of ours that stands for something that the user named.
struct PathAlias {
  std::string folder;  ///< With its last slash.
  std::string name;    ///< "git:origin/main:"
  std::string commit;
};

/// A job as text. It travels in this form to other processes and machines, and `make_job` parses it.
struct Arguments {
  std::string command;
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> options;  ///< The values, by each option's name.
  std::vector<PathAlias> aliases;

  bool has(const Option& option) const { return options.contains(option.name); }
  std::vector<std::string> all(const Option& option) const {
    return has(option) ? options.find(option.name)->second : std::vector<std::string>{};
  }
  /// Empty if the option was not given.
  std::string text(const Option& option) const { return has(option) ? all(option).front() : ""; }
  /// Replaces the option's values. A switch needs none.
  void set(const Option& option, std::string value = "true") { options[std::string(option.name)] = {std::move(value)}; }
};

}  // namespace inferometer
