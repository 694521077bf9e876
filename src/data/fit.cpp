#include "data/fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/formats/numpy_writer.hpp"
#include "data/picture.hpp"
#include "data/table_shapes.hpp"
#include "data/whole_numbers.hpp"

namespace inferometer {
namespace {

using Form = Array::Form;
using Steps = std::vector<std::string>;

/// The shape that the array has as the input, with its elements in their order.
std::optional<Shape> plain_shape(const Array& array, const TensorInfo& input) {
  if (array.form == Form::raw) {
    const int bits = traits(input.dtype).bits;
    if (bits == 0) return std::nullopt;
    const auto shape = is_fixed(input) ? input.shape : shape_for_count(input, array.size() * 8 / bits);
    return shape && byte_count(input.dtype, *shape) == array.size() ? shape : std::nullopt;
  }
  if (array.form == Form::table) return table_shape(array.shape, input);
  auto aligned = align(array.shape, input);
  return aligned || array.form != Form::list ? aligned : shape_for_count(input, array.size());
}

/// Channels become neither a batch nor more samples, so several need an axis of exactly their number.
std::optional<Shape> sound_shape(const Array& sound, const TensorInfo& input, bool channels_last) {
  const std::int64_t channels = sound.shape[0];
  if (channels == 1) return align({sound.shape[1]}, input);
  if (std::ranges::count(input.shape, channels) == 0) return std::nullopt;
  return align(channels_last ? Shape{sound.shape[1], channels} : sound.shape, input);
}

/// With one spatial axis, both layouts lead to the same swap.
bool can_swap(const Shape& shape, const TensorInfo& input) {
  const auto to_nchw = transposition(shape, input, Layout::nchw);
  const auto to_nhwc = transposition(shape, input, Layout::nhwc);
  return to_nchw && to_nhwc && to_nchw->axes == to_nhwc->axes;
}

/// A swap does not count, since in a file it is as likely to be a mistake.
bool can_transpose(const Shape& shape, const TensorInfo& input) {
  return (transposition(shape, input, Layout::nchw) || transposition(shape, input, Layout::nhwc)) &&
         !can_swap(shape, input);
}

bool has_one_transposition(const Shape& shape, const TensorInfo& input) {
  return transposition(shape, input, Layout::nchw).has_value() !=
             transposition(shape, input, Layout::nhwc).has_value() ||
         can_swap(shape, input);
}

Transposition settle_transposition(const Shape& shape, const TensorInfo& input, Layout given, Steps& steps) {
  const auto to_nchw = transposition(shape, input, Layout::nchw);
  const auto to_nhwc = transposition(shape, input, Layout::nhwc);
  if (to_nchw && can_swap(shape, input)) {
    steps.emplace_back("channels and length swapped");
    return *to_nchw;
  }
  const Layout layout = settle_layout(to_nchw.has_value(), to_nhwc.has_value(), given);
  const std::string_view for_volumes = layout == Layout::nchw ? "NCDHW" : "NDHWC";
  steps.push_back(format("transposed to {}", input.shape.size() == 5 ? for_volumes : to_string(layout)));
  return layout == Layout::nchw ? *to_nchw : *to_nhwc;
}

Array first_along_axis(const Array& array) {
  Shape shape = array.shape;
  shape[0] = 1;
  return array.piece(0, shape);
}

[[noreturn]] void refuse_shape(const Array& array, const TensorInfo& input) {
  const bool shapeless = array.is_shapeless();
  std::string expected = describe(input);
  if (shapeless && input.byte_size()) {
    expected += format(" ({})", array.form == Form::raw ? count_of(*input.byte_size(), "byte")
                                                        : count_of(element_count(input.shape), "value"));
  }
  std::string remedy;
  if (array.form == Form::raw && input.dtype == DType::string) {
    remedy = ". Give strings as .npy, .json or .txt";
  } else if (array.form == Form::sound) {
    remedy = ". Sound is not cut, padded or mixed down: save it with the length and channels that the input has";
  } else if (array.form == Form::table && !misfit_of_width(array.shape, input).empty()) {
    remedy = misfit_of_width(array.shape, input);
  } else if (shapeless && !is_fixed(input)) {
    remedy = ". The file has no shape: give it with --shape";
  } else if (can_swap(array.shape, input)) {
    remedy = ". If the file has its channels at the other end, name the model's layout with --layout";
  } else if (array.shape.size() > 1 && array.shape[0] > 1 && shape_fits(first_along_axis(array), input)) {
    remedy = ". For one inference on each along the first axis, use --cases";
  }
  fail(ErrorKind::file, "expected {}, found {}{}", expected, describe(array), remedy);
}

/// Whether the array holds the stored values of a quantised input, rather than real ones.
bool holds_stored_values(const Array& array, const TensorInfo& input) {
  if (array.form == Form::raw) return true;
  if (array.whole_numbers && input.quantization) {
    return are_stored_values(*array.whole_numbers, input, "For real values, add --input-std 1");
  }
  if (array.form == Form::written || array.is_shapeless()) return array.dtype == DType::int64;
  return array.dtype == input.dtype || array.dtype == numpy_type(input.dtype);
}

/// Token ids and other wide integers are not measurements.
bool takes_normalisation(const TensorInfo& input) {
  const DTypeTraits& type = traits(input.dtype);
  return input.quantization || type.kind == DTypeKind::floating || (type.is_integer() && type.bits == 8);
}

Tensor convert_and_tell(Tensor tensor, const Conversion& conversion, const TensorInfo& input, Steps& steps,
                        std::vector<Notice>& notices) {
  Converted converted = convert(std::move(tensor), conversion);
  if (conversion.quantize) steps.emplace_back("quantised");
  if (converted.saturated > 0) steps.back() += format(" ({} saturated)", count_of(converted.saturated, "value"));
  if (converted.many_saturated()) {
    add_notice(notices,
               {"saturated", format("more than 1% of the values for input '{}' lie outside its quantised range "
                                    "and were clipped. Scale them with --input-mean and --input-std.",
                                    input.name)});
  }
  return std::move(converted.tensor);
}

void tell_type_change(DType from, const Conversion& conversion, Steps& steps) {
  if (conversion.quantize || from == conversion.dtype) return;
  steps.push_back(format("{} to {}", traits(from).short_name, traits(conversion.dtype).short_name));
}

std::string list_numbers(const std::vector<double>& numbers) {
  Steps words;
  for (const double number : numbers) words.push_back(format("{}", number));
  return words.size() == 1 ? words[0] : format("[{}]", join(words, ","));
}

bool same_quantization(const Quantization& a, const Quantization& b) {
  return a.scales == b.scales && a.zero_points == b.zero_points && (a.scales.size() == 1 || a.axis == b.axis);
}

/// The shape of `to`, with the sizes left open that `from` was resized in.
TensorInfo resized_alike(const Shape& fed, const TensorInfo& from, TensorInfo to) {
  if (!from.rank_known || fed.size() != from.shape.size() || fed.size() != to.shape.size()) return to;
  Shape declared = from.shape;
  std::ranges::transform(declared, fed, declared.begin(),
                         [](auto own, auto size) { return own == open_size ? size : own; });
  if (declared == fed) return to;
  std::vector<int> axes;
  if (matches(declared, to.shape)) {
    for (std::size_t axis = 0; axis < fed.size(); ++axis) axes.push_back(static_cast<int>(axis));
  } else if (Steps ignored; has_one_transposition(declared, to)) {
    axes = settle_transposition(declared, to, Layout::unknown, ignored).axes;
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) to.shape[axis] = fed[axes[axis]];
  return to;
}

}  // namespace

Fitter::Fitter(const DataSettings& settings)
    : layout_(parse_layout(settings.layout)),
      resize_(settings.resize),
      channel_order_(settings.channel_order),
      mean_(settings.mean),
      std_(settings.std) {
  for (const double mean : mean_) {
    if (!std::isfinite(mean)) fail(ErrorKind::usage, "--input-mean: expected a finite number, found {}", mean);
  }
  for (const double deviation : std_) {
    if (!std::isfinite(deviation) || deviation == 0) {
      fail(ErrorKind::usage, "--input-std: expected a finite number other than 0, found {}", deviation);
    }
  }
  if (mean_.size() > 1 && std_.size() > 1 && mean_.size() != std_.size()) {
    fail(ErrorKind::usage, "--input-mean has {} numbers and --input-std has {}. Give one, or one for each channel",
         mean_.size(), std_.size());
  }
}

FedInput Fitter::fit(const Array& array, const TensorInfo& input, std::vector<Notice>& notices) {
  return with_context(format("input '{}' from {}", input.name, array.origin), [&] {
    Steps steps{array.origin};
    Tensor tensor = read_in_shape(array, input, steps);
    Conversion conversion{.dtype = input.dtype};
    if ((!mean_.empty() || !std_.empty()) && takes_normalisation(input)) {
      conversion.normalise = normalisation_for(tensor.shape(), steps);
    }
    if (conversion.normalise || !holds_stored_values(array, input)) {
      conversion.quantize = input.quantization;
    } else if (input.quantization) {
      steps.emplace_back("as stored values");
    }
    if (array.form == Form::typed) tell_type_change(array.dtype, conversion, steps);
    tensor = convert_and_tell(std::move(tensor), conversion, input, steps, notices);
    return FedInput{
        .name = input.name, .tensor = std::move(tensor), .source = join(steps), .sample_rate = array.sample_rate};
  });
}

Tensor Fitter::read_in_shape(const Array& array, const TensorInfo& input, Steps& steps) {
  if (array.form == Form::image) {
    FittedPicture picture = fit_picture(array.read(), input, {layout_, resize_, channel_order_ == "bgr"});
    resized_ |= picture.is_framed;
    coloured_ |= picture.has_colours;
    layout_used_ |= picture.layout != Layout::unknown;
    steps.insert(steps.end(), picture.steps.begin(), picture.steps.end());
    return std::move(picture.pixels);
  }
  if (array.form == Form::sound) {
    if (const auto shape = sound_shape(array, input, false)) return array.read_part(0, *shape);
    const auto shape = sound_shape(array, input, true);
    if (!shape) refuse_shape(array, input);
    Tensor samples = transposed(array.read(), std::array{1, 0});
    samples.reset(samples.dtype(), *shape);
    return samples;
  }
  if (const auto shape = plain_shape(array, input)) {
    if (array.form != Form::raw) return array.read_part(0, *shape);
    steps.emplace_back("raw bytes");
    return read_raw_as(array, input.dtype, *shape);
  }
  const bool swaps = layout_ != Layout::unknown && can_swap(array.shape, input);
  if (!swaps && !can_transpose(array.shape, input)) refuse_shape(array, input);
  const Transposition plan = settle_transposition(array.shape, input, layout_, steps);
  layout_used_ = true;
  return transposed(array.read_part(0, plan.from), plan.axes);
}

Normalisation Fitter::normalisation_for(const Shape& shape, Steps& steps) {
  normalised_ = true;
  Normalisation by{mean_.empty() ? std::vector{0.0} : mean_, std_.empty() ? std::vector{1.0} : std_};
  steps.push_back(format("(x - {}) / {}", list_numbers(by.mean), list_numbers(by.std)));
  const std::int64_t channels = std::max(std::ssize(by.mean), std::ssize(by.std));
  if (channels == 1) return by;
  const bool first = shape.size() >= 3 && shape[shape.size() - 3] == channels;
  const bool last = !shape.empty() && shape.back() == channels;
  if (!first && !last) {
    fail(ErrorKind::usage, "--input-mean or --input-std has {} numbers, but the input does not have {} channels",
         channels, channels);
  }
  by.channel = AxisIndex(shape, channel_axis(settle_layout(first, last, layout_), shape.size()));
  layout_used_ = true;
  return by;
}

void Fitter::refuse_idle_settings() const {
  if ((!mean_.empty() || !std_.empty()) && !normalised_) {
    fail(ErrorKind::usage,
         "--input-mean and --input-std have no effect here: they apply to --input and --cases files for float, 8-bit "
         "and quantised inputs. For generated values, use --range");
  }
  if (resize_ && !resized_) {
    fail(ErrorKind::usage,
         "--resize has no effect here: it applies to image files, for an input with a height and a width");
  }
  if (!channel_order_.empty() && !coloured_) {
    fail(ErrorKind::usage, "--channel-order has no effect here: it applies to image files, for an input of 3 channels");
  }
  if (layout_ != Layout::unknown && !layout_used_) {
    fail(ErrorKind::usage,
         "--layout has no effect here: it names the layout of the model's input, for an image, for data whose shape "
         "fits only when transposed, and for a mean or deviation per channel");
  }
}

bool shape_fits(const Array& array, const TensorInfo& input) {
  if (array.form == Form::sound) return sound_shape(array, input, false) || sound_shape(array, input, true);
  return array.form == Form::image || plain_shape(array, input) || can_transpose(array.shape, input);
}

FedInput refit(const FedInput& fed, const TensorInfo& from, const TensorInfo& to, std::vector<Notice>& notices) {
  return with_context(format("the data of input '{}' cannot be given to input '{}'", from.name, to.name), [&] {
    Steps steps{fed.source};
    Tensor tensor = fed.tensor;
    // Where only one side says what its stored values mean, they are taken to mean the same on both.
    const bool stored_alike = from.dtype == to.dtype && (!from.quantization || !to.quantization ||
                                                         same_quantization(*from.quantization, *to.quantization));
    if (from.quantization && !stored_alike) {
      tensor = convert(std::move(tensor), {.dequantize = from.quantization, .dtype = DType::float64}).tensor;
      steps.push_back(format("dequantised from the other model's {}", traits(from.dtype).short_name));
    }

    const TensorInfo target = resized_alike(tensor.shape(), from, to);
    if (const auto shape = align(tensor.shape(), target)) {
      tensor.reset(tensor.dtype(), *shape);
    } else if (has_one_transposition(tensor.shape(), target)) {
      const Transposition plan = settle_transposition(tensor.shape(), target, Layout::unknown, steps);
      tensor.reset(tensor.dtype(), plan.from);
      tensor = transposed(tensor, plan.axes);
    } else {
      fail(ErrorKind::file, "expected {}, found {}", describe(to), describe(fed.tensor));
    }

    const Conversion conversion{.quantize = stored_alike ? std::nullopt : to.quantization, .dtype = to.dtype};
    tell_type_change(from.dtype, conversion, steps);
    tensor = convert_and_tell(std::move(tensor), conversion, to, steps, notices);
    return FedInput{to.name, std::move(tensor), join(steps), fed.generated, fed.random};
  });
}

}  // namespace inferometer
