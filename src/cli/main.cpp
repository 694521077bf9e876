#include <cstdio>

#include "cli/command_line.hpp"
#include "cli/help.hpp"
#include "compat/tools.hpp"
#include "inferometer/version.hpp"
#include "job/file_watch.hpp"
#include "remote/far_end.hpp"
#include "remote/near_end.hpp"
#include "result/outcome.hpp"
#include "study/commands.hpp"
#include "suite/command.hpp"
#include "views/messages.hpp"
#include "views/outputs.hpp"
#include "worker/serve.hpp"

namespace inferometer {
namespace {

Result carry_out(const Job& job, Outputs& outputs) {
  JobFileFinder finder;
  const JobFiles files = finder.find(job);
  outputs.guard(job.arguments, files);
  ProgressLine progress(!job.quiet && !job.verbose);
  StudyContext context = context_for(job);
  context.on_progress = [&](const std::string& text) { progress.show(text); };
  if (SamplesCsv* samples = outputs.samples()) context.on_samples = std::bind_front(&SamplesCsv::add, samples);

  Study study;
  if (job.command->name == "suite") study = suite::run_suite;
  context.lists_libraries = study || outputs.has_views();
  if (job.command->name == "report")
    study = [&](const Job& report, const StudyContext& /*context*/) { return outputs.present_saved(report); };
  Result result;
  while_unchanged(files, [&] {
    result = job.via.empty() ? perform_job(job, context, study) : remote::delegate(job, files, context);
  });
  return result;
}

ExitCode print_help(const CommandLine& line) {
  const Arguments& arguments = line.arguments;
  const std::string topic = arguments.command != "help"  ? arguments.command
                            : arguments.operands.empty() ? ""
                                                         : arguments.operands[0];
  const bool asked = line.help || arguments.command == "help";
  std::fputs(help_text(topic).c_str(), asked ? stdout : stderr);
  return asked ? done : refused;
}

ExitCode obey(const CommandLine& line) {
  const Arguments& arguments = line.arguments;
  if (line.version) {
    std::puts(format("inferometer {}", version()).c_str());
    return done;
  }
  if (line.help || arguments.command == "help" || (arguments.command.empty() && !line.mistake)) return print_help(line);

  Outputs outputs;
  Result result;
  const auto failure = failure_of([&] {
    outputs.open(arguments);
    if (line.mistake) throw Error(ErrorKind::usage, *line.mistake);
    if (find_page(arguments.command) != nullptr)
      fail(ErrorKind::usage, "there is no command '{0}'. Did you mean: inferometer help {0}", arguments.command);
    result = carry_out(make_job(arguments), outputs);
  });
  if (failure) {
    const bool is_known = std::ranges::count(all_commands(), arguments.command, &Command::name) != 0;
    result = failed_result(is_known ? arguments.command : "error", *failure);
    result.tags = tags_of(arguments);
  }
  outputs.write(result);
  return exit_code_of(result);
}

}  // namespace
}  // namespace inferometer

int main(int count, char** words) try {
  if (count == 2 && words[1] == inferometer::worker_flag) inferometer::serve_parent();
  inferometer::survive_shrinking_files();
  if (count == 2 && words[1] == inferometer::remote::serve_flag) inferometer::remote::serve();
  if (const auto status = inferometer::compat::run_if_named(count, words)) return *status;
  return inferometer::obey(inferometer::read_command_line(count, words));
} catch (const std::exception& error) {
  inferometer::print_message("error", error.what());
  return inferometer::refused;
}
