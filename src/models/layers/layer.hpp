#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "inferometer/tensor.hpp"

namespace inferometer {

/// A tensor that an operator computes from a model's inputs. In a list, each comes after its sources.
struct Layer {
  std::string name;  ///< Unique in its list.
  std::string op;
  std::vector<std::string> aliases;  ///< What the same values are called before or after quantising, or elsewhere.
  std::vector<std::size_t> sources;  ///< The nearest layers that it is computed from.
  std::vector<std::string> outputs;  ///< The model's outputs that follow from it with no layer between.
  std::optional<Quantization> quantization;
  std::uint64_t elements = 0;  ///< About how many; it only decides how many layers are read at once.
};

/// Makes a list of layers from a graph's operators, which come in running order. Tensors go by any unique key.
class LayerList {
 public:
  using Keys = std::span<const std::string>;

  void add_input(const std::string& key) { tensors_[key].holds_data = true; }
  /// For the result of an operator that reads only a tensor's shape.
  void add_shape(const std::string& key) { tensors_[key]; }
  /// Adds the tensor as a layer, unless it follows from constants alone, or is arithmetic on shapes. Says whether it
  /// did. `is_real` tells that a tensor which follows from shapes is more than that, as the embedding of positions is.
  bool add(const std::string& key, Keys operands, Layer layer, bool is_real = true);
  /// For a tensor that is no layer, but links its operands to its readers.
  void pass_through(const std::string& key, Keys operands);
  void add_output(const std::string& key, const std::string& name);

  std::vector<Layer>& layers() { return layers_; }

 private:
  struct Origin {
    bool holds_data = false;
    std::vector<std::size_t> layers;
  };

  /// Nothing if all the operands are constant.
  std::optional<Origin> origin_of(Keys operands) const;

  std::map<std::string, Origin> tensors_;
  std::set<std::string> names_;
  std::vector<Layer> layers_;
};

}  // namespace inferometer
