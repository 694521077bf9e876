#include "data/parameters.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"
#include "data/input_series.hpp"
#include "data/labels.hpp"

namespace inferometer {
namespace {

std::vector<std::string> all_names(const Parameters& parameters) {
  std::vector<std::string> names = parameters.required;
  names.insert(names.end(), parameters.optional.begin(), parameters.optional.end());
  return names;
}

std::vector<TensorInfo> undescribed(std::span<const std::string> names) {
  std::vector<TensorInfo> inputs;
  for (const std::string& name : names) inputs.push_back({.name = name, .rank_known = false});
  return inputs;
}

TensorInfo as_parameter(TensorInfo input, std::string name, bool turns) {
  input.name = std::move(name);
  if (std::exchange(input.quantization, std::nullopt)) input.dtype = DType::float32;
  const auto is_channels = [](std::int64_t size) { return size >= 1 && size <= 4; };
  if (turns && input.shape.size() == 4 && is_channels(input.shape[3]) && !is_channels(input.shape[1])) {
    std::rotate(input.shape.begin() + 1, input.shape.end() - 1, input.shape.end());
    input.dim_names.clear();
  }
  return input;
}

/// Which parameters the data options are for.
class Mentions {
 public:
  Mentions(const Parameters& parameters, const DataSettings& data)
      : parameters_(parameters), names_(all_names(parameters)), chosen_(names_.begin(), names_.end()) {
    for (const std::string& name : parameters.optional) chosen_.erase(name);
    for (const auto* files : {&data.inputs, &data.cases}) {
      for (const std::string& argument : *files) add_file(argument, data);
    }
    std::size_t unnamed_shapes = 0;
    for (const std::string& shape : data.shapes) {
      const std::size_t sign = shape.rfind('=');
      sign == std::string::npos ? static_cast<void>(++unnamed_shapes) : add_name(shape.substr(0, sign));
    }
    choose_up_to(std::max(arrays_, unnamed_shapes));
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names = names_;
    std::erase_if(names, [&](const std::string& name) { return !chosen_.contains(name); });
    return names;
  }

 private:
  bool is_parameter(const std::string& name) const { return std::ranges::count(names_, name) != 0; }

  void add_name(const std::string& name) {
    if (const auto position = parse_number<std::size_t>(name); position && *position < max_rank)
      return choose_up_to(*position + 1);
    if (!is_parameter(name) && parameters_.more_by_name) names_.push_back(name);
    require_tensor(undescribed(names_), name, "input");
    chosen_.insert(name);
  }

  void add_file(const std::string& argument, const DataSettings& data) {
    const std::size_t sign = argument.find('=');
    if (std::error_code ignored; sign != std::string::npos && !fs::exists(argument, ignored)) {
      ++arrays_;
      return add_name(argument.substr(0, sign));
    }
    const std::vector<TensorInfo> known = undescribed(names_.empty() ? std::vector<std::string>{"0"} : names_);
    const Side side{known, "input"};
    const Listing listing = data.labels == class_folders ? list_class_folders({argument}, side)
                                                         : list_data({argument}, side, std::nullopt, data.labels);
    std::size_t found = 0;
    const std::vector<Member> members = listing.members(0);
    for (const Member& member : members) {
      const bool is_keyword = parameters_.more_by_name && all_names(parameters_).empty() && members.size() > 1 &&
                              !is_labels_name(member.name);
      const bool is_numbered = member.name.starts_with("arr_");
      if (!is_numbered && (is_parameter(member.name) || is_keyword)) add_name(member.name);
      if (is_numbered || is_parameter(member.name)) ++found;
    }
    arrays_ += std::max<std::size_t>(found, 1);
  }

  /// Takes further parameters in their order, and then the items of *args, which go by their positions.
  void choose_up_to(std::size_t count) {
    for (std::size_t i = 0; chosen_.size() < count; ++i) {
      if (i == names_.size() && parameters_.more_by_position) names_.push_back(std::to_string(i));
      if (i == names_.size()) return;
      chosen_.insert(names_[i]);
    }
  }

