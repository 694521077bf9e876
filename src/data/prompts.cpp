#include "data/prompts.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/feed.hpp"
#include "core/shape.hpp"
#include "data/convert.hpp"
#include "data/folder.hpp"
#include "data/formats/formats.hpp"

namespace inferometer {
namespace {

/// No model's context comes near this, and tokenizing takes far more memory than the text.
constexpr std::size_t most_text_bytes = 64 << 20;

bool is_only_numbers(std::string_view text) {
  return text.find_first_not_of("0123456789,;\"- \t\n") == std::string_view::npos &&
         text.find_first_of("0123456789") != std::string_view::npos;
}

/// Nothing if the file holds token ids. An editor's mark at the start, and its line ends, are no part of the prompt.
std::optional<std::string> read_prompt_text(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  for (const char* data : {".npy", ".npz", ".json", ".pb", ".bin", ".raw", ".csv", ".tsv"}) {
    if (extension == data) return std::nullopt;
  }
  const MappedFile file(path);
  std::string_view content = as_text(file.bytes());
  if (content.size() > most_text_bytes)
    fail(ErrorKind::file, "{}: expected a prompt of at most {} bytes; found {}", path.string(), most_text_bytes,
         content.size());
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff"))
    fail(ErrorKind::file, "{}: the text is UTF-16. Save it as UTF-8", path.string());
  if (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
  std::string text = replaced(replaced(content, "\r\n", "\n"), "\r", "\n");
  text.erase(text.find_last_not_of('\n') + 1);
  if (trim(text).empty()) fail(ErrorKind::file, "{}: the file is empty; expected a prompt", path.string());
  if (!is_utf8(text) || text.find('\0') != std::string::npos)
    fail(ErrorKind::file, "{}: expected token ids, or text in UTF-8; found other bytes. Save it as UTF-8",
         path.string());
  if (is_only_numbers(text)) return std::nullopt;
  const std::string_view below_title = std::string_view(text).substr(std::min(text.find('\n'), text.size()));
  if (is_only_numbers(below_title) && below_title.size() > text.size() / 2) {
    fail(ErrorKind::file,
         "{}: only its first line is not numbers, so it could be text or token ids. For ids, remove that line",
         path.string());
  }
  return text;
}

Array open_ids(const fs::path& path) {
  const TensorInfo wanted{std::string(prompt_input), DType::int64, {1, open_size}};
  const std::vector<Member> members = open_data_file(path, {&wanted, 1});
  const auto is_prompt = [](const Member& each) { return each.name == prompt_input || each.name == "prompt"; };
  const auto member = members.size() == 1 ? members.begin() : std::ranges::find_if(members, is_prompt);
  if (member == members.end()) {
    fail(ErrorKind::file, "{}: expected one array, or one named '{}' or 'prompt'; found: {}", path.string(),
         prompt_input, printable(join(names_of(members))));
  }
  return member->open();
}

Tensor read_ids(const Array& array) {
  if (array.form != Array::Form::raw) return convert_exactly(array.read(), DType::int64);
  if (array.size() % sizeof(std::int64_t) != 0)
    fail(ErrorKind::file, "expected raw ids of 8 bytes each; found {}. Save them as .npy", describe(array));
  return read_raw_as(array, DType::int64, {static_cast<std::int64_t>(array.size() / sizeof(std::int64_t))});
}

void add_prompts(const fs::path& path, const std::string& name, std::vector<Prompt>& prompts) {
  if (auto text = read_prompt_text(path)) {
    prompts.push_back({.name = name, .origin = path.string() + " as text", .text = std::move(text)});
    return;
  }
  const Array array = open_ids(path);
  const Tensor ids = with_context(array.origin, [&] { return read_ids(array); });
  Shape sizes = ids.shape();
  std::erase(sizes, 1);
  if (sizes.size() > 2 || ids.size() == 0)
    fail(ErrorKind::file, "{}: expected a row of token ids for each prompt; found {}", array.origin, describe(array));
  const std::size_t rows = sizes.size() == 2 ? sizes[0] : 1;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto tokens = ids.values<std::int64_t>().subspan(row * (ids.size() / rows), ids.size() / rows);
    prompts.push_back({.name = rows == 1 ? name : format("{}{}{}", name, name.empty() ? "" : "/", row),
                       .origin = rows == 1 ? array.origin : format("{}, row {}", array.origin, row),
                       .tokens = {tokens.begin(), tokens.end()}});
  }
}

}  // namespace

std::vector<Prompt> read_prompts(const fs::path& path) {
  std::vector<Prompt> prompts;
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    add_prompts(path, "", prompts);
    return prompts;
  }
  for (const std::string& file : files_below(path)) add_prompts(path / file, file, prompts);
  if (prompts.empty()) fail(ErrorKind::file, "{}: the folder holds no files; expected prompts", path.string());
  return prompts;
}

}  // namespace inferometer
