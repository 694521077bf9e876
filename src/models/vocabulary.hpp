#pragma once

#include "models/model.hpp"

namespace inferometer {

/// False if the two language models' tokenizers show that the same ids stand for other text.
bool have_one_vocabulary(const Model& one, const Model& other);

}  // namespace inferometer