  const Parameters& parameters_;
  std::vector<std::string> names_;
  std::set<std::string> chosen_;
  std::size_t arrays_ = 0;
};

DType type_for(const Array& array, const DataSettings& data) {
  const DTypeTraits& type = traits(array.dtype);
  const bool is_normalised = !data.mean.empty() || !data.std.empty();
  switch (array.form) {
    case Array::Form::typed: return is_normalised && type.is_integer() && type.bits == 8 ? DType::float32 : array.dtype;
    case Array::Form::written:
    case Array::Form::table:
    case Array::Form::list:
      return array.dtype == DType::float64 || (type.is_integer() && is_normalised) ? DType::float32 : array.dtype;
    default: return DType::float32;
  }
}

/// `is_stack` means that the array has all the cases along its first axis. Each is then a batch of one.
Shape shape_for(const Array& array, bool is_stack, const DataSettings& data, std::string_view input) {
  if (array.form == Array::Form::raw) {
    fail(ErrorKind::usage, "{} has no shape, and the model does not give one for '{}'. Add --shape {}=1x3x224x224",
         array.origin, input, input);
  }
  if (array.form == Array::Form::image) {
    return data.layout == "nhwc" ? Shape{1, open_size, open_size, 3} : Shape{1, 3, open_size, open_size};
  }
  Shape shape = array.shape;
  if (is_stack && !shape.empty() && array.form != Array::Form::sound) shape[0] = 1;
  return shape;
}

void describe_by_file(const FileArgument& file, bool has_cases, const DataSettings& data,
                      const std::vector<TensorInfo>& sized, std::vector<TensorInfo>& inputs) {
  const Side side{sized, "input"};
  Listing listing = has_cases && data.labels == class_folders
                        ? list_class_folders(file, side)
                        : list_data(file, side, has_cases ? std::nullopt : std::optional(1), data.labels);
  const bool has_many_files = listing.case_names.size() > 1;
  const bool is_stack = has_cases && listing.case_names.empty() && !listing.is_test_data;
  const std::vector<TensorInfo> unsized = undescribed(names_of(sized));
  const InputSeries series(file, std::move(listing), unsized,
                           has_many_files && has_cases ? InputSeries::Holds::many_cases : InputSeries::Holds::one_case);
  for (const auto& [position, array] : series.at(0).arrays) {
    TensorInfo& input = inputs[position];
    input.dtype = type_for(array, data);
    if (input.rank_known) continue;
    input.shape = shape_for(array, is_stack, data, input.name);
    input.rank_known = true;
    if (has_many_files && array.form != Array::Form::image) std::ranges::fill(input.shape, open_size);
  }
}

}  // namespace

std::optional<std::vector<TensorInfo>> inputs_like(const Parameters& parameters, std::span<const TensorInfo> others,
                                                   bool channels_last) {
  std::vector<std::string> names = all_names(parameters);
  std::vector<const TensorInfo*> taken(names.size());
  std::vector<const TensorInfo*> left;
  for (const TensorInfo& other : others) {
    auto place = std::ranges::find(names, other.name);
    if (place == names.end()) place = std::ranges::find(names, undecorated(other.name), undecorated);
    const bool has_name = place != names.end() && taken[place - names.begin()] == nullptr;
    (has_name ? taken[place - names.begin()] : left.emplace_back()) = &other;
  }
  for (const TensorInfo* other : left) {
    if (const auto free = std::ranges::find(taken, nullptr); free != taken.end()) {
      *free = other;
      continue;
    }
    if (!parameters.more_by_position && !parameters.more_by_name) return std::nullopt;
    names.push_back(parameters.more_by_position ? std::to_string(names.size()) : other->name);
    taken.push_back(other);
  }
  std::vector<TensorInfo> inputs;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (taken[i] == nullptr && i < parameters.required.size()) return std::nullopt;
    if (taken[i] != nullptr)
      inputs.push_back(as_parameter(*taken[i], names[i], channels_last && parameters.channels_first));
  }
  return inputs;
}

std::vector<TensorInfo> inputs_from_data(const Parameters& parameters, std::span<const TensorInfo> declared,
                                         const DataSettings& data) {
  std::vector<TensorInfo> sized = undescribed(Mentions(parameters, data).names());
  for (TensorInfo& input : sized) {
    const auto own = std::ranges::find(declared, input.name, &TensorInfo::name);
    if (own != declared.end()) input = *own;
  }
  sized = with_given_sizes({.inputs = std::move(sized)}, data);

  std::vector<TensorInfo> inputs = sized;
  std::vector<std::string> arguments = data.inputs;
  arguments.insert(arguments.end(), data.cases.begin(), data.cases.end());
  std::size_t count = 0;
  for (const FileArgument& file : parse_file_arguments(arguments, {sized, "input"})) {
    describe_by_file(file, count++ >= data.inputs.size(), data, sized, inputs);
  }
  // A module whose parameters all have defaults still needs one of them.
  const bool needs_any = inputs.empty() && parameters.channels_first && !parameters.optional.empty();
  const auto missing = std::ranges::find(inputs, false, &TensorInfo::rank_known);
  if (missing != inputs.end() || needs_any) {
    fail(ErrorKind::usage,
         "the model does not say what shape its input '{0}' has. Give one, as in --shape {0}=1x3x224x224, or data with "
         "--input {0}=PATH, or compare it with a model file that has the same inputs",
         needs_any ? parameters.optional.front() : missing->name);
  }
  return inputs;
}

}  // namespace inferometer
