// Stands before OpenVINO's C library, and shows its CPU as an integrated GPU, a discrete GPU and an NPU. It treats the
// settings as the plug-ins of those devices do. With $RUNS_ON, it says that models run on that device.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct Devices {
  const char** names;
  size_t count;
};

struct Property {
  const char* key;
  const char* value;
};

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum { failure = -1 };

static const char* compiled_for;
static const char* precision;
static const char* group_size;
static const char* cache_precision;

static int same(const char* a, const char* b) { return strcmp(a, b) == 0; }

static int answer(char** value, const char* text) {
  if (text == NULL) return failure;
  *value = strdup(text);
  return 0;
}

void ov_free(const char* text) { free((char*)text); }

int ov_core_get_available_devices(const void* core, struct Devices* devices) {
  static const char* names[] = {"CPU", "GPU.0", "GPU.1", "NPU"};
  (void)core;
  *devices = (struct Devices){names, sizeof names / sizeof *names};
  return 0;
}

void ov_available_devices_free(struct Devices* devices) { (void)devices; }

int ov_core_get_property(const void* core, const char* device, const char* key, char** value) {
  const int is_npu = same(device, "NPU");
  (void)core;
  if (same(key, "OPTIMIZATION_CAPABILITIES")) return answer(value, is_npu ? "FP16 INT8" : "FP32 FP16 INT8");
  if (same(key, "FULL_DEVICE_NAME")) return answer(value, is_npu ? "Some NPU" : "Some GPU");
  if (same(key, "DEVICE_TYPE")) return answer(value, same(device, "GPU.1") ? "discrete" : "integrated");
  if (same(key, is_npu ? "NPU_DRIVER_VERSION" : "GPU_DRIVER_VERSION")) return answer(value, is_npu ? "1234" : "25.1");
  return failure;
}

int ov_core_compile_model_props(const void* core, const void* model, const char* device, size_t count,
                                const struct Property* properties, void** compiled) {
  const int is_npu = same(device, "NPU");
  compiled_for = strdup(device);
  precision = "f16";
  group_size = is_npu ? NULL : "32";
  cache_precision = is_npu ? NULL : "i8";
  struct Property passed_on[2] = {{"INFERENCE_PRECISION_HINT", "f32"}};
  for (const struct Property* each = properties; each != properties + count; ++each) {
    if (same(each->key, "CACHE_DIR")) passed_on[1] = *each;
    if (same(each->key, "INFERENCE_PRECISION_HINT")) precision = strdup(each->value);
    if (same(each->key, "DYNAMIC_QUANTIZATION_GROUP_SIZE")) group_size = strdup(each->value);
    if (same(each->key, "KV_CACHE_PRECISION")) cache_precision = strdup(each->value);
  }
  if (is_npu && (!same(precision, "f16") || group_size != NULL || cache_precision != NULL)) return failure;
  return REAL(ov_core_compile_model_props)(core, model, "CPU", passed_on[1].key ? 2 : 1, passed_on, compiled);
}

int ov_compiled_model_get_property(const void* compiled, const char* key, char** value) {
  if (same(key, "LOADED_FROM_CACHE")) return REAL(ov_compiled_model_get_property)(compiled, key, value);
  if (same(key, "EXECUTION_DEVICES")) return answer(value, getenv("RUNS_ON") ? getenv("RUNS_ON") : compiled_for);
  if (same(key, "INFERENCE_PRECISION_HINT")) return answer(value, precision);
  if (same(key, "DYNAMIC_QUANTIZATION_GROUP_SIZE")) return answer(value, group_size);
  if (same(key, "KV_CACHE_PRECISION")) return answer(value, cache_precision);
  return failure;
}
