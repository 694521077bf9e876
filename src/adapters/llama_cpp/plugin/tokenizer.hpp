#pragma once

#include "messages.hpp"

namespace inferometer::llama {

inline std::vector<std::int64_t> tokens_of(const llama_vocab* vocabulary, std::string_view text) {
  if (text.size() > INT32_MAX / 2) fail(ErrorKind::usage, "expected a text of at most 1 GB; found a longer one");
  std::vector<llama_token> tokens(text.size() + 2);
  const auto fill = [&] {
    return llama_tokenize(vocabulary, text.data(), static_cast<std::int32_t>(text.size()), tokens.data(),
                          static_cast<std::int32_t>(tokens.size()), true, true);
  };
  std::int32_t count = fill();
  if (count < 0) {
    tokens.resize(-static_cast<std::int64_t>(count));
    count = fill();
  }
  return {tokens.begin(), tokens.begin() + count};
}

/// A token may hold part of a character. Each byte that belongs to no whole one becomes U+FFFD.
inline std::string with_whole_characters(std::string_view bytes) {
  constexpr std::size_t longest = 4;
  std::string text;
  while (!bytes.empty()) {
    std::size_t length = 1;
    while (length <= longest && !is_utf8(bytes.substr(0, length))) ++length;
    text += length <= longest ? bytes.substr(0, length) : "\uFFFD";
    bytes.remove_prefix(length <= longest ? length : 1);
  }
  return text;
}

/// It joins the pieces, since llama_detokenize would drop the space with which a continuation starts.
inline std::string text_of(const llama_vocab* vocabulary, std::span<const std::int64_t> tokens) {
  std::string bytes;
  for (const std::int64_t id : tokens) {
    const auto token = static_cast<llama_token>(id);
    std::string piece(-llama_token_to_piece(vocabulary, token, nullptr, 0, 0, true), '\0');
    if (piece.empty()) continue;
    llama_token_to_piece(vocabulary, token, piece.data(), static_cast<std::int32_t>(piece.size()), 0, true);
    bytes += piece;
  }
  return with_whole_characters(bytes);
}

}  // namespace inferometer::llama
