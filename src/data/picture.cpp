#include "data/picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/elements.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/formats/images.hpp"
#include "data/pixels.hpp"

namespace inferometer {
namespace {

/// The input's room for a picture.
struct Frame {
  Layout layout = Layout::unknown;
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t channels = 1;
};

std::optional<Frame> frame_of(const Shape& shape, Layout given) {
  const std::size_t rank = shape.size();
  if (rank == 2 && shape[0] != open_size) return Frame{.height = shape[0], .width = shape[1]};
  if (rank < 3) return std::nullopt;
  const auto is_single = [](std::int64_t size) { return size == 1 || size == open_size; };
  if (!std::all_of(shape.begin(), shape.end() - 3, is_single)) return std::nullopt;

  const std::int64_t first = shape[rank - 3];
  const std::int64_t last = shape[rank - 1];
  const auto is_channels = [](std::int64_t size) { return size == 1 || size == 3; };
  const bool open_may_be = given != Layout::unknown || (!is_channels(first) && !is_channels(last));
  const bool nchw = is_channels(first) || (open_may_be && first == open_size);
  const bool nhwc = is_channels(last) || (open_may_be && last == open_size);
  if (!nchw && !nhwc) return std::nullopt;
  if (settle_layout(nchw, nhwc, given) == Layout::nhwc) {
    return Frame{Layout::nhwc, first, shape[rank - 2], last == 1 ? 1 : 3};
  }
  // Of three axes, an open first one is a batch.
  return Frame{Layout::nchw, shape[rank - 2], last, first == 1 || (rank == 3 && first == open_size) ? 1 : 3};
}

/// The sizes and their rounding are those of torchvision's Resize and CenterCrop.
Window window_of(std::int64_t own, std::int64_t own_shorter, std::int64_t wanted,
                 std::optional<std::int64_t> shorter_side) {
  if (!shorter_side) return wanted == open_size ? Window{own, 0, own} : Window{wanted, 0, wanted};
  const std::int64_t scaled = own * *shorter_side / own_shorter;
  if (wanted == open_size) return {scaled, 0, scaled};
  if (wanted > scaled) {
    fail(ErrorKind::usage, "--resize {} leaves a side of {} pixels, and the input takes {}. Give at least that",
         *shorter_side, scaled, wanted);
  }
  return {scaled, static_cast<std::int64_t>(std::rint(static_cast<double>(scaled - wanted) / 2)), wanted};
}

Tensor fill_frame(Tensor picture, const Frame& frame, std::optional<std::int64_t> shorter_side,
                  std::vector<std::string>& steps) {
  const std::int64_t height = picture.shape()[0];
  const std::int64_t width = picture.shape()[1];
  const Window across = window_of(width, std::min(width, height), frame.width, shorter_side);
  const Window down = window_of(height, std::min(width, height), frame.height, shorter_side);
  if (shorter_side) check_image_size(across.count, down.count);
  if (across.scaled != width || down.scaled != height)
    steps.push_back(format("resized to {}x{}", across.scaled, down.scaled));
  if (across.count != across.scaled || down.count != down.scaled)
    steps.push_back(format("cropped to {}x{}", across.count, down.count));
  return resize_axis(resize_axis(std::move(picture), 1, across), 0, down);
}

}  // namespace

FittedPicture fit_picture(Tensor picture, const TensorInfo& input, const Preparation& preparation) {
  const std::int64_t height = picture.shape()[0];
  const std::int64_t width = picture.shape()[1];
  FittedPicture fitted{.layout = Layout::unknown, .steps = {format("{}x{} pixels", width, height)}};
  std::optional<Frame> frame = frame_of(input.rank_known ? input.shape : Shape(4, open_size), preparation.layout);
  const auto is_side = [](std::int64_t size) { return size == open_size || size > 1; };
  if (!frame || !is_side(frame->height) || !is_side(frame->width)) {
    // A plain vector takes a grey picture with exactly as many pixels.
    const auto shape = shape_for_count(input, height * width);
    if (!shape || shape->empty() || shape->back() != height * width) {
      fail(ErrorKind::file, "expected {}, found an image. An image needs an input for one picture of 1 or 3 channels",
           describe(input));
    }
    fitted.pixels = to_grey(picture);
    fitted.pixels.reset(picture.dtype(), *shape);
    fitted.steps.emplace_back("as grey, row by row");
    return fitted;
  }

  fitted.is_framed = true;
  fitted.has_colours = frame->channels == 3;
  if (!fitted.has_colours) picture = to_grey(picture);
  picture = fill_frame(std::move(picture), *frame, preparation.shorter_side, fitted.steps);
  if (fitted.has_colours && preparation.is_bgr) picture = to_bgr(std::move(picture));
  fitted.steps.push_back(fitted.has_colours
                             ? format("as {} in {}", preparation.is_bgr ? "BGR" : "RGB", to_string(frame->layout))
                             : "as grey");
  if (frame->layout == Layout::nchw) picture = transposed(picture, std::array{2, 0, 1});
  Shape shape = picture.shape();
  if (frame->layout == Layout::unknown) shape.pop_back();
  shape.insert(shape.begin(), (input.rank_known ? input.shape.size() : 4) - shape.size(), 1);
  picture.reset(picture.dtype(), shape);
  fitted.pixels = std::move(picture);
  fitted.layout = frame->layout;
  return fitted;
}

}  // namespace inferometer
