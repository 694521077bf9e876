#include "result/outcome.hpp"

#include <ctime>

#include "core/files.hpp"
#include "core/text.hpp"
#include "inferometer/version.hpp"
#include "measure/host.hpp"
#include "result/budgets.hpp"

namespace inferometer {
namespace {

ExitCode exit_code_for(const ErrorResult& result) { return exit_code_of(result.error.kind); }

ExitCode exit_code_for(const std::vector<BudgetCheck>& budgets) {
  const auto verdict = verdict_of(budgets);
  return verdict == BudgetVerdict::missed ? check_failed : verdict == BudgetVerdict::undecided ? undecided : done;
}

ExitCode exit_code_for(const RunResult& result) {
  return result.passed() ? exit_code_for(result.budgets) : check_failed;
}

ExitCode exit_code_for(const CompareResult& result) {
  if (result.best) return exit_code_for(result.entries[*result.best].budgets);  // other candidates may fail
  ExitCode code = result.gate == Gate::fail ? check_failed : result.gate == Gate::undecided ? undecided : done;
  for (const CompareEntry& entry : result.entries) {
    code = graver(code, entry.error ? exit_code_of(entry.error->kind) : exit_code_for(entry.budgets));
  }
  return code;
}

ExitCode exit_code_for(const SuiteResult& result) {
  ExitCode code = done;
  for (const SuiteJob& job : result.jobs) code = graver(code, static_cast<ExitCode>(job.exit_code));
  return code;
}

ExitCode exit_code_for(const auto& result) {
  if constexpr (requires { result.passed(); }) return result.passed() ? done : check_failed;
  return done;
}

}  // namespace

Result begin_result(std::string command) {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  gmtime_r(&now, &utc);
  return {.command = std::move(command),
          .version = std::string(version()),
          .started = format("{}-{:02}-{:02}T{:02}:{:02}:{:02}Z", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                            utc.tm_hour, utc.tm_min, utc.tm_sec),
          .host = describe_host()};
}

Result failed_result(std::string command, Failure failure) {
  Result result = begin_result(std::move(command));
  result.body = ErrorResult{std::move(failure)};
  return result;
}

std::optional<Failure> failure_of(const std::function<void()>& step) try {
  step();
  return std::nullopt;
} catch (const Error& error) {
  return Failure{error.kind(), error.what()};
} catch (const std::bad_alloc&) {
  return Failure{ErrorKind::unavailable, "there is not enough memory for this job"};
} catch (const fs::filesystem_error& error) {
  return Failure{ErrorKind::file, format("{}: {}", error.path1().string(), error.code().message())};
}

ExitCode exit_code_of(const Result& result) {
  return std::visit([](const auto& body) { return exit_code_for(body); }, result.body);
}

int Result::exit_code() const { return exit_code_of(*this); }

const std::vector<Notice>& Result::notices() const {
  return std::visit([](const auto& each) -> const std::vector<Notice>& { return each.notices; }, body);
}

}  // namespace inferometer
