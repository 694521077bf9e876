#include "data/cases.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/elements.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/answers.hpp"
#include "data/batch.hpp"
#include "data/fit.hpp"
#include "data/generated_inputs.hpp"
#include "data/input_series.hpp"
#include "data/labels.hpp"
#include "data/survey.hpp"

namespace inferometer {
namespace {

using Holds = InputSeries::Holds;
using Names = std::vector<std::string>;

/// Cases that nobody asked for must be this very model's: every input, in its own type, and outputs of the right size.
void check_default_case(const InputSet& given, const std::vector<Array>& expected, std::span<const TensorInfo> inputs,
                        std::span<const TensorInfo> outputs) {
  if (given.arrays.size() != inputs.size() || !given.unused.empty()) {
    fail(ErrorKind::file, "the model has {}, and a case has {}", count_of(inputs.size(), "input"),
         given.arrays.size() + given.unused.size());
  }
  const auto refuse = [](const Array& array, const TensorInfo& info) {
    fail(ErrorKind::file, "{} is {}, but '{}' is {}", array.origin, describe(array), info.name, describe(info));
  };
  std::vector<bool> seen(inputs.size());
  for (const auto& [position, array] : given.arrays) {
    if (seen[position]) fail(ErrorKind::file, "a case has input '{}' twice", inputs[position].name);
    seen[position] = true;
    if (array.dtype != inputs[position].dtype || !align(array.shape, inputs[position])) refuse(array, inputs[position]);
  }
  for (const Array& array : expected) {
    const auto output = std::ranges::find(outputs, array.name, &TensorInfo::name);
    if (output == outputs.end() || !is_fixed(*output) || output->shape.empty()) continue;
    if (element_count(output->shape) != array.size()) refuse(array, *output);
  }
}

/// The input with the sizes open that the array may set: any, or only the height and width for an image.
TensorInfo opened_for(const Array& array, TensorInfo input) {
  Shape& shape = input.shape;
  if (array.form != Array::Form::image) {
    if (!shape_fits(array, input)) std::ranges::fill(shape, open_size);
  } else if (shape.size() == 4) {
    std::fill_n(shape.begin() + (shape[3] == 1 || shape[3] == 3 ? 1 : 2), 2, open_size);
  }
  return input;
}

void repeat_to_batch(FedInput& input, std::int64_t batch) {
  Shape shape = input.tensor.shape();
  if (shape.empty() || input.tensor.size() == 0) {
    fail(ErrorKind::usage, "input '{}' is {}, so it has no batch to repeat", input.name, describe(input.tensor));
  }
  if (std::exchange(shape[0], batch) == batch) return;
  Tensor repeated(input.tensor.dtype(), shape);
  for (std::size_t done = 0; done < repeated.size(); done += input.tensor.size()) {
    copy_elements(input.tensor, 0, repeated, done, std::min(input.tensor.size(), repeated.size() - done));
  }
  input.tensor = std::move(repeated);
  input.source += format(", as a batch of {}", batch);
}

}  // namespace

/// A series, and where it has each case. Cases go by name if both sides have the same names, and otherwise in order.
template <class Series>
class Paired {
 public:
  Paired(Series series, const Names& case_names) : series_(std::move(series)) {
    const Names& own = series_.case_names();
    if (own.size() != case_names.size() || own == case_names) return;
    std::map<std::string_view, std::size_t> index_of;
    for (std::size_t index = 0; index < own.size(); ++index) index_of.emplace(own[index], index);
    if (!std::ranges::all_of(case_names, [&](const std::string& name) { return index_of.contains(name); })) return;
    for (const std::string& name : case_names) order_.push_back(index_of[name]);
  }

  const Series& series() const { return series_; }
  auto at(std::size_t index) const { return series_.at(order_.empty() ? index : order_[index]); }

