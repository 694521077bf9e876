#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inferometer {

/// A JSON value whose objects keep their order. Asking it for what it does not hold is a file error that names the
/// field. The JSON library is slow to compile, so only json.cpp includes it.
class Json {
 public:
  enum class Kind { null, flag, number, text, list, object };

  explicit Json(Kind kind = Kind::null) : kind_(kind) {}
  explicit Json(bool flag) : kind_(Kind::flag), integer_(flag ? 1 : 0) {}
  explicit Json(double number) : kind_(Kind::number), number_(number) {}
  explicit Json(std::int64_t number)
      : kind_(Kind::number), is_integer_(true), number_(static_cast<double>(number)), integer_(number) {}
  explicit Json(std::string text) : kind_(Kind::text), text_(std::move(text)) {}
  explicit Json(const char* text) : Json(std::string(text)) {}

  Kind kind() const { return kind_; }
  /// Whether the number is written without a point or an exponent.
  bool is_integer() const { return is_integer_; }
  /// The name of its field, or of the list that it is in.
  const std::string& key() const { return key_; }

  bool flag() const;
  double number() const;
  std::int64_t integer() const;
  std::uint64_t count() const;
  const std::string& text() const;
  std::span<const Json> items() const;
  std::span<const Json> fields() const;

  /// Both lookups take time in proportion to the number of fields. `find` gives null if the field is absent or null.
  const Json& operator[](std::string_view key) const;
  const Json* find(std::string_view key) const;

  Json& add(std::string_view key, Json field);
  Json& add(Json item) { return add(key_, std::move(item)); }

 private:
  void expect(Kind kind) const;

  Kind kind_;
  bool is_integer_ = false;
  double number_ = 0;
  std::int64_t integer_ = 0;
  std::string text_;
  std::string key_;
  std::vector<Json> children_;
};

/// A list at the top of a document that may be too long to hold in memory.
struct LongList {
  std::string_view key;
  std::function<void(const Json&)> on_item;  ///< Gets each item, which the document then does not keep.
};

/// Throws a file error for what is not JSON, or is nested more than 32 deep.
Json parse_json(std::string_view text, const LongList& long_list = {});
/// Python writes Infinity and NaN as bare words, which JSON does not have. They become numbers of no meaning.
Json parse_python_json(std::string_view text);

/// Gets the parts of a document in order, for a reader that cannot afford a `Json` for each value.
class JsonEvents {
 public:
  virtual ~JsonEvents() = default;
  /// `value` is neither a list nor an object.
  virtual void add(Json value) = 0;
  virtual void open(Json::Kind kind) = 0;
  virtual void key(const std::string& name) = 0;
  virtual void close() = 0;
};

/// Throws a file error for what is not JSON, or is nested deeper than the limit.
void scan_json(std::string_view text, int max_depth, JsonEvents& events);

/// "a number", "a list" and so on.
std::string_view describe_kind(Json::Kind kind);

/// With no `indent`, the text is one line. A number that is not finite becomes null.
std::string to_text(const Json& json, std::optional<int> indent = {});

}  // namespace inferometer
