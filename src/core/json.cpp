#include "core/json.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/errors.hpp"

namespace inferometer {
namespace {

using LibraryJson = nlohmann::ordered_json;

constexpr int max_json_depth = 32;
/// A list's items repeat its key in messages, so a long one is cut.
constexpr std::size_t max_list_key = 64;

/// Takes the library's events. Its ordered tree, and its parser that can drop values, both take quadratic time.
class JsonScanner {
 public:
  JsonScanner(std::string_view text, int max_depth, JsonEvents& events)
      : text_(text), max_depth_(max_depth), events_(events) {}

  bool null() { return add(Json()); }
  bool boolean(bool value) { return add(Json(value)); }
  bool number_integer(std::int64_t value) { return add(Json(value)); }
  bool number_unsigned(std::uint64_t value) {
    return add(value > INT64_MAX ? Json(static_cast<double>(value)) : Json(static_cast<std::int64_t>(value)));
  }
  bool number_float(double value, const std::string& /*text*/) { return add(Json(value)); }
  bool string(std::string& value) { return add(Json(std::move(value))); }
  static bool binary(LibraryJson::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::Kind::list); }
  bool end_object() { return end_array(); }

  bool end_array() {
    --depth_;
    events_.close();
    return true;
  }

  bool key(std::string& key) {
    events_.key(key);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const std::exception& error) const {
    const std::string_view message = error.what();
    if (position > text_.size()) {
      fail(ErrorKind::file, "on line {}, the JSON ends before it is complete. Was the file cut short?",
           std::ranges::count(text_, '\n') + 1);
    }
    fail(ErrorKind::file, "this is not JSON:{}", printable(message.substr(message.find(']') + 1, 200)));
  }

 private:
  bool add(Json value) {
    events_.add(std::move(value));
    return true;
  }

  bool open(Json::Kind kind) {
    if (++depth_ > max_depth_)
      fail(ErrorKind::file, "the JSON is nested more than {} deep, which is the limit", max_depth_);
    events_.open(kind);
    return true;
  }

  std::string_view text_;
  int max_depth_;
  int depth_ = 0;
  JsonEvents& events_;
};

class TreeBuilder final : public JsonEvents {
 public:
  explicit TreeBuilder(const LongList& long_list) : long_list_(long_list) {}

  Json take() { return std::move(root_); }

  void add(Json value) override {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (long_list_.on_item && open_.size() == 2 && open_[0].next_key == long_list_.key &&
               open_[1].node.kind() == Json::Kind::list) {
      long_list_.on_item(Json(Json::Kind::list).add(long_list_.key, std::move(value)));
    } else {
      open_.back().node.add(open_.back().next_key, std::move(value));
    }
  }

  void open(Json::Kind kind) override {
    open_.push_back({Json(kind), open_.empty() ? "" : open_.back().next_key.substr(0, max_list_key)});
  }

  void key(const std::string& name) override { open_.back().next_key = name; }

  void close() override {
    Json done = std::move(open_.back().node);
    open_.pop_back();
    add(std::move(done));
  }

 private:
  struct Level {
    Json node;
    std::string next_key;
  };

  const LongList& long_list_;
  std::vector<Level> open_;
  Json root_;
};

std::string place_of(const Json& json) { return json.key().empty() ? "the JSON" : format("\"{}\"", json.key()); }

LibraryJson to_library(const Json& json) {
  LibraryJson value;
  switch (json.kind()) {
    case Json::Kind::null: break;
    case Json::Kind::flag: return json.flag();
    case Json::Kind::number: return json.is_integer() ? LibraryJson(json.integer()) : LibraryJson(json.number());
    case Json::Kind::text: return json.text();
    case Json::Kind::list:
      value = LibraryJson::array();
      for (const Json& item : json.items()) value.push_back(to_library(item));
      break;
    case Json::Kind::object:
      value = LibraryJson::object();
      for (const Json& field : json.fields()) value[field.key()] = to_library(field);
  }
  return value;
}

}  // namespace

std::string_view describe_kind(Json::Kind kind) {
  return std::array{"null", "true or false", "a number", "text", "a list", "an object"}.at(
      static_cast<std::size_t>(kind));
}

void Json::expect(Kind kind) const {
  if (kind_ != kind)
    fail(ErrorKind::file, "{}: expected {}, found {}", place_of(*this), describe_kind(kind), describe_kind(kind_));
}

bool Json::flag() const {
  expect(Kind::flag);
  return integer_ != 0;
}

double Json::number() const {
  expect(Kind::number);
  return number_;
}

std::int64_t Json::integer() const {
  if (is_integer_) return integer_;
  if (std::abs(number()) >= 0x1p63 || number_ != std::trunc(number_)) {
    fail(ErrorKind::file, "{}: expected a whole number, found {}", place_of(*this), number_);
  }
  return static_cast<std::int64_t>(number_);
}

std::uint64_t Json::count() const {
  if (number() < 0) fail(ErrorKind::file, "{}: expected a whole number from 0, found {}", place_of(*this), number_);
  return static_cast<std::uint64_t>(integer());
}

const std::string& Json::text() const {
  expect(Kind::text);
  return text_;
}

std::span<const Json> Json::items() const {
  expect(Kind::list);
  return children_;
}

std::span<const Json> Json::fields() const {
  expect(Kind::object);
  return children_;
}

const Json& Json::operator[](std::string_view key) const {
  for (const Json& field : fields()) {
    if (field.key_ == key) return field;
  }
  fail(ErrorKind::file, "{} lacks the field \"{}\"", place_of(*this), key);
}

const Json* Json::find(std::string_view key) const {
  for (const Json& field : fields()) {
    if (field.key_ == key && field.kind_ != Kind::null) return &field;
  }
  return nullptr;
}

Json& Json::add(std::string_view key, Json field) {
  field.key_ = key;
  return children_.emplace_back(std::move(field));
}

void scan_json(std::string_view text, int max_depth, JsonEvents& events) {
  if (trim(text).empty()) fail(ErrorKind::file, "expected JSON, but the file is empty");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    fail(ErrorKind::file, "expected UTF-8, found UTF-16. Save the file as UTF-8");
  }
  JsonScanner scanner(text, max_depth, events);
  LibraryJson::sax_parse(text, &scanner);
}

Json parse_json(std::string_view text, const LongList& long_list) {
  TreeBuilder builder(long_list);
  scan_json(text, max_json_depth, builder);
  return builder.take();
}

Json parse_python_json(std::string_view text) {
  std::string plain(text);
  bool is_in_string = false;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (plain[i] == '"') is_in_string = !is_in_string;
    if (plain[i] == '\\') ++i;
    if (is_in_string || i >= plain.size()) continue;
    for (const std::string_view word : {"Infinity", "NaN"}) {
      if (text.substr(i).starts_with(word)) plain.replace(i, word.size(), word.size(), '1');
    }
  }
  return parse_json(plain);
}

std::string to_text(const Json& json, std::optional<int> indent) {
  // Names in a model need not be UTF-8, but JSON must.
  std::string text = to_library(json).dump(indent.value_or(-1), ' ', false, LibraryJson::error_handler_t::replace);
  // The library leaves DEL and the C1 controls as they are, and a terminal would obey them.
  if (text.find_first_of("\x7f\xc2") == std::string::npos) return text;
  for (int code = 0x80; code < 0xa0; ++code) {
    text = replaced(text, std::string{'\xc2', static_cast<char>(code)}, format("\\u{:04x}", code));
  }
  return replaced(text, "\x7f", "\\u007f");
}

}  // namespace inferometer
