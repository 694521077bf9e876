#include "data/listing.hpp"

#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"
#include "data/file_names.hpp"
#include "data/folder.hpp"
#include "data/labels.hpp"

namespace inferometer {
namespace {

using Names = std::vector<std::string>;

std::string stem_of(const std::string& file) { return file.substr(0, file.rfind('.')); }

bool has_name(Side side, const std::string& name) {
  return std::ranges::find(side.tensors, name, &TensorInfo::name) != side.tensors.end();
}

const TensorInfo* tensor_of_file(const std::string& file, Side side) {
  const std::string stem = stem_of(file);
  const auto found = std::ranges::find_if(
      side.tensors, [&](const TensorInfo& info) { return info.name == stem || to_file_name(info.name) == stem; });
  return found == side.tensors.end() ? nullptr : &*found;
}

/// The N of input_N.pb or output_N.pb.
std::optional<std::size_t> test_position(std::string_view file, std::string_view role) {
  if (!file.starts_with(format("{}_", role)) || !file.ends_with(".pb")) return std::nullopt;
  return parse_number<std::size_t>(file.substr(role.size() + 1, file.size() - role.size() - 4));
}

/// A folder of input_0.pb, input_1.pb and so on, for a model with one input, is a file for each case instead.
bool is_test_set(const Names& files, Side side) {
  const auto count = [&](std::string_view role) {
    return std::ranges::count_if(files, [&](const std::string& file) { return test_position(file, role).has_value(); });
  };
  const auto own = count(side.role);
  return count(side.role == "input" ? "output" : "input") > 0 || (own > 0 && own <= std::ssize(side.tensors));
}

/// Older releases of ONNX wrote the bits of bfloat16 test data as uint16.
Array as_bfloat16(Array array) {
  if (array.dtype != DType::uint16) return array;
  array.dtype = DType::bfloat16;
  array.read_part = [read = array.read_part](std::size_t first, const Shape& shape) {
    Tensor tensor = read(first, shape);
    tensor.reset(DType::bfloat16, shape);
    return tensor;
  };
  return array;
}

/// A tensor's own name counts if the model has it, and otherwise the number in the file's name.
std::vector<Member> test_members(const fs::path& path, const Names& files, Side side) {
  std::vector<Member> members;
  for (const std::string& file : files) {
    const auto position = test_position(file, side.role);
    if (!position) continue;
    const std::vector<Member> held = open_data_file(path / file, side.tensors);
    Member member = held.front();
    if (!has_name(side, member.name)) {
      if (*position >= side.tensors.size()) {
        fail(ErrorKind::file, "{}: the model has only {}", (path / file).string(),
             count_of(side.tensors.size(), side.role));
      }
      member.name = side.tensors[*position].name;
    }
    if (std::ranges::find(side.tensors, member.name, &TensorInfo::name)->dtype == DType::bfloat16) {
      member.open = [open = member.open] { return as_bfloat16(open()); };
    }
    members.push_back(member);
    if (held.size() > 1) members.push_back({structure_name(member.name, false), held.back().open});
  }
  return members;
}

/// The arrays of one case. Each is named after its file, unless the file holds several.
std::vector<Member> folder_members(const fs::path& path, const Names& files, Side side) {
  if (is_test_set(files, side)) return test_members(path, files, side);
  if (files.empty()) fail(ErrorKind::file, "{}: the folder holds no files", path.string());
  std::vector<Member> members;
  for (const std::string& file : files) {
    const TensorInfo* info = tensor_of_file(file, side);
    std::vector<Member> held = open_data_file(path / file, info != nullptr ? std::span(info, 1) : side.tensors);
    if (held.size() == 1 && (info != nullptr || held[0].name.empty())) {
      held[0].name = info != nullptr ? info->name : from_file_name(stem_of(file));
    }
    members.insert(members.end(), held.begin(), held.end());
  }
  return members;
}

Listing list_subfolders(const fs::path& path, Names folders, Side side) {
  Listing listing{.is_test_data = is_test_set(read_folder(path / folders.front()).files, side)};
  for (const std::string& folder : folders) listing.case_names.push_back(from_file_name(folder));
  listing.members = [path, folders = std::move(folders), side](std::size_t index) {
    return folder_members(path / folders[index], read_folder(path / folders[index]).files, side);
  };
  return listing;
}

/// Whether the subfolders group cases, as classes do, rather than being one case each.
bool are_groups(const fs::path& path, const Names& folders, Side side, std::size_t wanted) {
  if (side.role != "input" || wanted != 1) return false;
  for (const std::string& name : folders) {
    const Folder folder = read_folder(path / name);
    const auto names_a_tensor = [&](const std::string& file) {
      return tensor_of_file(file, side) != nullptr || is_labels_name(stem_of(file));
    };
    if (is_test_set(folder.files, side) || std::ranges::any_of(folder.files, names_a_tensor)) return false;
    if (folder.files.size() > 1) return true;
  }
  return false;
}

Listing one_set(std::vector<Member> members) {
  return {.members = [members = std::move(members)](std::size_t) { return members; }};
}

/// Keys of the form "case/name", as we save them. A tensor's own name may hold a slash too.
Listing list_members(std::vector<Member> members, Side side, std::optional<std::size_t> cases) {
  Names names;
  std::map<std::string, std::size_t> index_of;
  std::vector<std::vector<Member>> sets;
  bool all_known = true;
  for (const Member& member : members) {
    const std::size_t slash = member.name.find('/');
    if (slash == std::string::npos || slash == 0 || has_name(side, member.name)) return one_set(std::move(members));
    const auto [place, is_new] = index_of.emplace(member.name.substr(0, slash), sets.size());
    if (is_new) {
      names.push_back(from_file_name(place->first));
      sets.emplace_back();
    }
    all_known &= has_name(side, sets[place->second].emplace_back(member.name.substr(slash + 1), member.open).name);
  }
  if (!all_known && (cases == 1 || cases.value_or(sets.size()) != sets.size())) return one_set(std::move(members));
  return {std::move(names), [sets = std::move(sets)](std::size_t index) { return sets[index]; }};
}

}  // namespace

std::optional<Listing> list_test_data(const fs::path& folder, Side side) {
  Names sets;
  for (const fs::path& set : find_files(folder, "test_data_set_*/")) sets.push_back(set.parent_path().filename());
  if (sets.empty()) return std::nullopt;
  std::ranges::sort(sets, natural_less);
  return list_subfolders(folder, std::move(sets), side);
}

Listing list_data(const FileArgument& argument, Side side, std::optional<std::size_t> cases, const fs::path& skipped) {
  const fs::path& path = argument.path;
  const auto wanted = argument.named ? side.tensors.subspan(*argument.named, 1) : side.tensors;
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    return list_members(open_data_file(path, wanted), side, cases);
  }
  if (auto test_data = list_test_data(path, side)) return std::move(*test_data);

