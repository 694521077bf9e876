#include "views/outputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "core/exit_code.hpp"
#include "core/streams.hpp"
#include "job/file_guard.hpp"
#include "models/model.hpp"
#include "result/json.hpp"
#include "views/csv.hpp"
#include "views/history/export.hpp"
#include "views/messages.hpp"
#include "views/own_files.hpp"

namespace inferometer {
namespace {

/// Catches an option whose path was left out, so that it took the next word.
void refuse_forgotten_paths(const Arguments& arguments) {
  for (const Option& option : all_options()) {
    const std::string path = arguments.text(option);
    if (!option.is_written() || path.empty() || stream_behind(path)) continue;
    const bool is_result = arguments.command == "report" && is_saved_result(path);
    if (!is_result && !is_model_file(path)) continue;
    fail(ErrorKind::usage, "--{0} takes the path to write to, and {1} is a {2}. For stdout, use --{0} -", option.name,
         path, is_result ? "saved result" : "model");
  }
}

}  // namespace

void Outputs::open(const Arguments& arguments) {
  quiet_ = arguments.has(option_for(&default_job().quiet));
  is_remote_ = arguments.has(option_for(&default_job().via));
  std::vector<const Option*> views;
  for (const Option& option : all_options()) {
    if (option.role < FileRole::trace || !arguments.has(option)) continue;
    if (option.role == FileRole::view) views.push_back(&option);
    if (!is_stdout(arguments.text(option)) || !views_.empty()) continue;
    stdout_user_ = &option;
    // Stdout can harm no file, so it gets even the refusal of another output.
    if (option.role == FileRole::view) views_.try_emplace(&option, "-");
  }
  refuse_forgotten_paths(arguments);
  const fs::path out = arguments.text(option_for(&default_job().out));
  const auto lies_in_out = [&](const Option* view) {
    return final_target(arguments.text(*view)).parent_path() == final_target(out);
  };
  if (arguments.command == "suite" && !out.empty() && std::ranges::any_of(views, lies_in_out)) {
    std::error_code ignored;  // the suite reports a folder that cannot be made
    fs::create_directories(out, ignored);
  }
  for (const Option* view : views) views_.try_emplace(view, arguments.text(*view));
  if (const Option& samples = option_for(&default_job().samples); arguments.has(samples))
    samples_.emplace(arguments.text(samples));
}

void Outputs::guard(const Arguments& arguments, const JobFiles& job) try {
  FileGuard guard;
  guard.add(job);
  guard_views(arguments, guard);
  if (arguments.command != "report") return;
  if (arguments.has(option_for(&default_job().tracker))) guard.writes(fs::path("-"), "--export");
  for (const std::string& result : arguments.operands) guard.reads(result, "a result");
} catch (const Error&) {
  std::erase_if(views_, [&](const auto& view) { return view.first != stdout_user_; });
  throw;
}

ReportResult Outputs::present_saved(const Job& report) {
  const bool shows_trends = report.tracker.empty() || views_.contains(&option_for(&default_job().html)) ||
                            views_.contains(&option_for(&default_job().markdown));
  if (!report.over.empty() && !shows_trends)
    fail(ErrorKind::usage,
         "--over orders trends, but --export writes only each subject's latest result, by time. "
         "Leave out --over, or add --html PATH");
  presented_ = inferometer::present_saved(report.arguments.operands, report.over);
  if (!report.tracker.empty()) exported_ = export_rows(presented_->rows, report.tracker);
  return {presented_->rows, presented_->view.notices};
}

const Presentation& Outputs::presentation(const Result& result) {
  if (!presented_) presented_ = present(result);
  return *presented_;
}

void Outputs::commit(const Option& option, const Result& result) {
  const auto* failed = result.as<ErrorResult>();
  if (option.role == FileRole::samples && samples_ && failed == nullptr) samples_->commit();
  const auto view = views_.find(&option);
  if (view == views_.end()) return;
  OutputFile& file = view->second;
  if (failed != nullptr && !may_hold_failure(file, failed->error)) return;
  if (option.field == &default_job().json) write_json(result, file);
  if (option.field == &default_job().csv) write_csv(presentation(result), file);
  if (option.field == &default_job().markdown) file.write(to_markdown(presentation(result).view));
  if (option.field == &default_job().html) file.write(to_html(presentation(result).view));
  file.commit();
}

void Outputs::write(const Result& result) {
  const auto* failed = result.as<ErrorResult>();
  if (failed != nullptr) print_message("error", failed->error.message);
  // The files come first, since a closed pipe on stdout ends the program. One that fails does not cost the others.
  std::optional<Error> unwritten;
  for (const bool to_stdout : {false, true}) {
    for (const Option& option : all_options()) {
      try {
        if ((&option == stdout_user_) == to_stdout) commit(option, result);
      } catch (const Error& error) {
        unwritten = error;
      }
    }
  }
  if (stdout_user_ == nullptr && failed == nullptr) {
    const bool bold = allows_colour(STDOUT_FILENO);
    std::string text = is_remote_ ? printable(format("On {} ({}):\n", result.host.name, result.host.architecture)) : "";
    text += !exported_.empty()                     ? exported_
            : result.as<ReportResult>() != nullptr ? to_text(presented_->view, brief, bold)
                                                   : to_text(view_of(result), live, bold);
    if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
      fail(ErrorKind::file, "cannot write to stdout: {}", system_reason());
    }
  }
  if (!quiet_) {
    if (stdout_user_ == nullptr && !result.notices().empty()) std::fputs("\n", stderr);
    for (const Notice& notice : result.notices()) print_message("note", notice.message);
  }
  if (unwritten) throw Error(*unwritten);
}

void Outputs::write_files(const Result& result) {
  for (const Option& option : all_options()) commit(option, result);
}

void write_json(const Result& result, OutputFile& file) {
  write_json(result, [&](std::string_view piece) { file.write(piece); });
}

bool may_hold_failure(const OutputFile& file, const Failure& failure) {
  return exit_code_of(failure.kind) != refused || file.target().empty() || is_free_for_view(file.target());
}

}  // namespace inferometer
