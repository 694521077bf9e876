#pragma once

#include "adapters/python/api.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::python {

/// Makes an instance of the driver's class, as the class's load phase. The caller holds the Lock.
std::unique_ptr<RuntimeSession> open_session(const Object& driver_class, const Request& request, LoadLog& log);

}  // namespace inferometer::python
