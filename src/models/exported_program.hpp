#pragma once

#include "models/model.hpp"

namespace inferometer {

/// Describes the JSON that torch.export.save writes for one program. The entry is left without a name.
Entry describe_exported_program(std::string_view text);

}  // namespace inferometer
