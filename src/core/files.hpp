#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inferometer {

namespace fs = std::filesystem;

using Bytes = std::span<const std::byte>;

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline Bytes as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

/// A path that opens the same file in this process, even if it has no name.
std::string descriptor_path(int descriptor);

/// Opens a regular file, or throws a file error that names it.
Descriptor open_for_reading(const fs::path& path);

/// A file with no name that holds these bytes, to be read from its start.
Descriptor file_in_memory(Bytes content);

/// A read-only view of a whole file. Only the pages that are touched are read. Copies share the mapping.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);

  Bytes bytes() const { return {data_.get(), size_}; }
  /// Gives back the memory of the pages read so far. The view stays valid.
  void release_pages() const;

 private:
  std::shared_ptr<const std::byte> data_;
  std::size_t size_ = 0;
};

/// The content of a small text file, such as those of /proc and /sys, or nothing if it cannot be read.
std::string read_text_or_empty(const fs::path& path);

/// The paths under `folder` that match a shell pattern, sorted. The folder's own name is taken literally.
std::vector<fs::path> find_files(const fs::path& folder, std::string_view pattern);

/// A private temporary folder that goes with this object, or with the process if that is killed.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Descriptor lifeline_;  ///< The sweeper, a process that outlives a kill, removes the folder when this closes.
  int sweeper_ = 0;
};

}  // namespace inferometer
