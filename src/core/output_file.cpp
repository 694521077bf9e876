#include "core/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "core/errors.hpp"
#include "core/streams.hpp"

namespace inferometer {
namespace {

bool write_all(int descriptor, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

/// Holds signals back while a temporary name exists.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

Descriptor nameless_file(const fs::path& folder) {
  Descriptor file(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
  if (file.get() >= 0) return file;
  // NFS and FAT cannot make a file without a name.
  const SignalsHeld held;
  std::string name = folder / ".inferometer-XXXXXX";
  file = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (file.get() >= 0) unlink(name.c_str());
  return file;
}

bool give_name(const Descriptor& file, const fs::path& name) {
  return linkat(AT_FDCWD, descriptor_path(file.get()).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

/// All that we open ourselves is closed on exec, so any other descriptor is the caller's.
bool is_inherited_for_writing(int descriptor) {
  const bool is_so = fcntl(descriptor, F_GETFD) == 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
  if (!is_so) errno = EBADF;
  return is_so;
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path_, ignored);
  const auto stream = stream_behind(path_);
  if (stream && stream->is_ours && !is_inherited_for_writing(stream->descriptor)) fail_to_write();
  if (!stream && !fs::is_other(status)) {
    if (fs::is_directory(status) || !path_.has_filename()) {
      fail(ErrorKind::file, "cannot write '{}': expected a file's name, found a folder's", path_.string());
    }
    target_ = final_target(path_);
    if (fs::exists(status) && access(target_.c_str(), W_OK) != 0) fail_to_write();
  }
  spool_ = nameless_file(target_.empty() ? fs::temp_directory_path(ignored) : target_.parent_path());
  if (spool_.get() < 0) fail_to_write();
}

void OutputFile::write(Bytes bytes) {
  if (!write_all(spool_.get(), bytes)) fail_to_write();
}

void OutputFile::commit() {
  if (target_.empty()) {
    if (const auto stream = stream_behind(path_); stream && stream->is_ours) return copy_to(stream->descriptor);
    return copy_to(Descriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)).get());
  }
  if (give_name(spool_, target_)) return;

  // Only a rename replaces a file at once, so the whole file has a temporary name between two calls.
  const SignalsHeld held;
  const fs::path temporary = target_.parent_path() / format(".inferometer-{}", syscall(SYS_gettid));
  const auto keep_private = [&](const Descriptor& file) {
    if (struct stat old{}; stat(target_.c_str(), &old) == 0) fchmod(file.get(), old.st_mode & 0777);
  };
  try {
    keep_private(spool_);
    if (!give_name(spool_, temporary)) {
      const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666));
      if (file.get() < 0) fail_to_write();
      keep_private(file);
      copy_to(file.get());
    }
    if (rename(temporary.c_str(), target_.c_str()) != 0) fail_to_write();
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

void OutputFile::copy_to(int destination) const {
  if (isatty(destination) != 0) {
    const MappedFile content(descriptor_path(spool_.get()));
    if (!write_all(destination, as_bytes(printable(as_text(content.bytes()))))) fail_to_write();
    return;
  }
  std::vector<std::byte> chunk(1 << 16);
  off_t offset = 0;
  while (const ssize_t count = pread(spool_.get(), chunk.data(), chunk.size(), offset)) {
    if (count < 0 || !write_all(destination, Bytes(chunk).first(count))) fail_to_write();
    offset += count;
  }
}

void OutputFile::fail_to_write() const {
  const std::string reason = system_reason();
  fail(ErrorKind::file, "cannot write {}: {}", path_ == "-" ? "to stdout" : path_.string(), reason);
}

}  // namespace inferometer
