#pragma once

#include <string>
#include <vector>

#include "data/listing.hpp"

namespace inferometer {

/// What one --expect argument holds for each of `cases` cases. `target` must outlive it.
class ExpectedSeries {
 public:
  ExpectedSeries(FileArgument argument, Listing listing, const DataTarget& target, std::size_t cases);

  /// Empty if the cases have only numbers.
  const std::vector<std::string>& case_names() const { return listing_.case_names; }
  /// Each has a type. Nothing is read yet.
  std::vector<Array> at(std::size_t index) const;

 private:
  std::vector<Array> select(const std::vector<Member>& members) const;
  Array with_rows_settled(Array array, std::size_t cases) const;
  Array with_type(const Array& raw) const;
  Array as_stored_or_real(Array text) const;

  FileArgument argument_;
  Listing listing_;
  const DataTarget* target_;
  std::size_t cases_;
  std::vector<Array> whole_;  ///< If the listing is one set.
};

}  // namespace inferometer
