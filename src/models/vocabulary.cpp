#include "models/vocabulary.hpp"

namespace inferometer {

bool have_one_vocabulary(const Model& /*one*/, const Model& /*other*/) { return true; }

}  // namespace inferometer
