#include "views/csv.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "result/json.hpp"

namespace inferometer {
namespace {

constexpr std::string_view cases_header =
    "subject,runtime,case,case_passed,label,predicted,output,passed,elements,mismatches,max_abs_error,"
    "max_rel_error,cosine,mean_bias,problem";
constexpr std::string_view operators_header = "subject,runtime,operator,type,calls,mean_ms,share,opaque";
constexpr std::string_view steps_header =
    "subject,runtime,bound_percent,bound_ms,offered_per_s,achieved_per_s,utilisation,unserved,held,"
    "percentile_ms,runs,median_ms,mean_ms";
constexpr std::string_view tensors_header = "entry,role,name,dtype,shape";
constexpr std::string_view runtimes_header = "name,installed,version,library,devices,formats,precisions";
constexpr std::string_view rows_header_start = "result,command,status,subject,runtime";

std::string csv_cell(const std::string& text) { return csv_field(text); }
std::string csv_cell(const std::vector<std::string>& words) { return csv_field(join(words, " ")); }

template <class Number>
  requires std::is_arithmetic_v<Number>
std::string csv_cell(Number value) {
  return std::isfinite(value) ? format("{}", value) : "";
}

template <class Number>
std::string csv_cell(const std::optional<Number>& value) {
  return value ? csv_cell(*value) : "";
}

std::string csv_cell(const Json& value) {
  switch (value.kind()) {
    case Json::Kind::flag: return csv_cell(value.flag());
    case Json::Kind::number: return csv_cell(value.number());
    case Json::Kind::text: return csv_cell(value.text());
    case Json::Kind::list: {
      std::vector<std::string> words;
      for (const Json& item : value.items()) words.push_back(item.text());
      return csv_cell(words);
    }
    case Json::Kind::object: {
      std::vector<std::string> pairs;
      for (const Json& field : value.fields()) pairs.push_back(format("{}={}", field.key(), field.text()));
      return csv_field(join(pairs));
    }
    default: return "";
  }
}

class Sheet {
 public:
  explicit Sheet(OutputFile& file) : file_(file) {}

  void line(std::string_view text) {
    (text_ += text) += '\n';
    if (text_.size() > 1 << 16) flush();
  }
  void row(const auto&... values) { line(join(std::array{csv_cell(values)...}, ",")); }
  void flush() { file_.write(std::exchange(text_, {})); }

 private:
  OutputFile& file_;
  std::string text_;
};

void add_rows(Sheet& sheet, std::span<const Row> rows) {
  const auto add = [&](const Json& row, bool is_header) {
    std::vector<std::string> cells;
    for (const Json& column : row.fields()) cells.push_back(is_header ? column.key() : csv_cell(column));
    sheet.line(join(cells, ","));
  };
  add(to_json(Row{}), true);
  for (const Row& row : rows) add(to_json(row), false);
}

void add_details(Sheet& sheet, const CheckResult& result) {
  sheet.line(cases_header);
  result.cases.for_each([&](const CaseCheck& each) {
    const auto add = [&](const auto&... figures) {
      sheet.row(result.subject.label, result.subject.runtime.name, each.name, each.passed, each.label, each.predicted,
                figures...);
    };
    for (const OutputCheck& output : each.outputs) {
      add(output.name, output.passed, output.elements, output.mismatches, output.max_abs_error, output.max_rel_error,
          output.cosine, output.mean_bias, output.problem);
    }
    const std::string none;
    if (each.outputs.empty()) add(none, none, none, none, none, none, none, none, none);
  });
}

void add_details(Sheet& sheet, const ProfileResult& result) {
  sheet.line(operators_header);
  for (std::size_t i = 0; i <= result.others.size(); ++i) {
    const SubjectRecord& subject = result.profile(i).subject;
    for (const OperatorRecord& each : result.profile(i).operators)
      sheet.row(subject.label, subject.runtime.name, each.name, each.type, each.calls, each.mean_ms, each.share,
                each.opaque);
  }
}

void add_details(Sheet& sheet, const CapacityResult& result) {
  sheet.line(steps_header);
  for (const CapacityStep& step : result.steps) {
    const Traffic& traffic = step.traffic;
    sheet.row(result.subject.label, result.subject.runtime.name, result.bound.percent, result.bound.ms,
              traffic.offered_per_s, traffic.achieved_per_s, traffic.utilisation, traffic.unserved, traffic.held,
              step.percentile_ms, step.latency.runs, step.latency.median_ms, step.latency.mean_ms);
  }
}

void add_details(Sheet& sheet, const InspectResult& result) {
  sheet.line(tensors_header);
  for (const ModelEntry& entry : result.entries) {
    for (const std::string role : {"input", "output"}) {
      for (const TensorInfo& tensor : role == "input" ? entry.inputs : entry.outputs) {
        const std::string type = describe(tensor);
        sheet.row(entry.name, role, tensor.name, std::string(to_string(tensor.dtype)), type.substr(type.find('[')));
      }
    }
  }
}

void add_details(Sheet& sheet, const RuntimesResult& result) {
  sheet.line(runtimes_header);
  for (const RuntimeRecord& each : result.runtimes)
    sheet.row(each.name, each.installed, each.version, each.library, each.devices, each.formats, each.precisions);
}

}  // namespace

std::string csv_field(std::string_view text) {
  // A spreadsheet would take these for the start of a formula.
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field.find_first_of(",;\"\t\r\n") == std::string::npos ? field : format("\"{}\"", field);
}

bool is_result_csv(std::string_view text) {
  const std::array headers{rows_header_start, cases_header,   operators_header,
                           steps_header,      tensors_header, runtimes_header};
  return std::ranges::any_of(headers, [&](std::string_view header) { return text.starts_with(header); });
}

void write_csv(const Presentation& presentation, OutputFile& file) {
  Sheet sheet(file);
  const auto add = [&](const auto& body) {
    if constexpr (requires { add_details(sheet, body); }) return add_details(sheet, body);
    add_rows(sheet, presentation.rows);
  };
  presentation.only ? std::visit(add, presentation.only->body) : add_rows(sheet, presentation.rows);
  sheet.flush();
}

}  // namespace inferometer
