// Stands before MindSpore Lite's library, and gives it a GPU that leaves every operator to the CPU.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <string.h>

// An offset, the type information, two destructors and the function that tells the device's type.
void* gpu_vtable[5] __asm__("_ZTVN9mindspore13GPUDeviceInfoE");

__attribute__((constructor)) static void pass_for_the_cpu(void) {
  memcpy((void*)gpu_vtable, dlsym(RTLD_NEXT, "_ZTVN9mindspore13CPUDeviceInfoE"), sizeof gpu_vtable);
}
