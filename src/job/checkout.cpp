#include "job/checkout.hpp"

#include <fstream>
#include <mutex>
#include <set>

#include "job/git.hpp"
#include "job/job_files.hpp"
#include "models/native_code.hpp"

namespace inferometer {

/// The files of one commit that jobs have asked for, laid out as in the repository.
class Checkout {
 public:
  explicit Checkout(GitCommit commit) : commit_(std::move(commit)) {}

  const GitCommit& commit() const { return commit_; }
  fs::path folder() const { return scratch_.path() / ""; }

  /// Copies the model and its parts. A folder may hold many models, so all of it comes only if the model needs more
  /// than the files of its name, or is native code, whose parts go by their content.
  void add_model(const fs::path& path) {
    if (!models_.contains(path)) copy_model(path);
    models_.insert(path);
  }

 private:
  void copy_model(const fs::path& path) {
    if (path.extension() == ".py") return copy_for_python();
    const bool is_folder = commit_.is_folder(path);
    const fs::path home = is_folder ? path : folder_of(path);
    // A language model on the Hugging Face hub has its configuration above its graphs.
    if (home.filename() == "onnx") copy(folder_of(home), false, is_json);
    const std::string stem = path.stem().string() + ".";
    copy(home, true, [&](const fs::path& inner) {
      const std::string first = *inner.begin();
      return is_folder || first.starts_with("test_data_set_") || inner == path.filename() ||
             (!inner.has_parent_path() && (first.starts_with(stem) || is_json(inner)));
    });
    if (!is_whole(folder() / path)) copy(home, true, [](const fs::path& /*inner*/) { return true; });
  }

  /// Python may import or read any file of the repository. Its worker moves here when it finds the note.
  void copy_for_python() {
    copy(".", true, [](const fs::path& /*inner*/) { return true; });
    std::ofstream(folder() / ".inferometer-origin") << commit_.work_tree().string();
  }

  static fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }
  static bool is_json(const fs::path& path) { return path.extension() == ".json"; }

  static bool is_whole(const fs::path& path) try { return !is_native_code(read_model(path)); } catch (const Error&) {
    return false;
  }

  void copy(const fs::path& from, bool recursive, const std::function<bool(const fs::path&)>& is_wanted) {
    for (const GitCommit::File& file : commit_.list(from, recursive)) {
      const fs::path target = folder() / file.path;
      if (is_wanted(file.path.lexically_relative(from)) && !fs::exists(target)) commit_.extract(file, target);
    }
  }

  GitCommit commit_;
  ScratchFolder scratch_;
  std::set<fs::path> models_;
};

namespace {

constexpr std::string_view git_prefix = "git:";

/// Two names of one commit get a copy each, so that the result can tell them apart.
std::shared_ptr<Checkout> checkout_of(const std::string& reference) {
  static std::map<std::string, std::weak_ptr<Checkout>> known;
  std::erase_if(known, [](const auto& each) { return each.second.expired(); });
  GitCommit commit(reference);
  std::weak_ptr<Checkout>& place = known[format("{} {}", commit.id(), reference)];
  std::shared_ptr<Checkout> checkout = place.lock();
  if (!checkout) place = checkout = std::make_shared<Checkout>(std::move(commit));
  return checkout;
}

}  // namespace

bool is_git_name(const std::string& path) {
  std::error_code ignored;
  return path.starts_with(git_prefix) && !fs::exists(path, ignored);
}

Checkouts check_out(const Command& command, Arguments& arguments) {
  static std::mutex mutex;  // a program may call the library from several threads
  Checkouts checkouts;
  std::vector<PathAlias> aliases = arguments.aliases;
  const auto copy = [&](FileRole role, std::string name) -> std::string {
    if (role == FileRole::data && is_git_name(name))
      fail(ErrorKind::usage, "{}: only a model and its parts can be taken from git. Give the data's own path", name);
    if (role != FileRole::model || !is_git_name(name)) return name;
    const std::size_t colon = name.find(':', git_prefix.size());
    if (colon == std::string::npos || colon == git_prefix.size() || colon + 1 == name.size())
      fail(ErrorKind::usage, "expected git:REF:PATH, such as git:origin/main:models/face.onnx; found '{}'", name);
    return with_context(name, [&] {
      const std::scoped_lock lock(mutex);
      Checkout& checkout =
          *checkouts.emplace_back(checkout_of(name.substr(git_prefix.size(), colon - git_prefix.size())));
      const fs::path path = checkout.commit().locate(name.substr(colon + 1));
      checkout.add_model(path);
      aliases.push_back({checkout.folder(), name.substr(0, colon + 1), checkout.commit().id()});
      return (checkout.folder() / path).string();
    });
  };
  const Arguments changed = with_paths_changed(command, arguments, copy);
  if (checkouts.empty()) return checkouts;
  arguments = changed;
  arguments.aliases = std::move(aliases);
  return checkouts;
}

std::string as_named(std::string text, std::span<const PathAlias> aliases) {
  for (const PathAlias& alias : aliases) text = replaced(text, alias.folder, alias.name);
  return text;
}

}  // namespace inferometer
