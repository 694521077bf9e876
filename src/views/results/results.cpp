#include "views/results/results.hpp"

#include <algorithm>

#include <boost/pfr/core.hpp>

#include "core/text.hpp"
#include "core/units.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

template <Literal label, Unit unit, Literal detail>
void add_listed(View& view, const ListedFigure<label, unit, detail>& figure) {
  if (figure) view.figure(label.text.data(), format_in(unit, *figure), format(" {}", detail.text.data()));
}

void add_listed(View& /*view*/, const auto& /*other_field*/) {}

/// The listed figures follow the view's other figures, or else all its blocks.
void add_listed_figures(View& view, const auto& body) {
  const auto is_figure = [](const View::Block& block) { return std::holds_alternative<Figure>(block.content); };
  const auto last = std::ranges::find_if(view.blocks.rbegin(), view.blocks.rend(), is_figure);
  const auto place = last == view.blocks.rend() ? view.blocks.end() : last.base();
  View listed;
  boost::pfr::for_each_field(body, [&](const auto& field) { add_listed(listed, field); });
  view.blocks.insert(place, listed.blocks.begin(), listed.blocks.end());
}

/// On the terminal, the caller prints the error to stderr.
void describe_error(View& view, const std::string& command, const std::string& message) {
  view.title = "No result";
  view.fail(command == "error" ? "inferometer failed" : format("inferometer {} failed", command), first_line(message));
  // After its first line, a message has what the runtime printed.
  if (const std::size_t end = message.find('\n'); end != std::string::npos)
    view.remark(message.substr(end + 1), documents);
}

}  // namespace

View view_of(const Result& result) {
  View view{.title = "Result of " + result.command, .notices = result.notices(), .tags = describe_tags(result.tags)};
  std::visit(
      [&](const auto& body) {
        if constexpr (requires { describe(view, body); }) describe(view, body);
        add_listed_figures(view, body);
      },
      result.body);
  const auto* error = result.as<ErrorResult>();
  if (error != nullptr) describe_error(view, result.command, error->error.message);
  const bool measured = error == nullptr && result.command != "inspect" && result.command != "runtimes";
  view.provenance = format("{} on {} ({}, {}) at {}, by inferometer {}.", measured ? "Measured" : "Run",
                           result.host.name, cpu_name(result.host), count_of(result.host.usable_cpus, "usable CPU"),
                           describe_time(result.started), result.version);
  return view;
}

}  // namespace inferometer
