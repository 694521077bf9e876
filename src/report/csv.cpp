#include "report/csv.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "report/articles/words.hpp"
#include "report/rows.hpp"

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

using Cells = std::vector<std::string>;

std::string cell_of(const Node* value) {
  switch (value == nullptr ? Node::Kind::null : value->kind()) {
    case Node::Kind::null: return "";
    case Node::Kind::flag: return value->flag() ? "true" : "false";
    case Node::Kind::number: return format("{}", value->number());
    case Node::Kind::list: return csv_field(join(value->texts(), " "));
    default: return csv_field(value->text());
  }
}

/// These fields of a record, after `cells`.
Cells with_fields(Cells cells, const Node& record, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) cells.push_back(cell_of(record.find(key)));
  return cells;
}

class Sheet {
 public:
  explicit Sheet(OutputFile& file) : file_(file) {}

  void header(std::string_view names) { (text_ += names) += '\n'; }
  void row(const Cells& cells) {
    (text_ += join(cells, ",")) += '\n';
    if (text_.size() > 1 << 16) flush();
  }
  void flush() { file_.write(std::exchange(text_, {})); }

 private:
  OutputFile& file_;
  std::string text_;
};

Cells subject_cells(const Node& record) {
  return {csv_field(record["subject"]["label"].text()), csv_field(record["subject"]["runtime"]["name"].text())};
}

void add_rows(Sheet& sheet, std::span<const Node> rows) {
  sheet.row(Cells(row_columns().begin(), row_columns().end()));
  for (const Node& row : rows) {
    Cells cells;
    for (const std::string_view column : row_columns()) cells.push_back(cell_of(row.find(column)));
    sheet.row(cells);
  }
}

void add_cases(Sheet& sheet, const Document& check) {
  sheet.header(cases_header);
  const Cells subject = subject_cells(check.root);
  check.for_each_case([&](const Node& each) {
    const Cells start = with_fields(subject, each, {"name", "passed", "label", "predicted"});
    const auto add = [&](const Node& output) {
      sheet.row(with_fields(start, output,
                            {"name", "passed", "elements", "mismatches", "max_abs_error", "max_rel_error", "cosine",
                             "mean_bias", "problem"}));
    };
    for (const Node& output : each["outputs"].items()) add(output);
    if (each["outputs"].items().empty()) add(Node(Node::Kind::object));
  });
}

void add_operators(Sheet& sheet, const Node& result) {
  sheet.header(operators_header);
  const auto add = [&](const Node& profile) {
    for (const Node& each : profile["operators"].items()) {
      sheet.row(with_fields(subject_cells(profile), each, {"name", "type", "calls", "mean_ms", "share", "opaque"}));
    }
  };
  add(result);
  for (const Node& other : result.items("others")) add(other);
}

void add_steps(Sheet& sheet, const Node& result) {
  sheet.header(steps_header);
  const Cells start = with_fields(subject_cells(result), result["bound"], {"percent", "ms"});
  for (const Node& step : result["steps"].items()) {
    const Cells own = with_fields(
        start, step, {"offered_per_s", "achieved_per_s", "utilisation", "unserved", "held", "percentile_ms"});
    sheet.row(with_fields(own, step["latency"], {"runs", "median_ms", "mean_ms"}));
  }
}

void add_tensors(Sheet& sheet, const Node& result) {
  sheet.header(tensors_header);
  for (const Node& entry : result["entries"].items()) {
    for (const std::string role : {"input", "output"}) {
      for (const Node& tensor : entry[role + "s"].items()) {
        Cells cells = with_fields({csv_field(entry.text("name")), role}, tensor, {"name", "dtype"});
        const std::string type = describe_type(tensor);
        cells.push_back(csv_field(type.substr(type.find('['))));
        sheet.row(cells);
      }
    }
  }
}

void add_runtimes(Sheet& sheet, const Node& result) {
  sheet.header(runtimes_header);
  for (const Node& runtime : result["runtimes"].items()) {
    sheet.row(
        with_fields({}, runtime, {"name", "installed", "version", "library", "devices", "formats", "precisions"}));
  }
}

void add_table(Sheet& sheet, const Presentation& presentation) {
  const auto& only = presentation.only;
  const std::string command = only && !only->root.has("error") ? only->command : "";
  if (command == "check") return add_cases(sheet, *only);
  if (command == "profile") return add_operators(sheet, only->root);
  if (command == "capacity") return add_steps(sheet, only->root);
  if (command == "inspect") return add_tensors(sheet, only->root);
  if (command == "runtimes") return add_runtimes(sheet, only->root);
  add_rows(sheet, presentation.rows);
}

}  // namespace

std::string csv_field(std::string_view text) {
  // A spreadsheet would take these for the start of a formula.
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field.find_first_of(",;\"\t\r\n") == std::string::npos ? field : format("\"{}\"", field);
}

bool is_result_csv(std::string_view text) {
  // Earlier releases had fewer columns, so the first few tell.
  const std::string rows_header = join(Cells(row_columns().begin(), row_columns().begin() + 5), ",");
  const std::array<std::string_view, 6> headers{rows_header,  cases_header,   operators_header,
                                                steps_header, tensors_header, runtimes_header};
  return std::ranges::any_of(headers, [&](std::string_view header) { return text.starts_with(header); });
}

void write_csv(const Presentation& presentation, OutputFile& file) {
  Sheet sheet(file);
  add_table(sheet, presentation);
  sheet.flush();
}

}  // namespace inferometer
