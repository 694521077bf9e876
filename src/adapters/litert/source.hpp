#pragma once

#include "models/tflite/graph.hpp"

namespace inferometer::litert {

/// The TFLite model behind an entry: the user's file itself, or a part of a bundle.
class Source {
 public:
  Source(const Model& model, const Entry& entry);

  /// A file that holds the model alone, and lasts as long as this object.
  const fs::path& path() const { return path_; }
  const tflite::File& file() const { return file_; }
  std::size_t signature_index() const { return signature_index_; }
  const tflite::Signature& signature() const { return file_.signatures[signature_index_]; }
  const tflite::Graph& graph() const { return file_.graphs[signature().graph]; }

 private:
  Descriptor unpacked_;
  fs::path path_;
  tflite::File file_;
  std::size_t signature_index_ = 0;
};

}  // namespace inferometer::litert