  Folder folder = read_folder(path, skipped);
  if (folder.files.empty() && !folder.folders.empty()) {
    if (are_groups(path, folder.folders, side, wanted.size())) return list_class_folders(argument, side);
    return list_subfolders(path, in_saved_order(path, std::move(folder.folders)), side);
  }
  if (!folder.folders.empty()) {
    fail(ErrorKind::file, "{}: expected a file for each case or a folder for each case, found both '{}' and '{}/'",
         path.string(), folder.files.front(), folder.folders.front());
  }
  const bool test_set = is_test_set(folder.files, side);
  const bool file_per_tensor =
      std::ranges::all_of(folder.files, [&](const std::string& file) { return tensor_of_file(file, side) != nullptr; });
  if (test_set || file_per_tensor || cases == 1) {
    Listing listing = one_set(folder_members(path, folder.files, side));
    listing.is_test_data = test_set;
    return listing;
  }
  return {folder.files, [path, files = folder.files, wanted](std::size_t index) {
            return open_data_file(path / files[index], wanted);
          }};
}

Listing list_class_folders(const FileArgument& argument, Side side) {
  const fs::path& path = argument.path;
  Listing listing;
  if (std::error_code ignored; !fs::exists(path, ignored) || fs::is_directory(path, ignored))
    listing.classes = read_folder(path).folders;
  for (const std::string& name : listing.classes) {
    for (const std::string& file : files_below(path / name)) listing.case_names.push_back(format("{}/{}", name, file));
  }
  if (listing.case_names.empty()) {
    fail(ErrorKind::file, "{}: expected a subfolder of files for each class, found none", path.string());
  }
  std::ranges::sort(listing.case_names, natural_less);
  const auto wanted = argument.named ? side.tensors.subspan(*argument.named, 1) : side.tensors;
  listing.members = [path, files = listing.case_names, wanted](std::size_t index) {
    return open_data_file(path / files[index], wanted);
  };
  return listing;
}

Listing list_prompts(std::shared_ptr<const std::vector<Prompt>> prompts) {
  Listing listing;
  if (!prompts->front().name.empty()) listing.case_names = names_of(*prompts);
  listing.members = [prompts = std::move(prompts)](std::size_t index) {
    const Prompt& prompt = (*prompts)[index];
    Array array = array_in_memory(std::string(prompt_input), Tensor(DType::int64, {1, std::ssize(prompt.tokens)},
                                                                    std::as_bytes(std::span(prompt.tokens))));
    array.origin = prompt.origin;
    return std::vector<Member>{{array.name, [array] { return array; }}};
  };
  return listing;
}

Listing list_embedded(std::shared_ptr<const std::vector<EmbeddedCase>> cases, Side side) {
  Listing listing;
  for (std::size_t index = 0; index < cases->size(); ++index) listing.case_names.push_back(std::to_string(index));
  listing.members = [cases = std::move(cases), side](std::size_t index) {
    const bool inputs = side.role == "input";
    std::vector<Member> members;
    for (const NamedTensor& named : inputs ? (*cases)[index].inputs : (*cases)[index].expected) {
      Array array = array_in_memory(named.name, named.tensor);
      array.origin = format("case {} in the model", index);
      const bool by_position = inputs && !has_name(side, named.name);
      members.push_back({by_position ? std::to_string(members.size()) : named.name, [array] { return array; }});
    }
    return members;
  };
  return listing;
}

}  // namespace inferometer
