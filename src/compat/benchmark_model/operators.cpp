#include "compat/benchmark_model/operators.hpp"

#include <algorithm>
#include <cmath>

#include "compat/lines.hpp"
#include "core/proto_writer.hpp"
#include "study/profile.hpp"

namespace inferometer::compat::benchmark_model {
namespace {

constexpr std::size_t top_count = 10;

std::string title(std::string_view text) { return format("{0:=<30} {1} {0:=<30}\n", "", text); }

/// A model's names stay in their cell, and are no formula to a spreadsheet.
std::string cell(std::string text, bool as_csv) {
  std::ranges::replace_if(text, [&](char c) { return c == '\n' || c == '\t' || (as_csv && c == ','); }, ' ');
  return as_csv && text.find_first_of("=+-@\"") == 0 ? "'" + text : text;
}

double sum_ms(std::span<const Node> nodes) {
  double sum = 0;
  for (const Node& node : nodes) sum += node.mean_ms;
  return sum;
}

double percent(double ms, double all_ms) { return all_ms > 0 ? 100 * ms / all_ms : 0; }

std::string node_table(std::span<const Node> nodes, double all_ms, bool as_csv) {
  std::string text = as_csv ? "node type, first, avg_ms, %, cdf%, mem KB, times called, name\n"
                            : format("\t{:>40}\t{:>9}\t{:>9}\t{:>8}\t{:>8}\t{:>10}\t[times called]\t[Name]\n",
                                     "[node type]", "[first]", "[avg ms]", "[%]", "[cdf%]", "[mem KB]");
  double so_far = 0;
  for (const Node& node : nodes) {
    const double first = node.times.first() / 1000;
    const double share = percent(node.mean_ms, all_ms);
    so_far += share;
    const std::string type = cell(node.type, as_csv);
    const std::string name = cell(node.name, as_csv);
    text += as_csv ? format("{}, {}, {}, {}%, {}%, 0, {:.0f}, {}\n", type, six_digits(first), six_digits(node.mean_ms),
                            six_digits(share), six_digits(so_far), node.calls, name)
                   : format("\t{:>40}\t{:9.3f}\t{:9.3f}\t{:7.3f}%\t{:7.3f}%\t{:10.3f}\t{:9.0f}\t{}\n", type, first,
                            node.mean_ms, share, so_far, 0.0, node.calls, name);
  }
  return text + '\n';
}

std::string type_table(std::span<const Node> nodes, bool as_csv) {
  struct Type {
    std::string name;
    std::size_t nodes = 0;
    double calls = 0;
    double ms = 0;
  };
  std::map<std::string, Type> by_name;
  for (const Node& node : nodes) {
    Type& type = by_name[node.type];
    type = {cell(node.type, as_csv), type.nodes + 1, type.calls + node.calls, type.ms + node.mean_ms};
  }
  std::vector<Type> types;
  types.reserve(by_name.size());
  for (const auto& [name, type] : by_name) types.push_back(type);
  std::ranges::stable_sort(types, std::greater(), &Type::ms);

  std::string text = as_csv ? "node type, count, avg_ms, avg %, cdf %, mem KB, times called\n"
                            : format("\t{:>40}\t{:>9}\t{:>10}\t{:>11}\t{:>11}\t{:>10}\t[times called]\n", "[Node type]",
                                     "[count]", "[avg ms]", "[avg %]", "[cdf %]", "[mem KB]");
  const double all_ms = sum_ms(nodes);
  double so_far = 0;
  for (const Type& type : types) {
    const double share = percent(type.ms, all_ms);
    so_far += share;
    text += as_csv ? format("{}, {}, {}, {}%, {}%, 0, {:.0f}\n", type.name, type.nodes, six_digits(type.ms),
                            six_digits(share), six_digits(so_far), type.calls)
                   : format("\t{:>40}\t{:9}\t{:10.3f}\t{:10.3f}%\t{:10.3f}%\t{:10.3f}\t{:9.0f}\n", type.name,
                            type.nodes, type.ms, share, so_far, 0.0, type.calls);
  }
  return text + '\n';
}

/// A ModelProfilingData message with one subgraph.
ProtoWriter to_message(const Nodes& nodes) {
  ProtoWriter graph;
  graph.integer(2, 0);
  std::int64_t order = 0;
  for (const Node& node : nodes.in_order) {
    const Times& times = node.times;
    const auto count = static_cast<std::int64_t>(times.count());
    ProtoWriter us;
    us.integer(1, std::llround(times.first())).integer(2, std::llround(times.last()));
    us.integer(3, std::llround(times.mean())).real(4, times.stddev()).real(5, times.stddev() * times.stddev());
    us.integer(6, std::llround(times.quantile(0))).integer(7, std::llround(times.quantile(1)));
    us.integer(8, std::llround(times.mean() * static_cast<double>(count))).integer(9, count);
    ProtoWriter op;
    op.text(1, node.type).message(2, us).integer(4, std::llround(node.calls)).text(5, node.name).integer(6, order++);
    graph.message(3, op);
  }
  return ProtoWriter().message(1, graph);
}

}  // namespace

Nodes load_nodes(const LoadRecord& load) {
  Nodes nodes;
  for (const auto& [phase, ms] : load.phases_ms) {
    if (phase == "library") continue;
    nodes.in_order.push_back({.name = phase, .type = phase, .mean_ms = ms});
    nodes.in_order.back().times.add(from_ms(ms));
  }
  nodes.total.add(from_ms(model_load_ms(load)));
  return nodes;
}

Nodes profile_nodes(const SubjectSettings& settings, const DataSettings& data, std::uint64_t runs,
                    Invocation& invocation) {
  using Key = std::pair<std::string, std::string>;
  Nodes nodes;
  std::map<Key, Times> times;
  const auto take = [&](std::size_t /*subject*/, const ProfiledRun& run) {
    std::map<Key, Nanoseconds> sums;
    Nanoseconds total{};
    for (const OperatorTime& call : run.operators) {
      sums[{call.name, call.type}] += call.time;
      total += call.time;
    }
    for (const auto& [key, sum] : sums) times[key].add(sum);
    nodes.total.add(total);
  };
  StudyContext context = invocation.context();
  context.on_profiled_run = take;
  const ProfileResult result = profile({.subjects = {settings}, .data = data, .timing = {.runs = runs}}, context);
  for (const OperatorRecord& op : result.first.operators) {
    nodes.in_order.push_back({op.name, op.type, op.calls, op.mean_ms, std::move(times[{op.name, op.type}])});
  }
  invocation.record(result);
  return nodes;
}

std::string to_tables(const Nodes& nodes, bool as_csv) {
  std::vector<Node> slowest = nodes.in_order;
  std::ranges::stable_sort(slowest, std::greater(), &Node::mean_ms);
  slowest.resize(std::min(slowest.size(), top_count));
  const double all_ms = sum_ms(nodes.in_order);
  const std::size_t count = nodes.in_order.size();
  return title("Run Order") + node_table(nodes.in_order, all_ms, as_csv) + title("Top by Computation Time") +
         node_table(slowest, all_ms, as_csv) + format("Number of nodes executed: {}\n", count) +
         title("Summary by node type") + type_table(nodes.in_order, as_csv) +
         format("Timings (microseconds): {}\nMemory (bytes): count=0\n{} nodes observed\n\n",
                nodes.total.summary(false), count);
}

std::string to_proto(const Nodes& loading, const Nodes& running) {
  return ProtoWriter().message(2, to_message(loading)).message(3, to_message(running)).bytes();
}

}  // namespace inferometer::compat::benchmark_model
