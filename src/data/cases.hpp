#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/feed.hpp"
#include "core/files.hpp"
#include "data/label_audit.hpp"
#include "data/settings.hpp"

namespace inferometer {

/// The loaded model that data is fitted to.
struct DataTarget {
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  ValueHints hints;
  SizeHints sizes;
  std::vector<std::size_t> carried;  ///< The inputs that hold a state, of which data gives only the first value.
  bool open_sizes_are_one = false;
  std::vector<EmbeddedCase> embedded_cases;
  fs::path model;  ///< `test_data_set_*` folders are looked for beside it.
};

/// Generated inputs have further cases, on which only outputs are compared. Each kind tests what the usual case cannot.
enum class CaseKind {
  usual,
  padded,          ///< An attention mask hides the later half of each sequence.
  batched,         ///< The batch is two, since an export may be right for its first row alone.
  shortened,       ///< Inputs that give a sequence's length give half of it.
  other_settings,  ///< A factor, a sample rate or the choice of an If is not the usual one.
  filled_cache,    ///< A KV cache that is usually empty holds some tokens.
};

struct FedInput {
  std::string name;
  Tensor tensor;       ///< Of the input's stored type, in its layout.
  std::string source;  ///< Where it came from and what was done to it: "random in -1..1".
  bool generated = false;
  bool random = false;                   ///< Generated, and not all of one value that the model or the user called for.
  bool padded = false;                   ///< A generated mask that hides some tokens.
  int sample_rate = 0;                   ///< Of sound from a file.
  CaseKind varies_in = CaseKind::usual;  ///< For a derived value, the kind of case in which it is another.
};

/// One inference.
struct Case {
  std::string name;
  std::vector<FedInput> inputs;       ///< One for each of the model's, in its order.
  std::vector<NamedTensor> expected;  ///< As the files hold them; accuracy/ matches them to the outputs.
  std::optional<std::int64_t> label;
  std::optional<double> tolerance;  ///< See EmbeddedCase.
  CaseKind kind = CaseKind::usual;
};

/// The inferences that the settings describe: at least one. Cases are read on demand, in any order.
class Cases {
 public:
  /// Refuses settings that do not fit the model, or that would have no effect.
  Cases(const DataSettings& settings, DataTarget target);
  Cases(Cases&&) noexcept;
  ~Cases();

  std::size_t size() const;
  /// Whether they come from --cases, the model or test data beside it, rather than being one plain inference.
  bool is_collection() const;
  /// Whether they came with the model, and not from the user.
  bool is_unasked() const;
  /// Empty for a plain inference.
  std::string name(std::size_t index) const;
  /// Whether runs differ in the shape of an input. It may read the description of every case, once.
  bool shapes_vary() const;
  /// Those of the inputs of a case that has been loaded, in words.
  std::string shapes(std::size_t index) const;
  /// The mean size of a batch, over the cases that have been loaded.
  double items_per_run() const;
  bool has_expected() const;
  bool has_labels() const;
  /// For one subject's answers. It must not outlive the cases.
  LabelAudit label_audit() const;

  /// `with_answers` also reads the expected outputs and the label.
  Case load(std::size_t index, bool with_answers = true);
  /// Further inputs for a plain inference on generated values, to compare outputs on; there are none otherwise. They
  /// have other values, and include a case of each kind that the model has inputs for.
  std::size_t variant_count() const;
  Case load_variant(std::size_t index);
  /// The sizes that are our own choice, as options would give them. Empty if there are none that could be otherwise.
  std::string guessed_sizes() const;
  /// Moves to sizes that have not been tried. If there are none, it goes back to the first, and returns false.
  bool try_other_sizes();
  /// Grows as cases are loaded.
  const std::vector<Notice>& notices() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace inferometer
