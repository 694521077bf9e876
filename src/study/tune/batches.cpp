#include "study/tune/batches.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "data/batch.hpp"
#include "result/sweep.hpp"
#include "study/tune/space.hpp"

namespace inferometer {
namespace {

constexpr std::int64_t largest_own_batch = 1024;

/// Zero if the subject sets none.
std::int64_t batch_of(const SubjectSettings& subject, const std::set<std::string>& names) {
  for (const auto& [name, size] : subject.dims) {
    if (names.contains(name)) return size;
  }
  return 0;
}

SubjectSettings without_batch(SubjectSettings subject, const std::set<std::string>& names) {
  for (const std::string& name : names) {
    if (subject.dims.erase(name) != 0) subject.label = label_without(subject.label, name);
  }
  return subject;
}

bool leaves_batch_open(const Job& job, const std::set<std::string>& names) {
  const DataSettings& data = job.data;
  const auto is_batch = [&](const auto& dim) { return names.contains(dim.first); };
  return !names.empty() && data.inputs.empty() && data.cases.empty() && data.shapes.empty() &&
         std::ranges::none_of(data.dims, is_batch);
}

}  // namespace

ThroughputSpace throughput_space(const Job& job, const Testbed& testbed) {
  const SubjectSettings& first = job.subjects[0];
  const std::set<std::string> first_names = batch_dimensions(first);
  ThroughputSpace space;
  std::map<std::string, std::size_t> ladder_of_label;
  for (const SubjectSettings& given : job.subjects) {
    std::set<std::string> names = batch_dimensions(given);
    const bool is_open = leaves_batch_open(job, names) && batch_of(given, names) == 0;
    names.emplace(batch_dim);
    names.insert(first_names.begin(), first_names.end());
    if (!without_batch(given, names).has_sizes_of(without_batch(first, names))) {
      fail(ErrorKind::usage,
           "{} and {} differ in a size that is not the batch, so their items are not the same work. Set that size for "
           "all, with --dim",
           first.label, given.label);
    }
    space.has_given_sizes |= batch_of(given, names) != 0;
    for (const SubjectSettings& layout : runtimes_and_layouts(given, testbed)) {
      const auto [place, is_new] = ladder_of_label.emplace(without_batch(layout, names).label, space.ladders.size());
      BatchLadder& ladder = is_new ? space.ladders.emplace_back() : space.ladders[place->second];
      ladder.push_back(layout);
      for (std::int64_t size = 2; is_open && size <= largest_own_batch; size *= 2) {
        ladder.emplace_back(layout).dims[std::string(batch_dim)] = size;
        ladder.back().label += format("@{}={}", batch_dim, size);
      }
      std::ranges::stable_sort(ladder, {}, [&](const SubjectSettings& each) { return batch_of(each, names); });
    }
  }
  return space;
}

}  // namespace inferometer
