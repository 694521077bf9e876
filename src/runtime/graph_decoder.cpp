#include "runtime/graph_decoder.hpp"

#include "core/errors.hpp"

namespace inferometer {

std::unique_ptr<Decoder> open_graph_decoder(const Runtime& runtime, const Request& /*request*/, LoadLog& /*log*/) {
  fail(ErrorKind::unavailable, "{} cannot generate tokens", runtime.spec().name);
}

}  // namespace inferometer
