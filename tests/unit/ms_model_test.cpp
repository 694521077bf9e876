#include <fstream>

#include <doctest/doctest.h>

#include "core/files.hpp"
#include "models/flat_table.hpp"
#include "models/model.hpp"
#include "models/value_flow.hpp"

// The changed model could not run, so no command would show what the reader found.

namespace inferometer {
namespace {

/// Reads the tiny model with its first node made an operator of this number in MindSpore Lite's ops.fbs.
std::string choice_in_ms_model(std::uint8_t type) {
  const MappedFile file(fs::path(__FILE__).parent_path() / "../models/mindspore_lite/tiny_fixed.ms");
  const Bytes stored = FlatTable::root(file.bytes()).tables(6).front().table(2).value().field_bytes(0, 1);
  std::string content(as_text(file.bytes()));
  content.at(stored.data() - file.bytes().data()) = static_cast<char>(type);
  const ScratchFolder folder;
  std::ofstream(folder.path() / "model.ms", std::ios::binary) << content;
  return read_model(folder.path() / "model.ms").untraced_choice;
}

TEST_CASE("the operators of a .ms model that values steer are found") {
  CHECK(choice_in_ms_model(2).empty());             // Activation
  CHECK(choice_in_ms_model(46) == a_suppression);   // DetectionPostProcess
  CHECK(choice_in_ms_model(94) == a_branch);        // SwitchLayer
  CHECK(choice_in_ms_model(104) == a_suppression);  // NonMaxSuppression
  CHECK(choice_in_ms_model(154) == a_branch);       // Switch
}

}  // namespace
}  // namespace inferometer
