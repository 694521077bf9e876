#pragma once

#include <string>
#include <vector>

#include "data/listing.hpp"

namespace inferometer {

struct InputArray {
  std::size_t position = 0;  ///< Among the model's inputs.
  Array array;
};

struct InputSet {
  std::vector<InputArray> arrays;
  std::vector<std::string> unused;  ///< The names of the arrays that belong to no input.
};

/// What one --input or --cases argument gives to the model's inputs. `inputs` must outlive it.
class InputSeries {
 public:
  enum class Holds { one_case, many_cases };

  InputSeries(FileArgument argument, Listing listing, std::span<const TensorInfo> inputs, Holds holds);

  const fs::path& path() const { return argument_.path; }
  std::size_t size() const { return size_; }
  /// Empty if the cases have only numbers.
  const std::vector<std::string>& case_names() const { return listing_.case_names; }
  InputSet at(std::size_t index) const;
  /// Whether its cases give an input different shapes. With `resizes`, they may change its fixed sizes too.
  bool shapes_vary(bool resizes) const;

 private:
  InputSet open(std::size_t index, Holds holds) const;
  InputSet bind(std::vector<Member> members) const;

  FileArgument argument_;
  Listing listing_;
  std::span<const TensorInfo> inputs_;
  std::size_t size_ = 1;
  InputSet whole_;                   ///< If the listing is one set. It stays open, so that reading goes on in order.
  std::vector<Shape> piece_shapes_;  ///< For each of those arrays, if they are divided into cases.
};

}  // namespace inferometer
