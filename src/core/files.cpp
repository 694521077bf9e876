#include "core/files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "core/errors.hpp"

namespace inferometer {

namespace {

[[noreturn]] void fail_to_read(const fs::path& path) {
  fail(ErrorKind::file, "cannot read {}: {}", path.string(), system_reason());
}

}  // namespace

std::string descriptor_path(int descriptor) { return format("/proc/self/fd/{}", descriptor); }

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor file_in_memory(Bytes content) {
  Descriptor file(memfd_create("inferometer", MFD_CLOEXEC));
  for (std::size_t done = 0; done < content.size() || file.get() < 0;) {
    const ssize_t count = pwrite(file.get(), content.data() + done, content.size() - done, static_cast<off_t>(done));
    if (count < 0 && errno != EINTR) fail(ErrorKind::unavailable, "cannot make a file in memory: {}", system_reason());
    if (count > 0) done += count;
  }
  return file;
}

Descriptor open_for_reading(const fs::path& path) {
  // Without O_NONBLOCK, opening a pipe that has no writer would hang.
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) fail_to_read(path);
  if (!S_ISREG(status.st_mode)) {
    fail(ErrorKind::file, "cannot read {}: expected a file, found a {}", path.string(),
         S_ISDIR(status.st_mode) ? "folder" : "pipe or device");
  }
  return file;
}

MappedFile::MappedFile(const fs::path& path) {
  const Descriptor file = open_for_reading(path);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size <= 0) return;
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) fail_to_read(path);
  size_ = size;
  data_.reset(static_cast<std::byte*>(address), [size](std::byte* start) { munmap(start, size); });
}

void MappedFile::release_pages() const { madvise(const_cast<std::byte*>(data_.get()), size_, MADV_DONTNEED); }

std::string read_text_or_empty(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<fs::path> find_files(const fs::path& folder, std::string_view pattern) {
  std::string escaped;
  for (const char letter : (folder / "").string()) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  glob_t matches{};
  glob((escaped += pattern).c_str(), 0, nullptr, &matches);
  std::vector<fs::path> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  return paths;
}

}  // namespace inferometer
