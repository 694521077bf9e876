#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace inferometer {

using NamedSizes = std::map<std::string, std::int64_t>;

/// The value of a dimension's name such as "past + length", "2*n - 1" or "floor(h/2)". Nothing for one that needs a
/// size which is not known, and for a result that is no size.
std::optional<std::int64_t> evaluate_size(const std::string& expression, const NamedSizes& sizes);

/// Whether the name is made of others by arithmetic, as far as its letters tell.
bool looks_computed(const std::string& name);

}  // namespace inferometer
