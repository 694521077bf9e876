#include "data/input_pairing.hpp"

#include <algorithm>
#include <functional>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/tensor_names.hpp"
#include "data/fit.hpp"

namespace inferometer {
namespace {

class Pairing {
 public:
  using Test = std::function<bool(std::size_t from, std::size_t to)>;

  explicit Pairing(std::size_t count) : sources_(count), taken_(count) {}

  /// Pairs those that pass the test with each other and with no other that is left.
  void pair_unique(const std::string& how, const Test& belong_together) {
    std::vector<std::size_t> claims(taken_.size());
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    for (std::size_t to = 0; to < sources_.size(); ++to) {
      std::vector<std::size_t> found;
      for (std::size_t from = 0; from < taken_.size() && sources_[to].matched_by.empty(); ++from) {
        if (taken_[from] || !belong_together(from, to)) continue;
        found.push_back(from);
        ++claims[from];
      }
      if (found.size() == 1) pairs.emplace_back(found[0], to);
    }
    for (const auto& [from, to] : pairs) {
      if (claims[from] == 1) pair(from, to, how);
    }
  }

  /// Gives each input that is left the first that is left and passes the test.
  void pair_in_order(const Test& may_pair) {
    for (std::size_t to = 0; to < sources_.size(); ++to) {
      for (std::size_t from = 0; from < taken_.size() && sources_[to].matched_by.empty(); ++from) {
        if (!taken_[from] && may_pair(from, to)) pair(from, to, "order");
      }
    }
  }

  std::vector<InputSource> take() { return std::move(sources_); }

 private:
  void pair(std::size_t from, std::size_t to, const std::string& how) {
    sources_[to] = {from, how};
    taken_[from] = true;
  }

  std::vector<InputSource> sources_;
  std::vector<bool> taken_;
};

bool takes_reals(const TensorInfo& input) {
  return input.quantization || traits(input.dtype).kind == DTypeKind::floating;
}

}  // namespace

std::vector<InputSource> pair_inputs(std::span<const FedInput> fed, std::span<const TensorInfo> from,
                                     std::span<const TensorInfo> to) {
  if (from.size() != to.size()) fail(ErrorKind::file, "it takes {}, not {}", count_of(to.size(), "input"), from.size());
  const auto fits_as_it_is = [&](std::size_t f, std::size_t t) {
    return align(fed[f].tensor.shape(), to[t]).has_value();
  };
  const auto fits = [&](std::size_t f, std::size_t t) {
    const Shape& shape = fed[f].tensor.shape();
    return fits_as_it_is(f, t) || transposition(shape, to[t], Layout::nchw) ||
           transposition(shape, to[t], Layout::nhwc);
  };
  Pairing pairing(to.size());
  pairing.pair_unique("name", [&](std::size_t f, std::size_t t) { return from[f].name == to[t].name; });
  pairing.pair_unique("undecorated name", [&](std::size_t f, std::size_t t) {
    return undecorated(from[f].name) == undecorated(to[t].name);
  });
  pairing.pair_unique("shape", fits_as_it_is);
  pairing.pair_unique("shape", fits);
  pairing.pair_unique("shape and type", [&](std::size_t f, std::size_t t) {
    return fits(f, t) && takes_reals(from[f]) == takes_reals(to[t]);
  });
  pairing.pair_in_order(fits);
  pairing.pair_in_order([](std::size_t, std::size_t) { return true; });
  return pairing.take();
}

std::vector<FedInput> carry_over(std::span<const FedInput> fed, std::span<const TensorInfo> from,
                                 std::span<const TensorInfo> to, std::span<const InputSource> sources,
                                 std::vector<Notice>& notices) {
  std::vector<FedInput> inputs;
  inputs.reserve(to.size());
  for (std::size_t i = 0; i < to.size(); ++i) {
    inputs.push_back(refit(fed[sources[i].position], from[sources[i].position], to[i], notices));
  }
  return inputs;
}

}  // namespace inferometer
