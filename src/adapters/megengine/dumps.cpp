#include "adapters/megengine/dumps.hpp"

#include "adapters/megengine/settings.hpp"
#include "core/errors.hpp"

namespace inferometer::megengine {

Dumps::Dumps(const Api& api, const Request& request) : api_(api), request_(request) {
  const auto& dumps = request.instruments.dumps;
  const bool profiles = request.instruments.profile || dumps.contains("profile");
  const bool watches_operators =
      profiles || dumps.contains("io_text") || dumps.contains("io_binary") || request.instruments.layers;
  if (request.instruments.layers) layers_.emplace(*request.instruments.layers);
  // With record=1, a profiled session spins for ever as it ends.
  if (watches_operators && request.option("record") != "0") {
    fail(ErrorKind::usage, "MegEngine cannot see the operators of a recorded graph. Leave out the option record");
  }
  if (profiles && request.is_on("fake_first")) {
    fail(ErrorKind::usage, "MegEngine cannot profile a run that computes nothing. Leave out the option fake_first");
  }
  if ((dumps.contains("io_text") && dumps.contains("io_binary")) ||
      (request.instruments.profile && dumps.contains("profile"))) {
    fail(ErrorKind::usage, "MegEngine writes one dump of tensors and one profile at a time. Ask for them in turn");
  }
  if (dumps.contains("model") && request.option("layout") != "global") {
    fail(ErrorKind::usage,
         "MegEngine saves a model only after its global layout transform. Add the option layout=global");
  }
}

void Dumps::attach(NetworkHandle network) {
  if (const char* file = path("profile")) api_.check(api_.enable_profile(network, file), "start its profiler");
  if (const char* folder = path("io_binary")) api_.check(api_.enable_binary_dump(network, folder), "dump its tensors");
  if (layers_) api_.check(api_.enable_binary_dump(network, layers_->start_again().c_str()), "dump its tensors");
  if (const char* folder = path("io_text")) {
    // The runtime empties the file that it is given.
    api_.check(api_.enable_text_dump(network, format("{}/{}", folder, networks_).c_str()), "dump its tensors");
  }
  // Engines are built in the first run. The runtime reads and writes them at one path.
  if (const auto engines = path("engines") != nullptr ? fs::path(path("engines")) : find_part(request_, "engines");
      engines && networks_ == 0) {
    api_.check(api_.set_engine_cache(engines->c_str()), "read TensorRT's engines");
  }
  ++networks_;
}

void Dumps::after_first_run(NetworkHandle network) const {
  if (const char* file = path("model")) api_.check(api_.dump_model(network, file), "save the model");
  if (path("engines") != nullptr) api_.check(api_.dump_engine_cache(), "save TensorRT's engines");
}

const char* Dumps::path(const std::string& kind) const {
  const auto found = request_.instruments.dumps.find(kind);
  return found == request_.instruments.dumps.end() ? nullptr : found->second.c_str();
}

}  // namespace inferometer::megengine
