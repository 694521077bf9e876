#include "models/ncnn_graph.hpp"

#include <algorithm>

#include "core/errors.hpp"

// ncnn's .param text: a magic number, the counts of layers and blobs, and then a line for each layer.

namespace inferometer::ncnn {
namespace {

constexpr std::string_view magic = "7767517";
constexpr std::string_view blanks = " \t";
constexpr std::size_t longest_name = 255;
/// ncnn makes room for all the blobs that the header counts, used or not.
constexpr std::size_t most_spare_blobs = 1 << 16;

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Blanks between double quotes belong to the word.
std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (std::size_t start = line.find_first_not_of(blanks); start != std::string_view::npos;) {
    std::size_t end = std::min(line.find_first_of(blanks, start), line.size());
    if (const std::size_t sign = line.substr(0, end).find("=\"", start); sign != std::string_view::npos) {
      end = std::min(line.find('"', sign + 2), line.size() - 1) + 1;
    }
    words.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(blanks, end);
  }
  return words;
}

std::size_t parse_count(std::string_view word, std::string_view what) {
  if (const auto count = parse_number<std::uint32_t>(word)) return *count;
  fail(ErrorKind::file, "expected the number of {}; found '{}'", what, word.substr(0, 40));
}

class GraphParser {
 public:
  void add_line(std::span<const std::string_view> words) {
    if (!has_magic_) {
      if (words.size() != 1 || words[0] != magic) fail(ErrorKind::file, "expected only the number {}", magic);
      has_magic_ = true;
    } else if (layer_count_ == 0) {
      if (words.size() != 2) fail(ErrorKind::file, "expected the numbers of layers and of blobs");
      layer_count_ = parse_count(words[0], "layers");
      blob_count_ = parse_count(words[1], "blobs");
      if (layer_count_ == 0) fail(ErrorKind::file, "the model has no layers");
    } else {
      add_layer(words);
    }
  }

  Graph finish() {
    if (layer_count_ == 0) fail(ErrorKind::file, "the file is cut short: it ends before its count of layers");
    if (graph_.layers.size() != layer_count_) {
      fail(ErrorKind::file, "its header counts {}, but it has {}. If it is not cut short, correct the header",
           count_of(layer_count_, "layer"), graph_.layers.size());
    }
    if (graph_.blobs.size() > blob_count_ || graph_.blobs.size() + most_spare_blobs < blob_count_) {
      fail(ErrorKind::file, "its header counts {}, but it has {}. Correct the header", count_of(blob_count_, "blob"),
           graph_.blobs.size());
    }
    return std::move(graph_);
  }

 private:
  void add_layer(std::span<const std::string_view> words) {
    if (words.size() < 4) fail(ErrorKind::file, "expected a layer's type, name and numbers of inputs and outputs");
    if (words[0].starts_with("pnnx.")) {
      fail(ErrorKind::file, "this is pnnx's own graph, which ncnn does not run. Name the .ncnn.param file instead");
    }
    const std::size_t inputs = parse_count(words[2], "inputs");
    const std::size_t outputs = parse_count(words[3], "outputs");
    if (outputs == 0) fail(ErrorKind::file, "the layer has no output");
    if (words.size() < 4 + inputs + outputs) {
      fail(ErrorKind::file, "expected the names of {}; found {}", count_of(inputs + outputs, "blob"), words.size() - 4);
    }
    for (const std::string_view name : words.first(4 + inputs + outputs)) {
      if (name.size() > longest_name) fail(ErrorKind::file, "a name is longer than {} bytes", longest_name);
    }
    Layer& layer = graph_.layers.emplace_back(Layer{.type = words[0], .name = words[1]});
    for (const std::string_view name : words.subspan(4, inputs)) layer.inputs.push_back(find_blob(name));
    for (const std::string_view name : words.subspan(4 + inputs, outputs)) layer.outputs.push_back(add_blob(name));
    for (const std::string_view word : words.subspan(4 + inputs + outputs)) {
      const std::size_t sign = word.find('=');
      const auto key = parse_number<int>(word.substr(0, sign));
      if (!key || sign >= word.size() - 1) {
        fail(ErrorKind::file, "expected a setting such as 0=16; found '{}'", word.substr(0, 40));
      }
      layer.settings[*key] = word.substr(sign + 1);
    }
  }

  std::size_t find_blob(std::string_view name) const {
    if (const auto found = positions_.find(name); found != positions_.end()) return found->second;
    fail(ErrorKind::file, "no earlier layer makes the blob '{}'. If it is an input, add an Input layer for it", name);
  }

  std::size_t add_blob(std::string_view name) {
    if (!positions_.emplace(name, graph_.blobs.size()).second) {
      fail(ErrorKind::file, "the blob '{}' is made twice. Rename one", name);
    }
    graph_.blobs.push_back(name);
    return graph_.blobs.size() - 1;
  }

  Graph graph_;
  std::map<std::string_view, std::size_t> positions_;
  bool has_magic_ = false;
  std::size_t layer_count_ = 0;
  std::size_t blob_count_ = 0;
};

}  // namespace

std::int64_t Layer::number(int key, std::int64_t fallback) const {
  const auto found = settings.find(key);
  if (found == settings.end()) return fallback;
  if (const auto value = parse_number<std::int32_t>(found->second)) return *value;
  fail(ErrorKind::file, "layer '{}': expected a whole number for setting {}; found '{}'", name, key,
       found->second.substr(0, 40));
}

bool starts_like_graph(std::string_view text) {
  const std::string_view start = trim(without_byte_order_mark(text).substr(0, 256));
  return start.substr(0, start.find_first_of(" \t\r\n")) == magic;
}

Graph parse_graph(std::string_view text) {
  text = without_byte_order_mark(text);
  GraphParser parser;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    const auto words = words_of(line);
    if (!words.empty()) with_context(format("line {}", number), [&] { parser.add_line(words); });
  }
  return parser.finish();
}

}  // namespace inferometer::ncnn
