// The figures and verdicts of language models, on known times.

#include "fake_machine.hpp"
#include "views/rows.hpp"

namespace inferometer::fake {
namespace {

Script decoder(double first_ms, double token_ms) { return {.ms = always(first_ms), .token_ms = always(token_ms)}; }

TEST_CASE("a language model's phases are timed apart, in five processes and with no notice") {
  const RunResult result = run(decoder(900, 50), {.new_tokens = 21});
  const GenerationRecord& made = result.generation.value();
  CHECK(made.first_token.median_ms == exactly(900));
  CHECK(made.per_token.value().median_ms == exactly(50));
  CHECK(made.tokens_per_s.value() == exactly(20));
  CHECK(result.latency.median_ms == exactly(1900));
  CHECK(result.latency.processes == 5);
  CHECK(codes(result.notices).empty());
}

TEST_CASE("the gate fails if either phase is slower, though the whole request is faster") {
  const CompareResult result =
      compare({decoder(4, 1), decoder(5, 0.5), decoder(1, 1.1), decoder(4, 0.9)}, {.gate = true, .new_tokens = 11});
  const std::vector<std::pair<double, double>> ratios{{1.25, 0.5}, {0.25, 1.1}, {1, 0.9}};
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    const CompareEntry& entry = result.entries.at(i + 1);
    CHECK(entry.speed == Speed::faster);
    CHECK(entry.first_token_ratio.value().ratio == exactly(ratios[i].first));
    CHECK(entry.per_token_ratio.value().ratio == exactly(ratios[i].second));
    CHECK(entry.gate == (i == 2 ? Gate::pass : Gate::fail));
  }
  CHECK_SAYS(result.conclusion, "The first token of B takes 25.0% more time");
  CHECK_SAYS(result.conclusion, "Each later token of C takes 10.0% more time");
}

TEST_CASE("the gate is undecided while one phase is") {
  const Script unsteady{.ms = by_process({0.07, 0.13}), .token_ms = always(0.5)};
  const CompareResult result = compare({decoder(0.1, 1), unsteady}, {.processes = 6, .gate = true, .new_tokens = 11});
  CHECK(result.gate == Gate::undecided);
  CHECK_SAYS(result.entries[1].doubt, "for the first token");
}

TEST_CASE("timed runs are fed the baseline's tokens") {
  Script baseline = decoder(1, 1);
  baseline.logits = {0, 1};
  Script other = decoder(1, 1);
  other.token_ms = [](const Run& run) {
    const auto fed = run.last_tensor.values<std::int64_t>();
    return std::vector(fed.begin(), fed.end()) == std::vector<std::int64_t>(5, 1) ? 1 : 9;
  };
  const CompareEntry entry = compare({baseline, other}, {.new_tokens = 5}).entries[1];
  CHECK(entry.ratio.value() == exactly(1));
  CHECK(entry.agreement.verdict == Agreement::differ);
}

TEST_CASE("nothing is recommended from a build that lacks vector instructions") {
  Script generic = decoder(1, 0.5);
  generic.lacks_instructions = "AVX2";
  const CompareResult result = compare({decoder(1, 1), generic}, {.gate = true, .new_tokens = 5});
  CHECK_SAYS(result.conclusion, "nothing is recommended");
  CHECK(result.gate == Gate::undecided);
  const std::string text = Result{.command = "compare", .body = result}.text();
  CHECK_SAYS(text.substr(0, text.find('\n')), "AVX2");
  const Result alone{.command = "run", .body = run(generic, {.new_tokens = 5})};
  CHECK_SAYS(summary_of(alone), "AVX2");
  CHECK(tune({decoder(1, 1), generic}, {.new_tokens = 5}).best == 0);
  CHECK_THROWS_WITH(tune({generic, decoder(1, 1)}, {.new_tokens = 5}),
                    doctest::Contains("no setting can be recommended"));
}

}  // namespace
}  // namespace inferometer::fake
