#include "data/answers.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/convert.hpp"
#include "data/labels.hpp"
#include "data/table_shapes.hpp"
#include "data/whole_numbers.hpp"

namespace inferometer {
namespace {

bool has_name(std::span<const TensorInfo> tensors, const std::string& name) {
  return std::ranges::find(tensors, name, &TensorInfo::name) != tensors.end();
}

/// One case's share of an array that holds several.
Shape share_of(const Array& array, std::size_t cases) {
  const auto count = static_cast<std::int64_t>(cases);
  const bool shapeless = array.is_shapeless();
  if (!array.shape.empty() && array.shape[0] % count == 0 && (shapeless || array.shape[0] == count)) {
    Shape shape = array.shape;
    shape[0] /= count;
    if (shape[0] == 1 && (!shapeless || shape.size() > 1)) shape.erase(shape.begin());
    return shape;
  }
  fail(ErrorKind::file, "{}: expected outputs for {} cases along the first axis, found {}", array.origin, cases,
       describe(array));
}

}  // namespace

ExpectedSeries::ExpectedSeries(FileArgument argument, Listing listing, const DataTarget& target, std::size_t cases)
    : argument_(std::move(argument)), listing_(std::move(listing)), target_(&target), cases_(cases) {
  if (listing_.case_names.empty()) {
    whole_ = select(listing_.members(0));
    for (Array& array : whole_) array = with_rows_settled(std::move(array), cases);
  } else if (listing_.case_names.size() != cases) {
    fail(ErrorKind::file, "{}: expected outputs for {}, found {}", argument_.path.string(), count_of(cases, "case"),
         listing_.case_names.size());
  }
  at(0);
}

std::vector<Array> ExpectedSeries::at(std::size_t index) const {
  const bool one_set = listing_.case_names.empty();
  std::vector<Array> arrays = one_set ? whole_ : select(listing_.members(index));
  for (Array& array : arrays) {
    if (!one_set) array = with_rows_settled(std::move(array), 1);
    if (one_set && cases_ > 1) array = array.piece(index, share_of(array, cases_));
    array = array.form == Array::Form::raw ? with_type(array) : as_stored_or_real(std::move(array));
  }
  return arrays;
}

std::vector<Array> ExpectedSeries::select(const std::vector<Member>& members) const {
  std::vector<Array> arrays;
  if (argument_.named) {
    const std::string& name = target_->outputs[*argument_.named].name;
    arrays.push_back(only_or_named(members, name, argument_.path).open());
    arrays.back().name = name;
    return arrays;
  }
  for (const Member& member : members) {
    // One file may hold a whole data set.
    const bool other_use =
        has_name(target_->inputs, member.name) || member.name == "inputs" || is_labels_name(member.name);
    if (members.size() > 1 && other_use && !has_name(target_->outputs, member.name)) continue;
    arrays.push_back(member.open());
    arrays.back().name = member.name;
  }
  if (arrays.empty() && !members.empty()) {
    fail(ErrorKind::file, "{}: expected outputs, found only: {}", argument_.path.string(),
         printable(join(names_of(members))));
  }
  return arrays;
}

Array ExpectedSeries::with_type(const Array& raw) const {
  const std::vector<TensorInfo>& outputs = target_->outputs;
  const auto has_size = [&](const TensorInfo& info) { return info.byte_size() == raw.size(); };
  auto output = std::ranges::find(outputs, raw.name, &TensorInfo::name);
  if (output == outputs.end() && argument_.by_order) output = outputs.begin() + *argument_.by_order;
  if (output == outputs.end() && std::ranges::count_if(outputs, has_size) == 1) {
    output = std::ranges::find_if(outputs, has_size);
  }
  if (output == outputs.end()) {
    fail(ErrorKind::usage, "{0}: raw bytes have no type. Say which output they are, as NAME={0}. The outputs are: {1}",
         raw.origin, join(names_of(outputs)));
  }
  const int bits = traits(output->dtype).bits;
  if (bits == 0 || raw.size() * 8 % bits != 0) {
    fail(ErrorKind::file, "{}: expected {} for output '{}', found {}", raw.origin, describe(*output), output->name,
         describe(raw));
  }
  const Shape shape = has_size(*output) ? output->shape : Shape{static_cast<std::int64_t>(raw.size() * 8 / bits)};
  const auto read = [raw, dtype = output->dtype](std::size_t, const Shape& whole) {
    return read_raw_as(raw, dtype, whole);
  };
  return {.name = output->name,
          .origin = raw.origin,
          .form = Array::Form::list,
          .dtype = output->dtype,
          .shape = shape,
          .read_part = read};
}

Array ExpectedSeries::with_rows_settled(Array array, std::size_t cases) const {
  array = with_first_row_settled(std::move(array), [&](const Array& table) {
    return table.shape[0] % cases == 0 && std::ranges::any_of(target_->outputs, [&](const TensorInfo& output) {
             return !is_fixed(output) || element_count(output.shape) * cases == table.size();
           });
  });
  if (array.form == Array::Form::table && std::ranges::count(array.shape, 1) != 0) {
    array.form = Array::Form::list;
    array.shape = {static_cast<std::int64_t>(array.size())};
  }
  return array;
}

// Expected integers are a quantised output's stored values, and floats are real ones.
Array ExpectedSeries::as_stored_or_real(Array text) const {
  const std::vector<TensorInfo>& outputs = target_->outputs;
  auto output = std::ranges::find(outputs, text.name, &TensorInfo::name);
  if (output == outputs.end()) {
    output = std::ranges::find_if(
        outputs, [&](const TensorInfo& info) { return !is_fixed(info) || element_count(info.shape) == text.size(); });
  }
  if (!text.whole_numbers || output == outputs.end() || !output->quantization) return text;
  const bool is_stored = with_context(text.origin, [&] {
    return are_stored_values(*text.whole_numbers, *output, "For real values, save them as float32");
  });
  text.dtype = is_stored ? DType::int64 : DType::float64;
  text.read_part = [read = text.read_part, dtype = text.dtype](std::size_t first, const Shape& shape) {
    return convert_exactly(read(first, shape), dtype);
  };
  return text;
}

}  // namespace inferometer
