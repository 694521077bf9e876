#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/array.hpp"
#include "data/cases.hpp"
#include "data/convert.hpp"
#include "data/layout.hpp"

namespace inferometer {

/// Turns the arrays of files into tensors of the inputs' types and shapes.
class Fitter {
 public:
  explicit Fitter(const DataSettings& settings = {});

  /// Errors name the input and the file.
  FedInput fit(const Array& array, const TensorInfo& input, std::vector<Notice>& notices);
  /// A usage error for a setting that no call of `fit` has had a use for.
  void refuse_idle_settings() const;

 private:
  using Steps = std::vector<std::string>;

  Tensor read_in_shape(const Array& array, const TensorInfo& input, Steps& steps);
  Normalisation normalisation_for(const Shape& shape, Steps& steps);

  Layout layout_;
  std::optional<std::int64_t> resize_;
  std::string channel_order_;
  std::vector<double> mean_;
  std::vector<double> std_;
  bool layout_used_ = false;
  bool resized_ = false;
  bool coloured_ = false;
  bool normalised_ = false;
};

/// Whether `Fitter::fit` finds a shape for the array. Reads nothing.
bool shape_fits(const Array& array, const TensorInfo& input);

/// Carries what was fed to one model's input over to another's, as the same real values. A file error if it cannot.
FedInput refit(const FedInput& fed, const TensorInfo& from, const TensorInfo& to, std::vector<Notice>& notices);

}  // namespace inferometer
