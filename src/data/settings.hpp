#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "core/files.hpp"
#include "core/option.hpp"
#include "data/prompts.hpp"
#include "inferometer/tensor.hpp"

namespace inferometer {

/// What a vendor's tool generates for inputs of one type. Both ends are included.
struct VendorRange {
  double low = 0;
  double high = 0;
  bool counting = false;  ///< Whole numbers in order, starting over after `high`.
};

/// The value of --labels that names no file.
inline constexpr std::string_view class_folders = "folders";

/// The data options as typed. "[NAME=]VALUE" is split later, because only the model's names can settle it.
struct DataSettings {
  std::vector<std::string> inputs;
  std::vector<std::string> cases;
  fs::path prompt;
  std::shared_ptr<const std::vector<Prompt>> prompts;  ///< What a study has made of that, with their tokens.
  std::map<std::string, std::string> literals;         ///< By input: its values, as a nested JSON list.
  std::vector<std::string> shapes;
  std::vector<std::string> ranges;
  std::vector<std::string> expect;
  std::map<std::string, std::int64_t> dims;
  bool data_resizes = false;          ///< Data that does not fit an input's sizes brings its own.
  std::optional<std::int64_t> batch;  ///< Every input is repeated or cut to this first size.
  bool skip_answers = false;          ///< Expected outputs that come with the model are left out.
  std::uint64_t seed = 0;
  bool seed_has_other_use = false;     ///< It also draws the order of the cases, or arrivals.
  std::string layout;                  ///< "", "nchw" or "nhwc"
  std::optional<std::int64_t> resize;  ///< An image's shorter side, before its centre is cropped.
  std::string channel_order;           ///< "", "rgb" or "bgr"
  std::vector<double> mean;
  std::vector<double> std;
  fs::path labels;  ///< Or `class_folders`.
  std::optional<std::int64_t> label_offset;
  std::map<DType, VendorRange>
      vendor_ranges;  ///< In place of our default values, except where the model needs certain ones.
  /// The folders whose files have all been opened. Copies share it, so that many subjects cost one survey.
  std::shared_ptr<std::set<fs::path>> surveyed = std::make_shared<std::set<fs::path>>();

  void options(auto& row) {
    using enum OptionGroup;
    row({data, "input", "[NAME=]PATH", "The data of one inference; other inputs are generated", FileRole::data},
        inputs);
    row({data, "cases", "[NAME=]PATH", "Many inferences: a leading axis, or a folder", FileRole::data}, cases);
    row({data, "prompt", "PATH", "A language model's prompt, as text or token ids; or a folder of them",
         FileRole::data},
        prompt);
    row({data, "shape", "[NAME=]1x3x224x224", "An input's shape"}, shapes);
    row({data, "dim", "NAME=N", "The size of a named dimension"}, dims, parse_dim);
    row({data, "layout", "nchw|nhwc", "The layout of the model's input, where its shape does not tell"}, layout,
        OneOf{{"nchw", "nhwc"}});
    row({data, "range", "[NAME=]LO:HI", "Generated values, both ends included"}, ranges);
    row({data, "seed", "N", "For generated values, the cases' order and arrivals; default 0"}, seed, WholeNumber{});
    row({data, "resize", "N", "Scale an image's shorter side to N, then crop its centre to the input"}, resize,
        WholeNumber{1, 65'536});
    row({data, "channel-order", "rgb|bgr", "The order in which the model takes an image's colours; default rgb"},
        channel_order, OneOf{{"rgb", "bgr"}});
    row({data, "input-mean", "M", "Subtracted from the file's values; one, or one per channel"}, mean, parse_numbers);
    row({data, "input-std", "S", "Divides them afterwards; pixels are 0 to 255"}, std, parse_numbers);
    row({checking, "expect", "[NAME=]PATH", "Expected outputs", FileRole::data}, expect);
    row({checking, "labels", "PATH|folders", "A class for each case: in order, by file name, or by subfolder",
         FileRole::data},
        labels);
    row({checking, "label-offset", "N", "Added to each label; 1 for a model with a background class"}, label_offset,
        parse_offset);
    if (std::ranges::count(std, 0.0) != 0) row.refuse(std, "--input-std: values are divided by it, so it cannot be 0");
  }
};

}  // namespace inferometer
