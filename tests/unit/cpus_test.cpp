#include "core/cpus.hpp"

#include <cstdlib>
#include <fstream>

#include <doctest/doctest.h>

#include "core/errors.hpp"
#include "measure/placement.hpp"

using namespace inferometer;

namespace {

using Ids = std::vector<int>;

/// A temporary folder that stands for "/".
class Root {
 public:
  Root() {
    std::string name = fs::temp_directory_path() / "inferometer-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  Root(const Root&) = delete;
  Root& operator=(const Root&) = delete;
  ~Root() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }
  void write(const fs::path& file, std::string_view text) const {
    fs::create_directories((path_ / file).parent_path());
    std::ofstream(path_ / file) << text << '\n';
  }
  /// Gives each CPU a file with its value.
  std::vector<Cpu> cpus_with(std::string_view file, const std::vector<std::string>& values) const {
    Ids ids;
    for (const std::string& value : values) {
      write(format("sys/devices/system/cpu/cpu{}/{}", ids.size(), file), value);
      ids.push_back(static_cast<int>(ids.size()));
    }
    return read_topology(ids, path_);
  }

 private:
  fs::path path_;
};

}  // namespace

TEST_CASE("CPU lists are read and written in the kernel's notation") {
  CHECK(parse_cpu_list("6,0-3,2") == Ids{0, 1, 2, 3, 6});
  CHECK(format_cpu_list(Ids{0, 1, 2, 3, 6}) == "0-3,6");
  for (const char* bad : {"", "-1", "3-1", "1-2-3", "1,", "a", "0-99999999"}) CHECK_FALSE(parse_cpu_list(bad));
}

TEST_CASE("three kinds of core are told apart by capacity") {
  const auto cpus = Root().cpus_with("cpu_capacity", {"380", "380", "800", "810", "1024"});
  CHECK(cpus_of_kind(cpus, "little") == Ids{0, 1});
  CHECK(cpus_of_kind(cpus, "mid") == Ids{2, 3});
  CHECK(cpus_of_kind(cpus, "big") == Ids{4});
  CHECK(best_cpus(cpus, 3) == Ids{2, 3, 4});
}

TEST_CASE("the kinds of core on real boards") {
  struct Board {
    const char* name;
    std::vector<std::string> capacities;  ///< As their owners have published them from /sys.
    Ids big;
    Ids little;
  };
  const std::vector<Board> boards{
      {"Arm Juno r0", {"446", "1024", "1024", "446", "446", "446"}, {1, 2}, {0, 3, 4, 5}},
      {"Pinebook Pro, RK3399", {"381", "381", "381", "381", "1024", "1024"}, {4, 5}, {0, 1, 2, 3}},
      {"RK3588", {"405", "405", "405", "405", "1003", "1003", "1024", "1024"}, {4, 5, 6, 7}, {0, 1, 2, 3}},
      {"Mac mini, M1", {"459", "459", "459", "459", "1024", "1024", "1024", "1024"}, {4, 5, 6, 7}, {0, 1, 2, 3}}};
  for (const Board& board : boards) {
    INFO(std::string(board.name));
    const auto cpus = Root().cpus_with("cpu_capacity", board.capacities);
    CHECK(cpus_of_kind(cpus, "big") == board.big);
    CHECK(cpus_of_kind(cpus, "little") == board.little);
    CHECK_THROWS_AS(cpus_of_kind(cpus, "mid"), Error);
    CHECK(best_cpus(cpus, board.big.size()) == board.big);
  }
}

TEST_CASE("a Snapdragon 855's three clusters are told apart by frequency alone") {
  const auto cpus = Root().cpus_with("cpufreq/cpuinfo_max_freq", {"1785600", "1785600", "1785600", "1785600", "2419200",
                                                                  "2419200", "2419200", "2841600"});
  CHECK(cpus_of_kind(cpus, "little") == Ids{0, 1, 2, 3});
  CHECK(cpus_of_kind(cpus, "mid") == Ids{4, 5, 6});
  CHECK(cpus_of_kind(cpus, "big") == Ids{7});
}

