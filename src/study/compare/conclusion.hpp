#pragma once

#include "inferometer/result.hpp"

namespace inferometer {

/// Fewer cases than this say little of how often two classifiers agree.
inline constexpr std::size_t telling_cases = 20;

/// It recommends only a subject whose outputs agree, and accounts for every row that is marked `faster`.
std::string conclude(const CompareResult& result);

/// "12% less time", or "3.10 times the time".
std::string describe_ratio(double ratio);
/// "12% less time than old.onnx"
std::string describe_ratio_to(double ratio, const std::string& baseline);
/// What the outputs of a sound entry do: "agree", or "meet cosine>=0.99 (found 0.9993)".
std::string describe_agreement(const CompareEntry& entry);
/// " by up to 0.3" for outputs that differ, if a number tells how far.
std::string describe_distance(const CompareEntry& entry);
/// A sentence, with a space before it, for each thing that the ratio hides: a slow case, a worse tail, memory, loading.
std::string describe_drawbacks(const CompareEntry& entry, const CompareEntry& baseline);

/// A clause that says that the subject's runtime lacks vector instructions. It is empty if it does not.
std::string describe_slow_build(const SubjectRecord& subject);

}  // namespace inferometer
