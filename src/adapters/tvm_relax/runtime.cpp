#include "adapters/tvm_relax/api.hpp"
#include "adapters/tvm_relax/session.hpp"

namespace inferometer {
namespace tvm_relax {
namespace {

class RelaxRuntime : public Runtime {
 public:
  const RuntimeSpec& spec() const override { return spec_; }
  Environment environment(const Request& request) const override { return tvm::environment(request); }

  LibraryFacts probe(const fs::path& library) const override {
    const Api api(library);
    const auto finds = [&](const std::string& kind) {
      tvm::prepare_device(library, {kind});
      return api.open_back_end(kind) && api.device_exists({*dlpack::device_type(kind)});
    };
    return {tvm::package_version(library), tvm::usable_devices(spec_, finds)};
  }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    return open_session(request, log);
  }

 private:
  RuntimeSpec spec_{
      .name = "tvm-relax",
      .formats = {"tvm-relax"},
      .devices = {{"cpu", true}, {"cuda", true}},
      .precisions = {Precision::f32},
      .library = "tvm/lib/libtvm_runtime.so",
  };
};

}  // namespace
}  // namespace tvm_relax

const Runtime& tvm_relax_runtime() {
  static const tvm_relax::RelaxRuntime runtime;
  return runtime;
}

}  // namespace inferometer