 private:
  Series series_;
  std::vector<std::size_t> order_;
};

class Cases::State {
 public:
  State(const DataSettings& settings, DataTarget target)
      : target_(std::move(target)),
        inputs_(with_given_sizes(target_, settings)),
        fitter_(settings),
        generated_(settings, inputs_, target_),
        data_resizes_(settings.data_resizes),
        batch_(settings.batch) {
    open_inputs(settings);
    open_literals(settings);
    if (settings.prompts) open_prompts(settings);
    if (settings.inputs.empty() && settings.cases.empty() && settings.literals.empty()) open_defaults(settings);
    if (settings.skip_answers || batch_) expected.clear();
    open_answers(settings);
    open_labels(settings);
    survey_folders(*settings.surveyed);
    first_inputs_ = load_inputs(0);
    if (!target_.open_sizes_are_one) guessed_sizes = generated_.guesses();
    fitter_.refuse_idle_settings();
    generated_.refuse_idle_settings(*first_inputs_);
    if (!is_collection()) variants = generated_.list_variants(*first_inputs_);
  }

  Case load(std::size_t index, bool with_answers) {
    if (index >= size) throw std::out_of_range("no such case");
    if (index != 0) first_inputs_.reset();
    Case loaded{.inputs = first_inputs_ ? *std::exchange(first_inputs_, std::nullopt) : load_inputs(index)};
    loaded.name = name(index);
    note_sizes(index, loaded.inputs);
    if (!with_answers) return loaded;
    for (const auto& series : expected) {
      for (const Array& array : series.at(index)) {
        Tensor tensor = with_context(array.origin, [&] { return array.read(); });
        loaded.expected.push_back({array.name, std::move(tensor), !array.is_shapeless()});
      }
    }
    if (labels) loaded.label = labels->at(index);
    if (embedded_) loaded.tolerance = (*embedded_)[index].tolerance;
    return loaded;
  }

  Case load_variant(std::size_t index) {
    constexpr std::array details{"", "", ", a batch of 2", ", shorter lengths", ", other settings", ", a filled cache"};
    const CaseKind kind = variants.at(index);
    return {.name = format("generated {}{}", index + 2, details.at(static_cast<std::size_t>(kind))),
            .inputs = load_inputs(0, {index + 1, kind}),
            .kind = kind};
  }

  bool is_collection() const { return !varying_.empty(); }

  std::string name(std::size_t index) const {
    return !is_collection() ? "" : case_names().empty() ? std::to_string(index) : case_names()[index];
  }

  bool shapes_vary() {
    if (!shapes_vary_) {
      shapes_vary_ = generated_.carries_a_cache() || std::ranges::any_of(varying_, [&](const auto& each) {
                       return each.series().shapes_vary(data_resizes_);
                     });
    }
    return *shapes_vary_;
  }

  double items_per_run() const {
    double items = 0;
    double cases = 0;
    for (const CaseSizes* each : sizes_of_case_) {
      if (each == nullptr) continue;
      items += static_cast<double>(each->items);
      ++cases;
    }
    return items / cases;
  }

  std::string shapes(std::size_t index) const {
    return index < sizes_of_case_.size() && sizes_of_case_[index] != nullptr ? sizes_of_case_[index]->shapes : "";
  }

  bool try_other_sizes() {
    tried_sizes_.insert(guessed_sizes);
    while (true) {
      const bool has_more = generated_.climb();
      std::erase_if(notices, [](const Notice& notice) { return notice.code == "open_size"; });
      first_inputs_ = load_inputs(0);
      guessed_sizes = generated_.guesses();
      if (!has_more || !tried_sizes_.contains(guessed_sizes)) return has_more;
    }
  }

  std::vector<CaseKind> variants;
  bool is_unasked = false;
  std::string guessed_sizes;
  std::size_t size = 1;
  std::vector<Paired<ExpectedSeries>> expected;
  std::optional<Labels> labels;
  std::vector<Notice> notices;

 private:
  struct CaseSizes {
    std::string shapes;
    std::int64_t items = 1;

    auto operator<=>(const CaseSizes&) const = default;
  };

  void note_sizes(std::size_t index, std::span<const FedInput> inputs) {
    std::vector<Shape> shapes;
    for (const FedInput& input : inputs) shapes.push_back(input.tensor.shape());
    sizes_of_case_.resize(size);
    sizes_of_case_[index] = &*sizes_.insert({describe_shapes(shapes), count_items(target_, batch_axes_, inputs)}).first;
  }

