#include "report/document.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"

namespace inferometer {
namespace {

constexpr std::array<std::string_view, 11> commands{"run",      "inspect", "check",  "compare",  "tune", "profile",
                                                    "capacity", "suite",   "report", "runtimes", "error"};

std::string command_of(const Node& root) {
  constexpr std::string_view prefix = "inferometer.";
  const Node* field = root.kind() == Node::Kind::object ? root.find("schema") : nullptr;
  if (field == nullptr || field->kind() != Node::Kind::text || !field->text().starts_with(prefix)) {
    fail(ErrorKind::file, "this JSON is not a result: expected a \"schema\" such as \"inferometer.run/1\"");
  }
  const std::vector<std::string> parts = split(field->text().substr(prefix.size()), '/');
  const bool is_known = parts.size() == 2 && parts[1] == "1" && std::ranges::count(commands, parts[0]) != 0;
  // `as`, and any later command, can fail like the others.
  if (!is_known && !(parts.back() == "1" && root.has("error"))) {
    fail(ErrorKind::file, "this release does not know the format \"{:.80}\". Read it with a newer inferometer",
         field->text());
  }
  return parts[0];
}

ExitCode exit_code_of_error(const Node& record) {
  const std::string& kind = record["error"]["kind"].text();
  return kind == "usage" || kind == "file" || kind == "unavailable" ? refused : runtime_failed;
}

Node parse_mapped(const MappedFile& mapped, const CaseVisitor& on_case) {
  std::size_t count = 0;
  Node root = parse_json(as_text(mapped.bytes()), [&](const Node& each) {
    if (on_case) on_case(each);
    if (++count % 1024 == 0) mapped.release_pages();
  });
  mapped.release_pages();
  return root;
}

}  // namespace

Document parse_document(std::string json) {
  Document document{.root = parse_json(json)};
  document.command = command_of(document.root);
  document.for_each_case = [json = std::move(json)](const CaseVisitor& visit) { parse_json(json, visit); };
  return document;
}

Document read_document(const fs::path& file) {
  const MappedFile mapped(file);
  return with_context(file.string(), [&] {
    Document document{.root = parse_mapped(mapped, {}), .file = file};
    document.command = command_of(document.root);
    document.for_each_case = [mapped](const CaseVisitor& visit) { parse_mapped(mapped, visit); };
    return document;
  });
}

ExitCode exit_code_of(const Document& document) {
  const Node& root = document.root;
  if (root.has("error")) return exit_code_of_error(root);
  if (document.command == "check") return root["passed"].flag() ? done : check_failed;
  if (document.command == "run") {
    return root.has("latency") && (!root.has("check") || root["check"]["passed"].flag()) ? done : check_failed;
  }
  if (document.command == "capacity") return root.number("rate_per_s") > 0 ? done : check_failed;
  if (document.command != "compare") return done;
  const std::string gate = root.text("gate");
  ExitCode code = gate == "fail" ? check_failed : gate == "undecided" ? undecided : done;
  for (const Node& entry : root["entries"].items()) {
    if (entry.has("error")) code = graver(code, exit_code_of_error(entry));
  }
  return code;
}

}  // namespace inferometer
