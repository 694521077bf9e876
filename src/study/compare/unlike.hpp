#pragma once

#include "inferometer/result.hpp"

namespace inferometer {

/// Notices for what makes a pair unlike, beside what the user set out to compare.
void note_unlike_settings(CompareResult& result);

}  // namespace inferometer