  Side input_side() const { return {inputs_, "input"}; }
  Side output_side() const { return {target_.outputs, "output"}; }

  const Names& case_names() const {
    static const Names none;
    return varying_.empty() ? none : varying_.front().series().case_names();
  }

  void add_cases(InputSeries series) {
    if (is_collection() && series.size() != size) {
      fail(ErrorKind::file, "{} has {}, but {} has {}", varying_.front().series().path().string(),
           count_of(size, "case"), series.path().string(), series.size());
    }
    size = series.size();
    Paired<InputSeries> paired(std::move(series), case_names());
    varying_.push_back(std::move(paired));
  }

  /// Test data and the model's own cases need not have outputs.
  void add_answers_if_any(const fs::path& path, Listing listing) {
    ExpectedSeries series({path}, std::move(listing), target_, size);
    if (!series.at(0).empty()) expected.emplace_back(std::move(series), case_names());
  }

  void open_inputs(const DataSettings& settings) {
    Names arguments = settings.inputs;
    arguments.insert(arguments.end(), settings.cases.begin(), settings.cases.end());
    for (const FileArgument& file : parse_file_arguments(arguments, input_side())) {
      if (constant_.size() < settings.inputs.size()) {
        constant_.emplace_back(file, list_data(file, input_side(), 1), inputs_, Holds::one_case);
        continue;
      }
      Listing listing = settings.labels == class_folders ? list_class_folders(file, input_side())
                                                         : list_data(file, input_side(), std::nullopt, settings.labels);
      if (!is_collection()) classes_ = listing.classes;
      const bool has_answers = listing.is_test_data && arguments.size() == 1 && !file.named &&
                               settings.expect.empty() && !settings.skip_answers;
      add_cases({file, std::move(listing), inputs_, Holds::many_cases});
      if (has_answers) add_answers_if_any(file.path, list_data(file, output_side(), size));
    }
  }

  void open_prompts(const DataSettings& settings) {
    Listing listing = list_prompts(settings.prompts);
    if (!listing.case_names.empty())
      return add_cases({{settings.prompt}, std::move(listing), inputs_, Holds::many_cases});
    constant_.emplace_back(FileArgument{settings.prompt}, std::move(listing), inputs_, Holds::one_case);
  }

  void open_literals(const DataSettings& settings) {
    for (const auto& [name, text] : settings.literals) {
      Array array = with_context(format("the values of '{}'", name), [&] { return read_json(text).at(0); });
      array.origin = "the command line";
      literals_.arrays.push_back({require_tensor(inputs_, name, "input"), std::move(array)});
    }
  }

  void open_defaults(const DataSettings& settings) {
    const bool asks_for_generated =
        !settings.ranges.empty() || settings.seed != 0 || !settings.vendor_ranges.empty() || !target_.carried.empty();
    if (asks_for_generated || !settings.mean.empty() || !settings.std.empty()) return;
    const bool sizes_given = !settings.shapes.empty() || !settings.dims.empty();
    const bool embedded = !target_.embedded_cases.empty();
    const std::vector<TensorInfo> declared = inputs_;
    try {
      embedded ? open_embedded(sizes_given) : open_test_data();
      for (std::size_t index = 0; is_collection() && index < size; ++index) {
        const auto answers = expected.empty() ? std::vector<Array>() : expected[0].at(index);
        check_default_case(varying_[0].at(index), answers, inputs_,
                           embedded ? std::span<TensorInfo>() : target_.outputs);
      }
      is_unasked = is_collection();
    } catch (const Error& error) {
      size = 1;
      varying_.clear();
      expected.clear();
      embedded_.reset();
      inputs_ = declared;
      notices.push_back({"test_data_unused",
                         format("the {} not used, and inputs are generated: {}.",
                                embedded ? "cases in the model are" : "test data beside the model is", error.what())});
    }
  }

