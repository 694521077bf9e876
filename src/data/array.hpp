#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/byte_source.hpp"
#include "inferometer/tensor.hpp"

namespace inferometer {

/// A tensor as a file holds it. Its elements are read on demand, so that one case costs only its own memory.
struct Array {
  /// How much the file says about its values.
  enum class Form {
    typed,    ///< A type and a shape.
    written,  ///< A shape. The numbers are text, and are int64 if all are written as whole numbers, else float64.
    table,    ///< Rows and columns, even if there is only one of either. The numbers are typed as above.
    list,     ///< Values with no shape, typed likewise.
    raw,      ///< Nothing: this is a list of bytes.
    image,    ///< uint8 or uint16 pixels as height, width and RGB.
    sound,    ///< float32 samples as channels and time.
  };

  /// A table's first row of 0, 1, 2 and so on may be the header that pandas gives to columns with no names.
  enum class FirstRow { values, likely_values, doubtful, likely_header };

  struct Bounds {
    double low = 0;
    double high = 0;
  };

  std::string name;    ///< Empty if the file gives none.
  std::string origin;  ///< For messages: the file, and the place in it.
  Form form = Form::typed;
  DType dtype = DType::float32;
  Shape shape;
  /// Gives the elements from `first` on, in row-major order, as a tensor of this shape. Fastest in rising order.
  std::function<Tensor(std::size_t first, const Shape& shape)> read_part;
  FirstRow first_row = FirstRow::values;
  /// Of all the numbers of a table or a JSON array, if all are whole, however they are written.
  std::optional<Bounds> whole_numbers;
  int sample_rate = 0;

  std::size_t size() const;
  bool is_shapeless() const { return form == Form::table || form == Form::list || form == Form::raw; }
  Tensor read() const { return read_part(0, shape); }
  /// Piece `index` of those of this shape that the array divides into.
  Array piece(std::size_t index, const Shape& piece_shape) const;
};

Array array_in_memory(std::string name, Tensor tensor, Array::Form form = Array::Form::typed);

/// For an array that starts again whenever it is read backwards. Once that has cost more than reading all of it, it is
/// copied to a temporary file, so that cases in a shuffled order take no longer than their number.
Array with_random_access(Array sequential);

/// The bytes of a raw array as a tensor that takes exactly so many.
Tensor read_raw_as(const Array& raw, DType dtype, const Shape& shape);

/// "f32[1,3]", or "12 bytes" and the like where the file gives no type and shape.
std::string describe(const Array& array);

/// Little-endian elements of whole bytes that start at `offset`. The caller has checked that they are all there.
Array array_at(ReadAt read, std::uint64_t offset, DType dtype, Shape shape);

/// Runtimes assume that a bool is 0 or 1. Other types are left alone.
void normalise_booleans(Tensor& tensor);

}  // namespace inferometer
