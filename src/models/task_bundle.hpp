#pragma once

#include "models/model.hpp"

// MediaPipe's .task: a zip archive of TFLite models, their metadata, and further such archives.

namespace inferometer {

/// One signature of one of a bundle's models.
struct BundledEntry {
  Bytes model;  ///< In the bundle's own bytes.
  std::string signature;
};

/// For one of the entries that reading the bundle gave.
BundledEntry find_bundled_entry(Bytes bundle, std::string_view entry);

}  // namespace inferometer