  void open_embedded(bool sizes_given) {
    // Each case sets the sizes that it was recorded with.
    if (!sizes_given) {
      for (TensorInfo& input : inputs_) std::ranges::fill(input.shape, open_size);
    }
    embedded_ = std::make_shared<std::vector<EmbeddedCase>>(std::move(target_.embedded_cases));
    add_cases({{target_.model}, list_embedded(embedded_, input_side()), inputs_, Holds::many_cases});
    add_answers_if_any(target_.model, list_embedded(embedded_, output_side()));
  }

  void open_test_data() {
    if (target_.model.empty()) return;
    const fs::path folder = target_.model.has_parent_path() ? target_.model.parent_path() : ".";
    auto listing = list_test_data(folder, input_side());
    if (!listing) return;
    const bool has_answers = listing->is_test_data;
    add_cases({{folder}, std::move(*listing), inputs_, Holds::many_cases});
    if (has_answers) add_answers_if_any(folder, list_data({folder}, output_side(), size));
  }

  void open_answers(const DataSettings& settings) {
    if (!settings.expect.empty()) {
      expected.clear();
      embedded_.reset();
    }
    for (const FileArgument& file : parse_file_arguments(settings.expect, output_side())) {
      ExpectedSeries series(file, list_data(file, output_side(), size, settings.labels), target_, size);
      if (series.at(0).empty()) fail(ErrorKind::file, "{}: expected outputs, found none", file.path.string());
      expected.emplace_back(std::move(series), case_names());
    }
  }

  void open_labels(const DataSettings& settings) {
    if (settings.labels.empty()) {
      if (settings.label_offset) fail(ErrorKind::usage, "--label-offset has no effect without --labels");
      return;
    }
    if (constant_.empty() && varying_.empty()) {
      fail(ErrorKind::usage,
           "--labels would be scored against generated inputs. Give the data with --cases or --input");
    }
    const std::int64_t offset = settings.label_offset.value_or(0);
    if (settings.labels != class_folders) {
      const Names lone_file{is_collection() ? varying_[0].series().path() : constant_[0].path()};
      labels = Labels::from_file(settings.labels, size, size == 1 && case_names().empty() ? lone_file : case_names(),
                                 offset);
    } else if (settings.cases.empty()) {
      fail(ErrorKind::usage, "--labels folders takes the classes from the subfolders of --cases. Give that folder");
    } else {
      labels = Labels::from_folders(classes_, case_names(), offset);
      note_missing_classes(std::ssize(classes_) + offset);
    }
  }

  /// A part of a data set is numbered anew, here as in torchvision, and then scores badly for no fault of the model.
  void note_missing_classes(std::int64_t covered) {
    const auto has_more = [&](const TensorInfo& output) {
      return !output.shape.empty() && output.shape.back() > covered;
    };
    if (target_.outputs.empty() || !std::ranges::all_of(target_.outputs, has_more)) return;
    notices.push_back({"few_class_folders",
                       format("the model has {} classes, and the {} count as its first. If they are other classes, add "
                              "an empty folder for each that is missing, or give a list of file,label.",
                              target_.outputs[0].shape.back(), count_of(classes_.size(), "folder"))});
  }

  void survey_folders(std::set<fs::path>& surveyed) {
    for (const auto& paired : varying_) {
      const InputSeries& series = paired.series();
      if (is_unasked || !fs::is_directory(series.path()) || surveyed.contains(series.path())) continue;
      survey(series, [&](const InputArray& given) {
        // Fitting what does not fit gives the words for it.
        if (!data_resizes_ && !shape_fits(given.array, inputs_[given.position])) {
          fitter_.fit(given.array, inputs_[given.position], notices);
        }
      });
      surveyed.insert(series.path());
    }
  }

