// Counts the gate's verdicts where the true ratio equals the margin, so that each is an error: error_rate COUNT < NOISE
// NOISE has two lines for each set of a real comparison of a model with itself, one for each side's times in ms.

#include <iostream>
#include <iterator>
#include <map>
#include <random>
#include <sstream>

#include "fake_machine.hpp"

namespace {

using namespace inferometer;

constexpr double margin = 0.02;

std::vector<std::vector<double>> read_sides() {
  std::vector<std::vector<double>> sides;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream times(line);
    sides.emplace_back(std::istream_iterator<double>(times), std::istream_iterator<double>());
  }
  return sides;
}

Gate replay(const std::vector<std::vector<double>>& sides, std::uint64_t seed) {
  // Each set replays a recorded one from a random run on. Either subject is as likely to get either side.
  std::mt19937_64 random(seed);
  std::vector<std::pair<std::size_t, std::uint64_t>> draws;
  const auto subject = [&](std::size_t side, double factor) {
    return fake::Script{[&, side, factor](const fake::Run& run) {
      while (draws.size() <= run.process) draws.push_back({random() % sides.size(), random() >> 1});
      const auto [line, first] = draws[run.process];
      const std::vector<double>& times = sides[line ^ side];
      return factor * times[(first + run.number) % times.size()];
    }};
  };
  return fake::compare({subject(0, 1), subject(1, 1 + margin)}, {.margin = margin, .gate = true, .seed = seed})
      .gate.value_or(Gate::undecided);
}

}  // namespace

int main(int count, char** arguments) try {
  const auto sides = read_sides();
  if (count != 2 || sides.empty() || sides.size() % 2 != 0)
    throw std::invalid_argument("usage: error_rate COUNT < NOISE");
  std::map<Gate, std::uint64_t> gates;
  for (std::uint64_t seed = std::stoull(arguments[1]); seed > 0; --seed) ++gates[replay(sides, seed)];
  std::cout << gates[Gate::pass] << " pass, " << gates[Gate::fail] << " fail, " << gates[Gate::undecided]
            << " undecided\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
