#pragma once

#include "core/files.hpp"

namespace inferometer {

/// A file that is written whole or not at all. Until `commit`, the content is in a nameless file, so an error, a
/// signal or a kill leaves nothing behind and an earlier file at the path untouched. The path "-" is stdout, and other
/// streams are added to. A terminal gets no control characters.
class OutputFile {
 public:
  /// Throws at once if the path cannot be written, so that no measurement is lost to a typing mistake.
  explicit OutputFile(fs::path path);

  void write(Bytes bytes);
  void write(std::string_view text) { write(as_bytes(text)); }
  /// For libraries that seek or want a descriptor.
  int descriptor() const { return spool_.get(); }
  /// The regular file that links lead to; empty for a stream, a pipe or a device.
  const fs::path& target() const { return target_; }
  /// Nothing may be written afterwards.
  void commit();

 private:
  void copy_to(int destination) const;
  [[noreturn]] void fail_to_write() const;

  fs::path path_;
  fs::path target_;
  Descriptor spool_;
};

}  // namespace inferometer
