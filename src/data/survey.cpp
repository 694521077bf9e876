#include "data/survey.hpp"

#include <map>

#include "core/dtype.hpp"
#include "core/errors.hpp"

namespace inferometer {
namespace {

constexpr std::size_t most_named = 200;

/// What must be the same in all cases, since the values mean something else otherwise. Empty for other forms.
std::string scale_of(const Array& array) {
  if (array.form == Array::Form::sound) return format("a rate of {} Hz", array.sample_rate);
  return array.form == Array::Form::image ? format("{} bits a channel", traits(array.dtype).bits) : "";
}

}  // namespace

void survey(const InputSeries& series, const std::function<void(const InputArray&)>& examine) {
  struct First {
    std::string origin;
    std::string scale;
  };
  std::map<std::size_t, First> firsts;
  std::vector<std::string> faults;
  std::size_t count = 0;
  for (std::size_t index = 0; index < series.size(); ++index) {
    try {
      for (const InputArray& given : series.at(index).arrays) {
        examine(given);
        const std::string scale = scale_of(given.array);
        if (scale.empty()) continue;
        const First& first = firsts.try_emplace(given.position, First{given.array.origin, scale}).first->second;
        if (scale == first.scale) continue;
        fail(ErrorKind::file, "{}: expected {} like {}, found {}", given.array.origin, first.scale, first.origin,
             scale);
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::file) throw;
      if (++count <= most_named) faults.emplace_back(error.what());
    }
  }
  if (count == 0) return;
  if (count == 1) throw Error(ErrorKind::file, faults[0]);
  if (count == series.size())
    fail(ErrorKind::file, "{}\nNo other case in {} can be read either", faults[0], series.path().string());
  if (count > most_named) faults.push_back(format("and {} more", count - most_named));
  fail(ErrorKind::file, "{} of the {} cases in {} cannot be read. Mend or remove them:\n  {}", count, series.size(),
       series.path().string(), join(faults, "\n  "));
}

}  // namespace inferometer
