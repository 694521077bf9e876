// Counters that a test cannot make the kernel move, in a folder laid out as the kernel's.

#include "study/timing_watch.hpp"

#include <unistd.h>

#include <fstream>

#include <doctest/doctest.h>

#include "core/text.hpp"

using namespace inferometer;
using namespace std::chrono_literals;

namespace {

struct KernelFiles {
  KernelFiles() = default;
  KernelFiles(const KernelFiles&) = delete;
  KernelFiles& operator=(const KernelFiles&) = delete;
  ~KernelFiles() {
    std::error_code ignored;
    fs::remove_all(root, ignored);
  }

  void write(const fs::path& file, std::string_view text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text << '\n';
  }

  fs::path root = fs::temp_directory_path() / format("inferometer-watch-{}", getpid());
  /// A hundred runs in a second, a third of which the thread had no CPU.
  Block block{.samples = std::vector<Sample>(100, {10'000'000, 10'000'000}), .wall = 1s, .span = 1s, .queued = 333ms};
};

std::vector<Notice> notices_of(const TimingWatch& watch) {
  std::vector<Notice> notices;
  watch.add_notices(notices, {.device = "cpu", .settings = {.threads = {1}}});
  return notices;
}

}  // namespace

TEST_CASE_FIXTURE(KernelFiles, "a quota that throttles is named, in place of a busy machine") {
  std::string group = "sys/fs/cgroup/pod/";
  std::string before = "nr_throttled 3\nthrottled_usec 7000000";
  std::string after = "nr_throttled 9\nthrottled_usec 7330000";
  SUBCASE("version 2") {
    write("proc/self/cgroup", "0::/pod/app");
    write(group + "cpu.max", "50000 100000");
  }
  SUBCASE("version 1") {
    write("proc/self/cgroup", "3:cpu,cpuacct:/");
    group = "sys/fs/cgroup/cpu,cpuacct/";
    write(group + "cpu.cfs_quota_us", "50000");
    write(group + "cpu.cfs_period_us", "100000");
    before = "throttled_time 7000000000";
    after = "throttled_time 7330000000";
  }
  write(group + "cpu.stat", before);
  TimingWatch watch(false, root);
  watch.resume();
  watch.add(block);
  CHECK(notices_of(watch).at(0).code == "busy_machine");

  write(group + "cpu.stat", after);
  watch.add(block);
  const auto notices = notices_of(watch);
  REQUIRE(notices.size() == 1);
  CHECK(notices[0].code == "cpu_throttled");
  CHECK(notices[0].message.find("quota of 0.5 stopped this container's processes for 330 ms") != std::string::npos);
}

TEST_CASE_FIXTURE(KernelFiles, "energy is of the packages during the timed runs, across a counter's wrap") {
  const auto set = [&](const std::string& zone, std::string_view name, std::string_view microjoules) {
    write("sys/class/powercap/intel-rapl:" + zone + "/name", name);
    write("sys/class/powercap/intel-rapl:" + zone + "/max_energy_range_uj", "262143000000");
    write("sys/class/powercap/intel-rapl:" + zone + "/energy_uj", microjoules);
  };
  TimingWatch without(false, root);
  without.add(block);
  CHECK_FALSE(without.joules_per_run());

  set("0", "package-0", "1000000");
  set("0:0", "core", "0");
  set("1", "package-1", "262140000000");
  TimingWatch watch(false, root);
  set("0", "package-0", "5000000");  // used while loading
  watch.resume();
  set("0", "package-0", "25000000");
  set("0:0", "core", "15000000");
  set("1", "package-1", "7000000");
  watch.add(block);
  CHECK(watch.joules_per_run().value_or(0) == doctest::Approx((20.0 + 10.0) / 100));
}

TEST_CASE_FIXTURE(KernelFiles, "waiting that falls between the runs is not counted as a part of them") {
  // Of the second, the work took 667 ms, and 133 ms of the waiting fell into the runs.
  block.samples.assign(100, {8'000'000, 8'000'000});
  TimingWatch watch(false, root);
  watch.add(block);
  CHECK(watch.mean_waiting_ms({}, {.device = "cpu", .settings = {.threads = {1}}}).value() == doctest::Approx(1.33));
}

TEST_CASE_FIXTURE(KernelFiles, "waiting for the model's own threads is not blamed on the machine") {
  block.cpu = 1s;
  block.thread_cpu = 667ms;
  TimingWatch watch(false, root);
  watch.add(block);
  CHECK(notices_of(watch).empty());
}
