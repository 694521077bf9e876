#include "adapters/litert/api.hpp"
#include "adapters/litert/gpu.hpp"
#include "adapters/litert/limits.hpp"
#include "adapters/litert/session.hpp"
#include "adapters/litert/source.hpp"
#include "core/errors.hpp"

namespace inferometer {
namespace {

class LiteRt final : public Runtime {
 public:
  const RuntimeSpec& spec() const override { return spec_; }

  void check_model(const Model& model, const Entry& entry) const override {
    const litert::Source source(model, entry);
    with_context(model.file().string(), [&] { litert::check_file(source.file(), source.signature().name); });
  }

  LibraryFacts probe(const fs::path& library) const override {
    LibraryFacts facts{litert::Api(library).version(), {"cpu"}};
    if (litert::has_gpu(library)) facts.devices.emplace_back("gpu");
    return facts;
  }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    return litert::open_session(request, log);
  }

 private:
  RuntimeSpec spec_{
      .name = "litert",
      .formats = {"tflite", "task"},
      .devices = {{"cpu", true}, {"gpu", true}},
      .precisions = {Precision::f32, Precision::f16},
      .options = {{"xnnpack", {"on", "off"}, "Run the operators that XNNPACK supports with it", true},
                  {"flush_denormals", {"auto", "on"}, "Take denormal numbers for zero in every kernel"},
                  {"cpu_fallback", {"auto", "off", "on"}, "With --device gpu, run on the CPU what the GPU cannot"},
                  {"require_xnnpack", {"off", "on"}, "Refuse a model that XNNPACK does not take whole"},
                  {"delegate_clustering", {"on", "off"}, "Reorder operators so that a delegate gets fewer parts"}},
      .uses_cache = true,
      .library = "ai_edge_litert/libLiteRt.so",
  };
};

}  // namespace

const Runtime& litert_runtime() {
  static const LiteRt runtime;
  return runtime;
}

}  // namespace inferometer
