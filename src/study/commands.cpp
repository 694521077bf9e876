#include "study/commands.hpp"

#include <array>
#include <cstdio>

#include "measure/host.hpp"
#include "result/json.hpp"
#include "result/outcome.hpp"

namespace inferometer {

// Each of these is defined beside its study.
extern const Command run_command, inspect_command, check_command, compare_command, tune_command, profile_command,
    capacity_command, runtimes_command;

namespace {

void check_suite(const Job& job) {
  const std::vector<std::string>& files = job.arguments.operands;
  if (files.size() != 1) {
    fail(ErrorKind::usage, "expected one file of jobs, as in: inferometer suite jobs.toml --out results; found {}",
         files.empty() ? "none" : join(files));
  }
  if (job.out.empty()) fail(ErrorKind::usage, "expected a folder for the results. Add --out DIR");
}

const Command suite_command{.name = "suite",
                            .operands = "FILE --out DIR",
                            .summary = "Many jobs from a TOML file, here or on a cluster",
                            .groups = {OptionGroup::suite, OptionGroup::general},
                            .examples =
                                "  inferometer suite jobs.toml --out results\n"
                                "  inferometer suite jobs.toml --out results --scheduler tls://head:8786\n",
                            .check = check_suite};

void check_report(const Job& job) {
  if (job.arguments.operands.empty())
    fail(ErrorKind::usage, "expected the results to show: files that --json wrote, or a folder of them");
}

const Command report_command{.name = "report",
                             .operands = "RESULT...",
                             .summary = "Saved results as a table, as trends, or for a tracker",
                             .groups = {OptionGroup::reporting},
                             .fields = {&default_job().json, &default_job().csv, &default_job().markdown,
                                        &default_job().html, &default_job().quiet, &default_job().tags},
                             .examples =
                                 "  inferometer report result.json --html result.html\n"
                                 "  inferometer report monday.json tuesday.json\n"
                                 "  inferometer report results/ --csv results.csv --html results.html\n"
                                 "  inferometer report history/ --over commit --html trends.html\n"
                                 "  inferometer report result.json --export bencher\n",
                             .check = check_report};

/// A line that starts with `as TOOL` makes no job here, since its flags are the tool's own.
void check_as(const Job& /*job*/) {
  fail(ErrorKind::usage, "expected a tool's name right after `as`. `inferometer as --help` lists the tools");
}

const Command as_command{.name = "as",
                         .operands = "TOOL ARGS...",
                         .summary = "A vendor tool's own flags, lines and exit codes",
                         .examples =
                             "  inferometer as benchmark_model --graph=model.tflite --num_threads=2\n"
                             "  inferometer as rtvm --help\n",
                         .check = check_as};

/// It is no Error, which a comparison would lay on one subject.
struct CopiesAreTimed : std::exception {
  explicit CopiesAreTimed(bool filled) : has_filled_cache(filled) {}
  bool has_filled_cache;
};

/// Where a runtime cannot leave its copies out of a run, there is no `compute` time. The job then starts again, and
/// times every subject end to end, so that they are still measured alike.
Result::Body perform_in_true_mode(const Job& job, const StudyContext& context) {
  if (job.timing.timed != Timed::compute || !job.command->takes(option_for(&default_job().timing.timed)))
    return job.command->perform(job, context);
  try {
    StudyContext watched = context;
    watched.worker.on_timed_copies = [](bool has_filled_cache) { throw CopiesAreTimed(has_filled_cache); };
    return job.command->perform(job, watched);
  } catch (const CopiesAreTimed& found) {
    Job end_to_end = job;
    end_to_end.timing.timed = Timed::end_to_end;
    Result::Body body = job.command->perform(end_to_end, context);
    const Notice notice{"cache_filled_first",
                        "the cache was empty, but the load that showed the runtime's copies filled it, so the load "
                        "times are those of a hit. To time a miss, use an empty cache with --timed end-to-end."};
    if (found.has_filled_cache) std::visit([&](auto& each) { each.notices.push_back(notice); }, body);
    return body;
  }
}

Named<std::string> describe_work(const Arguments& arguments) {
  const Job& job = default_job();
  const Subject& subject = job.shared.subject;
  Named<std::string> work;
  for (const void* field : std::initializer_list<const void*>{&job.data.inputs, &job.data.cases, &job.data.prompt,
                                                              &job.data.ranges, &job.timing.pause, &job.shared.cpus,
                                                              &subject.parts, &subject.library, &subject.runtime}) {
    const Option& option = option_for(field);
    std::vector<std::string> values = arguments.all(option);
    // The Python package passes an array in a temporary folder, which is another for each call.
    for (std::string& value : values) {
      const std::string folder = fs::path(value).parent_path().filename();
      if (option.role == FileRole::data && folder.starts_with("inferometer-")) value = fs::path(value).filename();
    }
    const bool is_told = field == &subject.runtime && arguments.text(option).find("==") == std::string::npos;
    if (!values.empty() && !is_told) work.emplace_back(option.name, join(values, " "));
  }
  return work;
}

}  // namespace

std::span<const Command* const> all_commands() {
  static constexpr std::array commands{&run_command,    &inspect_command,  &check_command,    &compare_command,
                                       &tune_command,   &profile_command,  &capacity_command, &suite_command,
                                       &report_command, &runtimes_command, &as_command};
  return commands;
}

const Command& find_command(std::string_view name) {
  std::vector<std::string> names;
  for (const Command* command : all_commands()) {
    if (command->name == name) return *command;
    names.emplace_back(command->name);
  }
  std::error_code ignored;
  fail(ErrorKind::usage, "there is no command '{}'. The commands are: {}.{}", name, join(names),
       fs::exists(name, ignored) ? format(" To time that model: inferometer run {}", name) : did_you_mean(name, names));
}

Job make_job(const Arguments& arguments) { return make_job(find_command(arguments.command), arguments); }

StudyContext context_for(const Job& job) {
  const fs::path program = fs::read_symlink("/proc/self/exe");
  return {.worker = {.program = program, .timeout = job.timeout, .echo = job.verbose ? echo_to_stderr : nullptr}};
}

void echo_to_stderr(std::string_view text) { std::fputs(printable(text).c_str(), stderr); }

Result perform_job(const Job& job, StudyContext context, const Study& study) {
  Result result = begin_result(std::string(job.command->name));
  std::vector<Notice> notices;
  context.worker.on_notice = [&](const Notice& notice) { add_notice(notices, notice); };
  if (context.lists_libraries)
    context.worker.on_libraries = [&](std::span<const std::string> paths) { add_libraries(result.host, paths); };
  const auto failure =
      failure_of([&] { result.body = study ? study(job, context) : perform_in_true_mode(job, context); });
  if (failure) result.body = ErrorResult{*failure, std::move(notices)};
  result.tags = tags_of(job.arguments);
  result.work = describe_work(job.arguments);
  if (job.arguments.aliases.empty()) return result;

  // The paths are all over the result, its messages included.
  std::vector<PathAlias> aliases = job.arguments.aliases;
  for (PathAlias& alias : aliases) {
    for (std::string* text : {&alias.folder, &alias.name}) {
      const std::string quoted = to_text(Json(*text));
      *text = quoted.substr(1, quoted.size() - 2);
    }
  }
  return parse_result(as_named(result.json(), aliases));
}

Named<std::string> tags_of(const Arguments& arguments) {
  Named<std::string> tags;
  for (const std::string& tag : arguments.all(option_for(&default_job().tags))) {
    const std::size_t sign = tag.find('=');
    if (sign != std::string::npos && !find_named(tags, tag.substr(0, sign)))
      tags.emplace_back(tag.substr(0, sign), tag.substr(sign + 1));
  }
  return tags;
}

}  // namespace inferometer
