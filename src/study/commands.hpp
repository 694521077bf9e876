#pragma once

#include "study/study.hpp"

namespace inferometer {

/// In the order of the help.
std::span<const Command* const> all_commands();

/// Throws a usage error if there is none of that name.
const Command& find_command(std::string_view name);

/// Finds the command, and makes its job.
Job make_job(const Arguments& arguments);

/// A context in which this program is the worker, with the job's --timeout, and an echo on stderr for --verbose.
StudyContext context_for(const Job& job);
void echo_to_stderr(std::string_view text);

using Study = std::function<Result::Body(const Job&, const StudyContext&)>;

/// Does the job with its command's study, or with another. An error is a result too, with the notices that preceded it.
Result perform_job(const Job& job, StudyContext context, const Study& study = {});

/// Those of --tag, in the order in which they were given.
Named<std::string> tags_of(const Arguments& arguments);

}  // namespace inferometer
