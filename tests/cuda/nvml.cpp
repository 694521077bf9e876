// NVML lists the living processes that have a file for a device in STAND_IN_FOLDER.
//
// STAND_IN_THROTTLE   The bits of the reasons for throttling, as a decimal number.
// STAND_IN_ID_OFFSET  Added to each process's id, since a container sees the host's ids.

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "machine.hpp"

namespace {

std::array<int, stand_in::device_count> nvml_devices{0, 1};

struct ProcessInfo {
  unsigned id;
  std::uint64_t bytes;
  std::array<unsigned, 2> instances;
};

unsigned number_in(const char* name) { return std::stoul("0" + stand_in::variable(name)); }

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::snprintf(version, size, "580.00.00");
  return 0;
}
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, int** device) {
  *device = &nvml_devices.at(std::stoul(std::string(id).substr(5, 2)));
  return 0;
}
int nvmlDeviceGetCurrentClocksThrottleReasons(int*, std::uint64_t* reasons) {
  *reasons = number_in("STAND_IN_THROTTLE");
  return 0;
}
int nvmlDeviceGetComputeRunningProcesses_v3(const int* device, unsigned* count, ProcessInfo* processes) {
  *count = 0;
  std::error_code no_folder;
  for (const auto& file : std::filesystem::directory_iterator(stand_in::variable("STAND_IN_FOLDER"), no_folder)) {
    if (file.path().extension() != ".gpu" + std::to_string(*device)) continue;
    const int id = std::stoi(file.path().stem());
    if (kill(id, 0) != 0) continue;
    ProcessInfo& process = processes[(*count)++] = {.id = id + number_in("STAND_IN_ID_OFFSET")};
    std::ifstream(file.path()) >> process.bytes;
  }
  return 0;
}
}
