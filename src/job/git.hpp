#pragma once

#include "core/files.hpp"

namespace inferometer {

/// One commit of the repository that holds the working folder. Reading it changes neither the work tree nor the index.
class GitCommit {
 public:
  struct File {
    fs::path path;  ///< From the top of the repository.
    std::string object;
  };

  /// Throws a file error if there is no repository, or no such commit in it.
  explicit GitCommit(const std::string& reference);

  const std::string& id() const { return id_; }
  const fs::path& work_tree() const { return top_; }
  /// Finds a path that is written from the top of the repository, as git has it, or from the working folder.
  fs::path locate(const fs::path& path) const;
  bool is_folder(const fs::path& path) const { return look_up(path).second == "tree"; }
  /// The files in a folder, or also in those below it. A link stands for its target, if that is in the commit.
  std::vector<File> list(const fs::path& folder, bool recursive) const;
  /// Writes the file's content, from Git LFS if it is kept there.
  void extract(const File& file, const fs::path& target) const;

 private:
  /// The object's id and type; both are empty if there is none.
  std::pair<std::string, std::string> look_up(const fs::path& path) const;

  std::string reference_;
  std::string id_;
  fs::path top_;
};

}  // namespace inferometer
