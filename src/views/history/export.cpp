#include "views/history/export.hpp"

#include <algorithm>
#include <map>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/json.hpp"
#include "views/history/identity.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

/// Bencher refuses a name of more than 1,024 bytes.
constexpr std::size_t longest_name = 1000;

std::string within_limit(std::string name) {
  if (name.size() <= longest_name) return name;
  const std::string digest = digest_of(as_bytes(name));
  name.resize(longest_name - digest.size());
  while ((name.back() & 0x80) != 0) name.pop_back();  // a letter must not be cut in two
  return name + " " + digest;
}

/// A tracker knows the machine itself, so a name has the host only where two rows would clash.
std::map<std::string, const Row*> latest_by_name(std::span<const Row> rows) {
  std::map<std::string, std::vector<const Row*>> by_identity;
  for (const Row& row : rows) {
    if (!measures_of(row).empty()) by_identity[identity_of(row)].push_back(&row);
  }
  std::map<std::string, const Row*> latest;
  for (const auto& [identity, alike] : by_identity) {
    const Row& first = *alike[0];
    const bool has_hosts =
        std::ranges::any_of(alike, [&](const Row* each) { return host_of(*each) != host_of(first); });
    for (const Row* row : alike) {
      const Row*& place = latest[within_limit(identity + (has_hosts ? ", on " + host_of(*row) : ""))];
      if (place == nullptr || row->started >= place->started) place = row;
    }
  }
  return latest;
}

/// Bencher's own measure `latency` is in nanoseconds, and the other times follow it.
Json bencher_measures(const Row& row) {
  Json measures(Json::Kind::object);
  for (const Measure& measure : measures_of(row)) {
    const double scale = measure.unit == Unit::ms ? 1e6 : 1;
    Json metrics(Json::Kind::object);
    metrics.add("value", Json(measure.value * scale));
    if (const auto& interval = measure.interval) {
      metrics.add("lower_value", Json(interval->low * scale));
      metrics.add("upper_value", Json(interval->high * scale));
    }
    measures.add(measure.name == "median" ? "latency" : replaced(measure.name, " ", "-"), std::move(metrics));
  }
  return measures;
}

Json bencher_variants(const Row& row) {
  Json variant(Json::Kind::object);
  variant.add("measures", bencher_measures(row));
  Json variants(Json::Kind::list);
  variants.add(std::move(variant));
  return variants;
}

/// That action takes one direction for a whole file, so only costs go there.
void add_action_entries(Json& list, const std::string& name, const Row& row) {
  std::vector<std::string> extra = describe_tags(row.tags);
  extra.push_back(format("{} {} on {}", std::string(row.runtime), std::string(row.runtime_version), host_of(row)));
  if (!row.finding.empty()) extra.push_back(row.finding);
  for (const Measure& measure : measures_of(row)) {
    if (!measure.is_cost) continue;
    const double scale = measure.unit == Unit::bytes ? 1e-6 : 1;
    Json entry(Json::Kind::object);
    entry.add("name", Json(format("{}: {}", name, measure.name)));
    entry.add("unit", Json(measure.unit == Unit::ms ? "ms" : measure.unit == Unit::bytes ? "MB" : "x"));
    entry.add("value", Json(measure.value * scale));
    if (const auto& interval = measure.interval)
      entry.add("range",
                Json(format("± {:.3g}", std::max(measure.value - interval->low, interval->high - measure.value))));
    entry.add("extra", Json(join(extra, "\n")));
    list.add(std::move(entry));
  }
}

}  // namespace

std::string export_rows(std::span<const Row> rows, std::string_view tracker) {
  const bool is_bencher = tracker.starts_with("bencher");
  Json document(is_bencher ? Json::Kind::object : Json::Kind::list);
  for (const auto& [name, row] : latest_by_name(rows)) {
    if (!is_bencher) add_action_entries(document, name, *row);
    if (is_bencher) document.add(name, tracker == "bencher" ? bencher_variants(*row) : bencher_measures(*row));
  }
  if ((is_bencher ? document.fields() : document.items()).empty())
    fail(ErrorKind::file, "--export: these results have no figure that {} takes. Give those of run or compare",
         tracker);
  return to_text(document, 2) + '\n';
}

}  // namespace inferometer
