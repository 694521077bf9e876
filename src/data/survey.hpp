#pragma once

#include <functional>

#include "data/input_series.hpp"

namespace inferometer {

/// Opens every case of a folder, and lets `examine` refuse each array. One file error then names all that are at
/// fault. Images of another depth than the first, and sounds of another rate, are at fault too.
void survey(const InputSeries& series, const std::function<void(const InputArray&)>& examine);

}  // namespace inferometer
