#include "runtime/wheel.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <gnu/libc-version.h>
#include <sys/file.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/zip.hpp"
#include "runtime/locate.hpp"

namespace inferometer {
namespace {

/// Each file of a wheel, by its path once it is unpacked.
using WheelFiles = std::map<fs::path, ZipEntry>;

bool fits_pattern(const fs::path& path, const std::string& pattern) {
  return fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0;
}

/// A wheel may keep its packages in NAME.data/purelib or platlib, from where an installer moves them to the top.
fs::path place_in_wheel(const std::string& name) {
  std::vector<std::string> parts = split(name, '/');
  const auto is_odd = [](const std::string& part) {
    return part.empty() || part == ".." || part.find('\0') != std::string::npos;
  };
  if (parts.empty() || std::ranges::any_of(parts, is_odd)) {
    fail(ErrorKind::file, "expected only paths inside the wheel's own folder; found '{}'", printable_line(name));
  }
  const bool moves =
      parts.size() > 2 && parts[0].ends_with(".data") && (parts[1] == "purelib" || parts[1] == "platlib");
  return fs::path(join(std::span(parts).subspan(moves ? 2 : 0), "/")).lexically_normal();
}

WheelFiles list_wheel(const ByteSource& archive) {
  WheelFiles files;
  for (const ZipEntry& entry : list_zip(archive)) {
    if (!entry.name.ends_with('/')) files.insert_or_assign(place_in_wheel(entry.name), entry);
  }
  return files;
}

/// The platforms in the wheel's own metadata, since its file may have been renamed.
std::vector<std::string> wheel_platforms(const ByteSource& archive, const WheelFiles& files) {
  constexpr std::uint64_t most_read = 1 << 16;
  std::vector<std::string> platforms;
  for (const auto& [path, entry] : files) {
    if (!fits_pattern(path, "*.dist-info/WHEEL")) continue;
    std::string text(std::min(entry.size, most_read), '\0');
    open_zip_entry(archive, entry).read(0, std::as_writable_bytes(std::span(text)));
    for (const std::string& line : split(text, '\n')) {
      if (!line.starts_with("Tag:")) continue;
      for (const std::string& each : split(trim(split(line, '-').back()), '.')) platforms.push_back(each);
    }
  }
  if (platforms.empty()) fail(ErrorKind::file, "expected a wheel, but no NAME.dist-info/WHEEL in it names a platform");
  return platforms;
}

void check_wheel_platform(const std::vector<std::string>& platforms) {
  utsname system{};
  uname(&system);
  const std::string glibc = gnu_get_libc_version();
  const auto runs_here = [&](const std::string& platform) {
    if (!platform.ends_with(format("_{}", system.machine))) return platform == "any";
    // The older tags, such as manylinux2014, ask for less than this program does.
    if (!platform.starts_with("manylinux_2_"))
      return platform.starts_with("linux_") || platform.starts_with("manylinux");
    return parse_number<int>(split(platform, '_')[2]) <= parse_number<int>(split(glibc, '.')[1]);
  };
  if (std::ranges::any_of(platforms, runs_here)) return;
  fail(ErrorKind::unavailable, "expected a wheel for Linux on {} with glibc {}; found one for {}", system.machine,
       glibc, printable_line(join(platforms)));
}

void check_wheel_package(const WheelFiles& files, const RuntimeSpec& runtime) {
  if (runtime.library.empty()) {
    fail(ErrorKind::unavailable, "{} takes no wheel. Install it in a Python environment, and name that", runtime.name);
  }
  if (std::ranges::any_of(files, [&](const auto& file) { return fits_pattern(file.first, runtime.library); })) return;
  fail(ErrorKind::unavailable,
       "expected a wheel of {}, with the file {}; found no such file. It is another package, or too old a release",
       runtime.name, runtime.library);
}

bool holds_wheel(const fs::path& folder, const WheelFiles& files) {
  return std::ranges::all_of(files, [&](const auto& file) {
    std::error_code error;
    return fs::file_size(folder / file.first, error) == file.second.size && !error;
  });
}

void copy_out_of_wheel(const ByteSource& content, const fs::path& path) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  std::string piece;
  for (std::uint64_t done = 0; done < content.size && file; done += piece.size()) {
    piece.resize(std::min<std::uint64_t>(content.size - done, 1 << 20));
    content.read(done, std::as_writable_bytes(std::span(piece)));
    file << piece;
  }
  file.close();
  if (!file) throw fs::filesystem_error("write", path, {errno, std::generic_category()});
}

/// One process at a time works on a folder. The next one clears what a kill has left.
void unpack_wheel(const ByteSource& archive, const WheelFiles& files, const fs::path& folder) try {
  const auto hidden = [&](std::string_view ending) {
    return folder.parent_path() / format(".{}.{}", folder.filename().string(), ending);
  };
  fs::create_directories(folder.parent_path());
  const Descriptor lock(open(hidden("lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (lock.get() < 0 || flock(lock.get(), LOCK_EX) != 0)
    throw fs::filesystem_error("lock", hidden("lock"), {errno, std::generic_category()});
  if (holds_wheel(folder, files)) return;

  const fs::path partial = hidden("partial");
  fs::remove_all(partial);
  try {
    for (const auto& [path, entry] : files) copy_out_of_wheel(open_zip_entry(archive, entry), partial / path);
  } catch (const std::exception&) {
    fs::remove_all(partial);
    throw;
  }
  fs::remove_all(folder);
  fs::rename(partial, folder);
} catch (const fs::filesystem_error& error) {
  fail(ErrorKind::file, "cannot unpack it: {}: {}. INFEROMETER_HOME must be a folder that you can write, with room",
       printable_line(error.path1().string()), error.code().message());
}

}  // namespace

bool is_wheel(const fs::path& path) {
  std::error_code ignored;
  return path.extension() == ".whl" && !fs::is_directory(path, ignored);
}

fs::path unpacked_wheel(const fs::path& wheel, const RuntimeSpec& runtime) {
  return with_context("--library " + wheel.string(), [&] {
    const ByteSource archive = open_bytes(wheel);
    const WheelFiles files = list_wheel(archive);
    check_wheel_platform(wheel_platforms(archive, files));
    check_wheel_package(files, runtime);
    fs::path folder = runtimes_folder().parent_path() / "wheels" / hex_of(digest_of_file(wheel));
    if (!holds_wheel(folder, files)) unpack_wheel(archive, files, folder);
    return folder;
  });
}

}  // namespace inferometer
