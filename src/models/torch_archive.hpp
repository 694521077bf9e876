#pragma once

#include <map>
#include <optional>

#include "core/zip.hpp"

namespace inferometer {

/// A zip archive that PyTorch may have written. Its writer puts every member in one folder, which names here leave out.
class TorchArchive {
 public:
  /// The bytes must outlive the archive.
  explicit TorchArchive(Bytes bytes);
  /// Nothing for what is not a whole zip archive.
  static std::optional<TorchArchive> try_open(Bytes bytes);

  bool has(const std::string& name) const { return members_.contains(name); }
  std::vector<std::string> names_under(const std::string& folder) const;
  std::uint64_t size_of(const std::string& name) const { return member(name).size; }
  std::string read(const std::string& name) const;
  /// PyTorch's own reader ignores checksums, and would run damaged weights.
  void verify_checksums() const;

  bool is_torchscript() const { return has("data.pkl") && has("constants.pkl"); }
  bool is_checkpoint() const { return has("data.pkl") && !has("constants.pkl"); }

 private:
  const ZipEntry& member(const std::string& name) const;

  ByteSource source_;
  std::map<std::string, ZipEntry> members_;
};

}  // namespace inferometer
