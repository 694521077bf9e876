// Stands before MegEngine Lite's library, and shows its CPU as a CUDA device. As on a real one, a tensor that was asked
// to stay on the device cannot be reached from the host. It adds a line to $COPY_LOG for each copy, also for those that
// a run would make for its tensors on the host. With $KEEP_ON_HOST, it leaves the tensor of that name there.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { cpu = 0, cuda = 1, input_phase = 1, failure = -1, most_tensors = 16 };

struct Config {
  int has_compression, device_id, device_type;
  int rest[23];
  void* tail[2];
};

struct Layout {
  size_t sizes[7], rank;
  int type;
};

struct Io {
  const char* name;
  int is_host, shape_only;
  struct Layout layout;
};

struct NetworkIo {
  struct Io *inputs, *outputs;
  size_t input_count, output_count;
};

struct TensorRequest {
  int is_pinned_host;
  struct Layout layout;
  int device_type, device_id;
};

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

// Of the latest network.
static const char* device_names[most_tensors];
static void* device_tensors[most_tensors];
static int device_count, host_inputs, host_outputs;

static void note(const char* event) {
  FILE* log = fopen(getenv("COPY_LOG"), "a");
  fprintf(log, "%s\n", event);
  fclose(log);
}

static int is_on_device(const void* tensor) {
  for (int i = 0; i < device_count; ++i) {
    if (device_tensors[i] == tensor) return 1;
  }
  return 0;
}

static void place(const struct Io* tensors, size_t count) {
  const char* kept = getenv("KEEP_ON_HOST");
  for (size_t i = 0; i < count; ++i) {
    if (tensors[i].is_host || (kept != NULL && strcmp(kept, tensors[i].name) == 0)) continue;
    device_tensors[device_count] = NULL;
    device_names[device_count++] = strdup(tensors[i].name);
  }
}

int LITE_get_device_count(int device_type, size_t* count) {
  (void)device_type;
  *count = 1;
  return 0;
}

int LITE_make_network(void** network, struct Config config, struct NetworkIo io) {
  device_count = host_inputs = host_outputs = 0;
  place(io.inputs, io.input_count);
  place(io.outputs, io.output_count);
  config.device_type = cpu;
  return REAL(LITE_make_network)(network, config, io);
}

int LITE_get_io_tensor(void* network, const char* name, int phase, void** tensor) {
  const int status = REAL(LITE_get_io_tensor)(network, name, phase, tensor);
  for (int i = 0; i < device_count; ++i) {
    if (strcmp(device_names[i], name) == 0) device_tensors[i] = *tensor;
  }
  if (!is_on_device(*tensor)) ++*(phase == input_phase ? &host_inputs : &host_outputs);
  return status;
}

int LITE_make_tensor(struct TensorRequest request, void** tensor) {
  request.device_type = cpu;
  return REAL(LITE_make_tensor)(request, tensor);
}

int LITE_get_tensor_device_type(void* tensor, int* device_type) {
  *device_type = is_on_device(tensor) ? cuda : cpu;
  return 0;
}

int LITE_get_tensor_memory(void* tensor, void** memory) {
  return is_on_device(tensor) ? failure : REAL(LITE_get_tensor_memory)(tensor, memory);
}

int LITE_tensor_copy(void* to, void* from) {
  if (is_on_device(to)) note("upload");
  if (is_on_device(from)) note("download");
  return REAL(LITE_tensor_copy)(to, from);
}

int LITE_forward(void* network) {
  for (int i = 0; i < host_inputs; ++i) note("upload");
  for (int i = 0; i < host_outputs; ++i) note("download");
  return REAL(LITE_forward)(network);
}
