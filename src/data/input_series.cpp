#include "data/input_series.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/fit.hpp"
#include "data/labels.hpp"
#include "data/limits.hpp"
#include "data/table_shapes.hpp"

namespace inferometer {
namespace {

std::optional<std::size_t> position_of(std::string_view name, std::span<const TensorInfo> inputs) {
  if (const auto position = find_tensor(inputs, name)) return position;
  // numpy.savez numbers the arrays that it is given no names for, and the ONNX Model Zoo's files say "inputs".
  const auto number = name.starts_with("arr_") ? parse_number<std::size_t>(name.substr(4)) : std::nullopt;
  if (number && *number < inputs.size()) return number;
  return name == "inputs" && inputs.size() == 1 ? std::optional<std::size_t>(0) : std::nullopt;
}

struct Division {
  std::size_t count = 1;
  Shape piece;
};

/// Bytes or numbers with no shape of their own.
Division divide_list(const Array& array, const TensorInfo& declared) {
  const bool raw = array.form == Array::Form::raw;
  const bool is_table = array.form == Array::Form::table;
  const TensorInfo input = as_single(declared);
  if (const auto piece = is_table ? table_piece(array.shape, input) : std::nullopt) {
    return {array.size() / element_count(*piece), *piece};
  }
  if (!is_fixed(input) || (raw && input.dtype == DType::string)) {
    fail(ErrorKind::file, "{}: cannot tell where a case ends, as input '{}' is {}. Give its shape with --shape",
         array.origin, input.name, describe(input));
  }
  const auto each = static_cast<std::int64_t>(raw ? *input.byte_size() : element_count(input.shape));
  if (is_table || each == 0 || array.size() % each != 0) {
    fail(ErrorKind::file, "{}: each case of input '{}' is {}, or {}, but the file has {}{}", array.origin, input.name,
         describe(input), count_of(each, raw ? "byte" : "value"), describe(array),
         is_table ? misfit_of_width(array.shape, input) : "");
  }
  return {array.size() / each, Shape{each}};
}

/// Along the first axis. An array that fits only as a whole is one case.
Division divide(const Array& array, const TensorInfo& input) {
  if (array.is_shapeless()) return divide_list(array, input);
  if (array.form == Array::Form::image || array.form == Array::Form::sound || array.shape.empty())
    return {1, array.shape};
  const Shape rest(array.shape.begin() + 1, array.shape.end());
  if (shape_fits(array.piece(0, rest), input)) return {static_cast<std::size_t>(array.shape[0]), rest};
  if (shape_fits(array, input)) return {1, array.shape};
  fail(ErrorKind::file,
       "{}: expected cases of {} along the first axis for input '{}', found {}. If the model takes other sizes, give "
       "them with --shape",
       array.origin, describe(input), input.name, describe(array));
}

}  // namespace

InputSeries::InputSeries(FileArgument argument, Listing listing, std::span<const TensorInfo> inputs, Holds holds)
    : argument_(std::move(argument)), listing_(std::move(listing)), inputs_(inputs) {
  if (!listing_.case_names.empty()) {
    size_ = listing_.case_names.size();
    if (holds == Holds::one_case && size_ > 1) {
      fail(ErrorKind::file, "{}: expected the data of one inference, found {} cases. Use --cases", path().string(),
           size_);
    }
    return;
  }
  if (listing_.is_test_data) holds = Holds::one_case;
  whole_ = open(0, holds);
  if (holds == Holds::one_case) return;
  for (const auto& [position, array] : whole_.arrays) {
    const Division division = divide(array, inputs_[position]);
    if (division.count == 0) fail(ErrorKind::file, "{}: {} holds no cases", array.origin, describe(array));
    if (array.size() == 0 && division.count > limits::empty_cases) {
      fail(ErrorKind::file, "{}: {} is {} empty cases; the limit is {}", array.origin, describe(array), division.count,
           limits::empty_cases);
    }
    if (!piece_shapes_.empty() && division.count != size_) {
      fail(ErrorKind::file, "{} has {}, but {} has {}", whole_.arrays.front().array.origin, count_of(size_, "case"),
           array.origin, division.count);
    }
    size_ = division.count;
    piece_shapes_.push_back(division.piece);
  }
}

InputSet InputSeries::at(std::size_t index) const {
  if (!listing_.case_names.empty()) return open(index, Holds::one_case);
  InputSet set = whole_;
  for (std::size_t i = 0; i < piece_shapes_.size(); ++i) {
    Array& array = set.arrays[i].array;
    array = array.piece(index, piece_shapes_[i]);
    if (size_ > 1) array.origin += format(", case {}", index);
  }
  return set;
}

bool InputSeries::shapes_vary(bool resizes) const {
  if (listing_.case_names.size() < 2) return false;
  const auto free_shapes = [&](std::size_t index) {
    std::map<std::size_t, Shape> shapes;
    for (const auto& [position, array] : at(index).arrays) {
      // A picture is always one of a batch, and is scaled to the sides that its input fixes.
      TensorInfo input = inputs_[position];
      if (array.form == Array::Form::image && input.shape.size() > 3) input.shape.front() = 1;
      if (resizes || !is_fixed(input)) shapes[position] = array.shape;
    }
    return shapes;
  };
  const auto first = free_shapes(0);
  for (std::size_t index = 1; index < size_ && !first.empty(); ++index) {
    if (free_shapes(index) != first) return true;
  }
  return false;
}

InputSet InputSeries::open(std::size_t index, Holds holds) const {
  InputSet set = bind(listing_.members(index));
  for (InputArray& given : set.arrays) {
    const TensorInfo& input = inputs_[given.position];
    given.array = with_first_row_settled(std::move(given.array), [&](const Array& table) {
      return holds == Holds::one_case ? shape_fits(table, input)
                                      : table_piece(table.shape, as_single(input)).has_value();
    });
  }
  return set;
}

InputSet InputSeries::bind(std::vector<Member> members) const {
  // One file may hold both the data and its labels.
  if (members.size() > 1) {
    std::erase_if(members, [&](const Member& member) {
      return is_labels_name(member.name) && !position_of(member.name, inputs_);
    });
  }
  if (argument_.named) {
    const std::string& name = inputs_[*argument_.named].name;
    return {{{*argument_.named, only_or_named(members, name, path()).open()}}};
  }

  InputSet set;
  for (const Member& member : members) {
    if (const auto position = position_of(member.name, inputs_)) {
      set.arrays.push_back({*position, member.open()});
    } else {
      set.unused.push_back(member.name);
    }
  }
  // Each of several files that numpy.savez wrote without names has an arr_0.
  const bool unnamed = members.size() == 1 && (set.arrays.empty() || members[0].name == "arr_0");
  if (unnamed && argument_.by_order) return {{{*argument_.by_order, members[0].open()}}};
  if (!set.arrays.empty() || (members.empty() && inputs_.empty())) return set;
  const std::vector<std::string> names = names_of(inputs_);
  if (inputs_.empty()) fail(ErrorKind::usage, "{}: the model has no inputs", path().string());
  if (unnamed && members[0].name.empty()) {
    fail(ErrorKind::usage, "{0}: say which input it is for, as NAME={0}. The inputs are: {1}", path().string(),
         join(names));
  }
  fail(ErrorKind::file, "{}: no array is named after an input. The arrays are: {}. The inputs are: {}", path().string(),
       set.unused.empty() ? "none"
                          : printable(join(std::span(set.unused).first(std::min<std::size_t>(set.unused.size(), 20)))),
       join(names));
}

}  // namespace inferometer
