#include "job/git.hpp"

#include <fcntl.h>

#include "core/errors.hpp"
#include "core/subprocess.hpp"

namespace inferometer {
namespace {

constexpr std::string_view lfs_mark = "version https://git-lfs.github.com/spec/";
constexpr std::uintmax_t longest_lfs_pointer = 1024;

/// Returns git's complaint, if it fails.
std::optional<std::string> try_git(std::vector<std::string> words, std::string_view input, int output) {
  // A CI job may have told Git LFS to give only pointers.
  words.insert(words.begin(), {"env", "GIT_LFS_SKIP_SMUDGE=0", "git"});
  const Descriptor given = file_in_memory(as_bytes(input));
  const Capture errors;
  const SpawnOptions options{
      .input = given.get(), .output = output, .errors = errors.descriptor(), .dies_with_parent = true};
  if (Subprocess(spawn(std::move(words), options)).wait() == 0) return std::nullopt;
  return errors.text();
}

/// Throws a file error with git's complaint.
std::string ask_git(std::vector<std::string> words, std::string_view input = {}) {
  const Capture answer;
  if (const auto complaint = try_git(std::move(words), input, answer.descriptor()))
    fail(ErrorKind::file, "{}", *complaint);
  return answer.text();
}

Descriptor create_file(const fs::path& path) {
  fs::create_directories(path.parent_path());
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (file.get() < 0) fail(ErrorKind::file, "cannot write {}: {}. Set TMPDIR", path.string(), system_reason());
  return file;
}

bool is_lfs_pointer(const fs::path& file) {
  return fs::file_size(file) < longest_lfs_pointer && read_text_or_empty(file).starts_with(lfs_mark);
}

bool stays_inside(const fs::path& path) { return path.is_relative() && std::ranges::count(path, fs::path("..")) == 0; }

}  // namespace

GitCommit::GitCommit(const std::string& reference)
    : reference_(reference), top_(ask_git({"rev-parse", "--show-toplevel"})) {
  const Capture answer;
  if (try_git({"rev-parse", "--verify", "--end-of-options", reference + "^{commit}"}, {}, answer.descriptor())) {
    fail(ErrorKind::file,
         "the repository {} has no commit '{}'. A clone that is shallow, as in CI, may have to fetch it first",
         top_.string(), reference);
  }
  id_ = answer.text();
}

std::pair<std::string, std::string> GitCommit::look_up(const fs::path& path) const {
  if (!stays_inside(path) || path.native().find('\n') != std::string::npos) return {};
  const std::string answer = ask_git({"cat-file", "--batch-check=%(objecttype) %(objectname)", "--follow-symlinks"},
                                     format("{}:{}\n", id_, path == "." ? "" : path.string()));
  const std::vector<std::string> words = split(answer, ' ');
  return words[0] == "blob" || words[0] == "tree" ? std::pair(words.at(1), words[0])
                                                  : std::pair<std::string, std::string>();
}

fs::path GitCommit::locate(const fs::path& path) const {
  const auto normal = [](const fs::path& each) {
    const fs::path plain = each.lexically_normal();
    return plain.has_filename() ? plain : plain.parent_path();
  };
  const fs::path from_here = normal(normal(fs::current_path() / path).lexically_relative(top_));
  const bool is_from_here = path.is_absolute() || *path.begin() == "." || *path.begin() == "..";
  const fs::path from_top = is_from_here ? from_here : normal(path);
  const std::string at_top = look_up(from_top).first;
  const std::string here = from_here == from_top ? at_top : look_up(from_here).first;
  if (at_top.empty() && here.empty()) {
    fail(ErrorKind::file, "{} has no {}. Check that it was committed there, and is not in a submodule", reference_,
         from_here == from_top ? from_top.string() : format("{} and no {}", from_top.string(), from_here.string()));
  }
  if (at_top.empty() || here.empty() || from_here == from_top) return at_top.empty() ? from_here : from_top;
  fail(ErrorKind::usage, "{} has both {} and {}. Write the one that you mean from here: ./{} or {}", reference_,
       from_top.string(), from_here.string(), path.string(),
       (top_ / from_top).lexically_relative(fs::current_path()).string());
}

std::vector<GitCommit::File> GitCommit::list(const fs::path& folder, bool recursive) const {
  std::vector<std::string> words{"ls-tree", "-z", "--full-tree", look_up(folder).first};
  if (recursive) words.insert(words.begin() + 1, "-r");
  std::vector<File> files;
  for (const std::string& line : split(ask_git(std::move(words)), '\0')) {
    const std::size_t tab = line.find('\t');
    if (tab == std::string::npos) continue;
    const std::vector<std::string> facts = split(line.substr(0, tab), ' ');  // mode, type and id
    const fs::path name = line.substr(tab + 1);
    const fs::path path = (folder / name).lexically_normal();
    const auto [object, type] = facts[0] == "120000" ? look_up(path) : std::pair(facts.at(2), facts.at(1));
    if (type == "blob" && stays_inside(name)) files.push_back({path, object});
  }
  return files;
}

void GitCommit::extract(const File& file, const fs::path& target) const {
  if (const auto complaint = try_git({"cat-file", "blob", file.object}, {}, create_file(target).get()))
    fail(ErrorKind::file, "git cannot give {}: {}", file.path.string(), *complaint);
  if (!is_lfs_pointer(target)) return;
  // These settings keep Git LFS from passing the file over, and from installing its hooks.
  const std::string pointer = read_text_or_empty(target);
  const auto complaint = try_git({"-c", "lfs.fetchinclude=", "-c", "lfs.fetchexclude=", "-c",
                                  "core.hooksPath=/dev/null", "lfs", "smudge", "--", file.path},
                                 pointer, create_file(target).get());
  if (!complaint && !is_lfs_pointer(target)) return;
  fs::remove(target);
  fail(ErrorKind::file, "{} is kept in Git LFS, which did not give it. Check that `git lfs fetch` works here. {}",
       file.path.string(), complaint.value_or(""));
}

}  // namespace inferometer
