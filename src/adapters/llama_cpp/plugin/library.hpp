#pragma once

#include <dlfcn.h>
#include <sys/auxv.h>

#include <array>
#include <new>

#include "messages.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer::llama {

/// The library of this process, once it is known to be the one that the plug-in was compiled for.
class Library {
 public:
  static const Library& start(const fs::path& path) {
    static const Library library(path);
    return library;
  }

  std::string version;
  std::string lacks_instructions;
  std::vector<ggml_backend_dev_t> gpus;
  /// The CPU's back end may be loadable, so that nothing can link to it.
  decltype(&ggml_threadpool_new) new_pool = nullptr;
  decltype(&ggml_threadpool_free) free_pool = nullptr;

 private:
  explicit Library(const fs::path& path) {
    check_binding(path);
    check_layout(path);
    llama_log_set(Messages::receive, nullptr);
    // With no folder named, the library would load back ends from the working folder.
    for (const fs::path& folder : {path.parent_path(), path.parent_path() / "../bin"}) {
      if (cpu() == nullptr) ggml_backend_load_all_from_path(folder.c_str());
    }
    if (cpu() == nullptr) {
      fail(ErrorKind::unavailable, "cannot drive {}: expected a libggml-cpu for this processor beside it; found none",
           path.string());
    }
    llama_backend_init();

    const char* (*release)() = SharedLibrary(path).optional_symbol("llama_version");
    version = release != nullptr ? release() : format("ggml-{}", ggml_version());
    lacks_instructions = find_lack(llama_print_system_info());
    for (std::size_t i = 0; i < ggml_backend_dev_count(); ++i) {
      const auto type = ggml_backend_dev_type(ggml_backend_dev_get(i));
      if (type == GGML_BACKEND_DEVICE_TYPE_GPU || type == GGML_BACKEND_DEVICE_TYPE_IGPU)
        gpus.push_back(ggml_backend_dev_get(i));
    }
    ggml_backend_reg_t backend = ggml_backend_dev_backend_reg(cpu());
    new_pool = SharedLibrary::Symbol{ggml_backend_reg_get_proc_address(backend, "ggml_threadpool_new")};
    free_pool = SharedLibrary::Symbol{ggml_backend_reg_get_proc_address(backend, "ggml_threadpool_free")};
  }

  static ggml_backend_dev_t cpu() { return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU); }

  /// Builds with different layouts share one name, and the loader binds to the first that the process has.
  static void check_binding(const fs::path& path) {
    Dl_info bound{};
    dladdr(reinterpret_cast<void*>(&llama_model_default_params), &bound);
    std::error_code ignored;
    if (fs::equivalent(bound.dli_fname, path, ignored)) return;
    fail(ErrorKind::unavailable, "a process can load only one llama.cpp: this one has {}, so it cannot take {}",
         bound.dli_fname, path.string());
  }

  /// Whether the library fills in as many bytes as our headers give the struct, with known defaults in their places.
  template <class Parameters, class Check>
  static bool has_our_layout(Parameters (*defaults)(), Check is_sound) {
    constexpr unsigned char untouched = 0xa5;
    alignas(Parameters) static std::array<unsigned char, 8 * sizeof(Parameters)> room;
    room.fill(untouched);
    const Parameters* parameters = new (room.data()) Parameters(defaults());
    // The compiler must not assume that the call wrote only the struct.
    const volatile unsigned char* bytes = room.data();
    for (std::size_t i = sizeof(Parameters); i < room.size(); ++i) {
      if (bytes[i] != untouched) return false;
    }
    return is_sound(*parameters);
  }

  static void check_layout(const fs::path& path) {
    const auto is_sound_model = [](const llama_model_params& model) {
      return model.split_mode == LLAMA_SPLIT_MODE_LAYER && model.main_gpu == 0 && model.tensor_split == nullptr &&
             model.kv_overrides == nullptr;
    };
    const auto is_sound_context = [](const llama_context_params& context) {
      return context.n_threads == GGML_DEFAULT_N_THREADS && context.n_threads_batch == GGML_DEFAULT_N_THREADS &&
             context.flash_attn_type == LLAMA_FLASH_ATTN_TYPE_AUTO && context.type_k == GGML_TYPE_F16 &&
             context.type_v == GGML_TYPE_F16 && context.cb_eval == nullptr;
    };
    if (has_our_layout(llama_model_default_params, is_sound_model) &&
        has_our_layout(llama_context_default_params, is_sound_context)) {
      return;
    }
    fail(ErrorKind::unavailable,
         "cannot drive {}: the llama.h that was found for it is of another release. Keep a build with its own headers",
         path.string());
  }

  static std::string find_lack(std::string_view features) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && features.find("AVX2 = 1") == std::string_view::npos) return "AVX2";
#elif defined(__aarch64__)
    if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 && features.find("DOTPROD = 1") == std::string_view::npos)
      return "DOTPROD";
#endif
    return "";
  }
};

}  // namespace inferometer::llama
