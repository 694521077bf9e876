#include "job/command.hpp"

#include <algorithm>

#include "job/operands.hpp"

namespace inferometer {

bool Command::takes(const Option& option) const {
  if (std::ranges::count(except, option.field) != 0) return false;
  return std::ranges::count(groups, option.group) != 0 || std::ranges::count(fields, option.field) != 0;
}

Job make_job(const Command& command, const Arguments& arguments) {
  for (const Option& option : all_options()) {
    if (!arguments.has(option) || command.takes(option)) continue;
    const bool wants_compare = option.field == &default_job().variations && command.name == "run";
    refuse(option, format("--{} would have no effect on {}. {}", option.name, command.name,
                          wants_compare ? "It is for `inferometer compare`, which also takes a single model"
                                        : format("`inferometer {} --help` lists its options", command.name)));
  }
  Job job{.command = &command, .arguments = arguments};
  read_options(arguments, job);
  job.checkouts = check_out(command, job.arguments);
  if (command.takes_models()) job.subjects = read_subjects(job);
  if (command.check != nullptr) command.check(job);
  return job;
}

}  // namespace inferometer
