// A Vulkan driver that passes every call on to the one that it is linked with. It adds a line to the file
// $VULKAN_SPY_LOG for each copy between buffers, each kernel and each submission. It shows lavapipe's one kind of
// memory as two, as a discrete GPU has, since WebGPU would otherwise write inputs in place.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void (*Function)(void);
typedef Function (*Finder)(void* owner, const char* name);

struct Region {
  uint64_t from, to, size;
};

struct MemoryKinds {
  uint32_t count;
  struct {
    uint32_t flags, heap;
  } kinds[2];
};

struct MemoryNeeds {
  uint64_t size, alignment;
  uint32_t kinds;
};

struct Allocation {
  int type;
  const void* next;
  uint64_t size;
  uint32_t kind;
};

static Finder real_find_in_device;
static void (*real_copy)(void*, uint64_t, uint64_t, uint32_t, const struct Region*);
static void (*real_dispatch)(void*, uint32_t, uint32_t, uint32_t);
static int (*real_submit)(void*, uint32_t, const void*, uint64_t);
static void (*real_list_memory)(void*, struct MemoryKinds*);
static void (*real_buffer_needs)(void*, uint64_t, struct MemoryNeeds*);
static int (*real_allocate)(void*, const struct Allocation*, const void*, uint64_t*);

static void note(const char* event, unsigned long long bytes) {
  FILE* log = fopen(getenv("VULKAN_SPY_LOG"), "a");
  fprintf(log, "%s %llu\n", event, bytes);
  fclose(log);
}

static void copy(void* commands, uint64_t from, uint64_t to, uint32_t count, const struct Region* regions) {
  for (uint32_t i = 0; i < count; ++i) note("copy", regions[i].size);
  real_copy(commands, from, to, count, regions);
}

static void dispatch(void* commands, uint32_t x, uint32_t y, uint32_t z) {
  note("kernel", 0);
  real_dispatch(commands, x, y, z);
}

static int submit(void* queue, uint32_t count, const void* batches, uint64_t fence) {
  note("submit", 0);
  return real_submit(queue, count, batches, fence);
}

static void list_memory(void* device, struct MemoryKinds* memory) {
  const uint32_t on_device = 1;
  real_list_memory(device, memory);
  memory->count = 2;
  memory->kinds[1] = memory->kinds[0];
  memory->kinds[0].flags = on_device;
  memory->kinds[1].flags &= ~on_device;
}

static void buffer_needs(void* device, uint64_t buffer, struct MemoryNeeds* needs) {
  real_buffer_needs(device, buffer, needs);
  needs->kinds = 3;
}

static int allocate(void* device, const struct Allocation* wanted, const void* allocator, uint64_t* memory) {
  struct Allocation real = *wanted;
  real.kind = 0;
  return real_allocate(device, &real, allocator, memory);
}

static Function find_in_device(void* device, const char* name);

#define REPLACE(vulkan_name, ours)               \
  if (strcmp(name, vulkan_name) == 0) {          \
    real_##ours = (__typeof__(real_##ours))real; \
    return (Function)(ours);                     \
  }

static Function watched(const char* name, Function real) {
  if (real == NULL) return NULL;
  REPLACE("vkGetDeviceProcAddr", find_in_device)
  REPLACE("vkCmdCopyBuffer", copy)
  REPLACE("vkCmdDispatch", dispatch)
  REPLACE("vkQueueSubmit", submit)
  REPLACE("vkGetPhysicalDeviceMemoryProperties", list_memory)
  REPLACE("vkGetBufferMemoryRequirements", buffer_needs)
  REPLACE("vkAllocateMemory", allocate)
  return real;
}

static Function find_in_device(void* device, const char* name) {
  return watched(name, real_find_in_device(device, name));
}

Function vk_icdGetInstanceProcAddr(void* instance, const char* name) {
  return watched(name, ((Finder)dlsym(RTLD_NEXT, "vk_icdGetInstanceProcAddr"))(instance, name));
}
