#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/files.hpp"

namespace inferometer {

/// The header of one GGUF file. It points into the file's bytes, which must outlive it.
class GgufFile {
 public:
  /// Checks the header, and that every tensor lies within the file. Any fault is a file error.
  explicit GgufFile(Bytes bytes);

  std::uint64_t tensor_count() const { return tensor_count_; }

  /// Each gives nothing for an absent key, and throws a file error for a value of another type.
  std::string_view text(std::string_view key) const;
  /// A flag counts as 0 or 1.
  std::optional<std::int64_t> integer(std::string_view key) const;
  std::optional<std::int64_t> text_count(std::string_view key) const;
  std::vector<std::string_view> texts(std::string_view key) const;
  std::vector<std::int64_t> integers(std::string_view key) const;

  struct Value {
    std::uint32_t type = 0;  ///< That of the items, for a list.
    bool is_list = false;
    std::uint64_t count = 1;
    Bytes content;
  };

 private:
  const Value* find(std::string_view key, bool is_list, bool is_text) const;

  std::map<std::string_view, Value> values_;
  std::uint64_t tensor_count_ = 0;
};

inline constexpr std::string_view gguf_tokens_key = "tokenizer.ggml.tokens";

}  // namespace inferometer