TEST_CASE("a hybrid Intel processor with SMT has one capacity for all cores") {
  const Root root;
  root.cpus_with("cpu_capacity", std::vector<std::string>(6, "1024"));
  const auto check_kinds = [&] {
    const auto cpus = root.cpus_with("topology/thread_siblings_list", {"0-1", "0-1", "2-3", "2-3", "4", "5"});
    CHECK(cpus_of_kind(cpus, "big") == Ids{0, 1, 2, 3});
    CHECK(cpus_of_kind(cpus, "little") == Ids{4, 5});
    CHECK(best_cpus(cpus, 2) == Ids{1, 3});
  };
  SUBCASE("the frequency tells them apart") {
    root.cpus_with("cpufreq/cpuinfo_max_freq", {"4900000", "4900000", "5000000", "5000000", "3800000", "3800000"});
    check_kinds();
  }
  SUBCASE("so do the kernel's core types, where no frequency is shown") {
    root.write("sys/devices/cpu_atom/cpus", "4-5");
    check_kinds();
  }
  SUBCASE("and where the frequencies are close") {
    root.write("sys/devices/cpu_atom/cpus", "4-5");
    root.cpus_with("cpufreq/cpuinfo_max_freq", {"3000000", "3000000", "3000000", "3000000", "2900000", "2900000"});
    check_kinds();
  }
}

TEST_CASE("a core whose other thread is busy is not idle") {
  const Root root;
  root.cpus_with("topology/thread_siblings_list", {"0,2", "1,3", "0,2", "1,3"});
  const auto stat = [](const Ids& idle) {
    std::string text = "cpu  9 9 9 9 9 9\n";
    for (std::size_t id = 0; id < idle.size(); ++id) text += format("cpu{} 5 0 5 {} 0 0\n", id, idle[id]);
    return text;
  };
  // The busy thread counts whether or not this process may use it.
  for (const Ids& usable : {Ids{0, 1, 2, 3}, Ids{2, 3}}) {
    auto cpus = read_topology(usable, root.path());
    note_idleness(cpus, stat({100, 100, 100, 100}), stat({102, 100, 102, 102}));
    CHECK(best_cpus(cpus, 1) == Ids{2});
  }
}

TEST_CASE("a core that only boosts a little higher is of the same kind") {
  const auto cpus = Root().cpus_with("cpufreq/cpuinfo_max_freq", {"5200000", "5000000", "3900000"});
  CHECK(cpus_of_kind(cpus, "big") == Ids{0, 1});
  CHECK(cpus_of_kind(cpus, "little") == Ids{2});
  CHECK_THROWS_AS(cpus_of_kind(cpus, "mid"), Error);
}

TEST_CASE("separate cores come before idle ones") {
  auto cpus = Root().cpus_with("topology/thread_siblings_list", {"0-1", "0-1", "2-3", "2-3"});
  cpus[0].idle = cpus[1].idle = 2;
  CHECK(best_cpus(cpus, 1) == Ids{1});
  CHECK(best_cpus(cpus, 2) == Ids{1, 3});
  CHECK(cpus_of_kind(cpus, "big").size() == 4);
  CHECK_THROWS_AS(cpus_of_kind(cpus, "little"), Error);
}

TEST_CASE("the quota of version 2 control groups is the lowest of all ancestors") {
  const Root root;
  CHECK_FALSE(cpu_quota(root.path()));
  root.write("proc/self/cgroup", "0::/pod/job");
  root.write("sys/fs/cgroup/pod/job/cpu.max", "max 100000");
  CHECK_FALSE(cpu_quota(root.path()));
  root.write("sys/fs/cgroup/pod/job/cpu.max", "400000 100000");
  root.write("sys/fs/cgroup/pod/cpu.max", "150000 100000");
  CHECK(cpu_quota(root.path()) == 1.5);
}

TEST_CASE("a container finds its version 1 quota at the top of the tree") {
  const Root root;
  root.write("proc/self/cgroup", "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "50000");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  CHECK_FALSE(cpu_quota(root.path()));
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000");
  CHECK(cpu_quota(root.path()) == 2.0);
}
