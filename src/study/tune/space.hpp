#pragma once

#include "study/study.hpp"

// The candidates that `tune` may try. What the user has set is never varied. Each label spells out its changes.

namespace inferometer {

/// The candidate on each installed runtime that can take it, at each thread count worth trying. It comes first as
/// given.
std::vector<SubjectSettings> runtimes_and_threads(const SubjectSettings& candidate, const Testbed& testbed);

/// The same for throughput: the candidate as given, and then on each runtime with each way to divide the CPUs among
/// instances and threads.
std::vector<SubjectSettings> runtimes_and_layouts(const SubjectSettings& candidate, const Testbed& testbed);

/// The dimensions that set the candidate's batch: "batch", and the model's own names. There are none if it is fixed.
std::set<std::string> batch_dimensions(const SubjectSettings& candidate);

/// The candidate with one more option changed, for each option and value that its runtime declares worth trying.
std::vector<SubjectSettings> option_variants(const SubjectSettings& candidate, const std::string& runtime);

/// Whether it can run with no other subject or data to give it the shapes of its inputs.
bool describes_its_inputs(const Subject& subject);

}  // namespace inferometer