  std::vector<FedInput> load_inputs(std::size_t index, GeneratedInputs::Variant variant = {}) {
    std::vector<std::optional<FedInput>> fed(inputs_.size());
    std::vector<std::pair<fs::path, std::string>> unused;
    const auto feed = [&](const fs::path& path, const InputSet& set) {
      for (const auto& [position, array] : set.arrays) {
        if (fed[position]) {
          fail(ErrorKind::usage, "input '{}' is given twice: by {} and by {}", inputs_[position].name,
               fed[position]->source, array.origin);
        }
        fed[position] =
            fitter_.fit(array, data_resizes_ ? opened_for(array, inputs_[position]) : inputs_[position], notices);
      }
      for (const std::string& name : set.unused) unused.emplace_back(path, name);
    };
    feed({}, literals_);
    for (const InputSeries& series : constant_) feed(series.path(), series.at(0));
    for (const auto& paired : varying_) feed(paired.series().path(), paired.at(index));
    const bool all_fed = std::ranges::all_of(fed, &std::optional<FedInput>::has_value);
    for (const auto& [path, name] : unused) report_unused(path, name, all_fed);
    std::vector<FedInput> all = generated_.complete(std::move(fed), variant, notices);
    for (const std::size_t position : target_.carried) all[position].source += " at first, then the last run's output";
    if (!batch_) return all;
    for (FedInput& input : all) repeat_to_batch(input, *batch_);
    return all;
  }

  /// While an input is missing, a stray array is most likely that input under a wrong name.
  void report_unused(const fs::path& path, const std::string& name, bool all_fed) {
    if (is_labels_name(name) || name == "outputs" || find_tensor(target_.outputs, name)) return;
    const Names names = names_of(inputs_);
    const std::string message = format("{}: the array '{}' belongs to no input. The inputs are: {}.{}", path.string(),
                                       printable(name), join(names), did_you_mean(name, names));
    if (!all_fed) fail(ErrorKind::file, "{}", message);
    if (std::ranges::count(notices, "unused_array", &Notice::code) < 5) add_notice(notices, {"unused_array", message});
  }

  DataTarget target_;
  std::vector<TensorInfo> inputs_;  ///< With the sizes that the settings give.
  std::vector<BatchAxis> batch_axes_ = open_batch_axes(target_);
  std::set<CaseSizes> sizes_;                    ///< Many cases share few.
  std::vector<const CaseSizes*> sizes_of_case_;  ///< Null until the case has been loaded.
  Fitter fitter_;
  GeneratedInputs generated_;
  bool data_resizes_;
  std::optional<std::int64_t> batch_;
  InputSet literals_;
  std::vector<InputSeries> constant_;
  std::vector<Paired<InputSeries>> varying_;
  Names classes_;                                              ///< The subfolders of the first --cases.
  std::shared_ptr<const std::vector<EmbeddedCase>> embedded_;  ///< While their tolerances apply.
  std::optional<bool> shapes_vary_;
  std::set<std::string> tried_sizes_;
  std::optional<std::vector<FedInput>> first_inputs_;  ///< Read to check the settings, and kept for the first load.
};

Cases::Cases(const DataSettings& settings, DataTarget target)
    : state_(std::make_unique<State>(settings, std::move(target))) {}
Cases::Cases(Cases&&) noexcept = default;
Cases::~Cases() = default;

std::size_t Cases::size() const { return state_->size; }
bool Cases::is_collection() const { return state_->is_collection(); }
bool Cases::is_unasked() const { return state_->is_unasked; }
std::string Cases::name(std::size_t index) const { return state_->name(index); }
bool Cases::shapes_vary() const { return state_->shapes_vary(); }
std::string Cases::shapes(std::size_t index) const { return state_->shapes(index); }
double Cases::items_per_run() const { return state_->items_per_run(); }
std::string Cases::guessed_sizes() const { return state_->guessed_sizes; }
bool Cases::try_other_sizes() { return state_->try_other_sizes(); }
bool Cases::has_expected() const { return !state_->expected.empty(); }
bool Cases::has_labels() const { return state_->labels.has_value(); }
LabelAudit Cases::label_audit() const { return state_->labels ? state_->labels->audit() : LabelAudit(); }
Case Cases::load(std::size_t index, bool with_answers) { return state_->load(index, with_answers); }
std::size_t Cases::variant_count() const { return state_->variants.size(); }
Case Cases::load_variant(std::size_t index) { return state_->load_variant(index); }
const std::vector<Notice>& Cases::notices() const { return state_->notices; }

}  // namespace inferometer
