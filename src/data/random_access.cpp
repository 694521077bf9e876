#include <cstdio>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/array.hpp"

namespace inferometer {
namespace {

/// Reading so few elements again costs less than a file does.
constexpr std::size_t free_elements = 1 << 16;

Array copy_to_temporary_file(const Array& array) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  bool is_written = file != nullptr;
  for (std::size_t first = 0; is_written && first < array.size(); first += free_elements) {
    const Tensor part =
        array.read_part(first, {static_cast<std::int64_t>(std::min(free_elements, array.size() - first))});
    is_written = std::fwrite(part.bytes().data(), part.bytes().size(), 1, file.get()) == 1;
  }
  if (!is_written || std::fflush(file.get()) != 0) {
    fail(ErrorKind::file, "cannot unpack it into a temporary file: {}. Save it as .npy, or with numpy.savez",
         system_reason());
  }
  return array_at(open_bytes(descriptor_path(fileno(file.get()))).read, 0, array.dtype, array.shape);
}

class RandomAccess {
 public:
  explicit RandomAccess(Array sequential) : array_(std::move(sequential)) {}

  Tensor read(std::size_t first, const Shape& shape) {
    if (!is_copied_) {
      passed_over_ += first < position_ ? first : first - position_;
      position_ = first + element_count(shape);
      is_copied_ = passed_over_ > 2 * array_.size() + free_elements;
      if (is_copied_) array_ = copy_to_temporary_file(array_);
    }
    return array_.read_part(first, shape);
  }

 private:
  Array array_;
  std::size_t position_ = 0;
  std::size_t passed_over_ = 0;
  bool is_copied_ = false;
};

}  // namespace

Array with_random_access(Array sequential) {
  if (traits(sequential.dtype).bits < 8) return sequential;
  sequential.read_part = std::bind_front(&RandomAccess::read, std::make_shared<RandomAccess>(sequential));
  return sequential;
}

}  // namespace inferometer
