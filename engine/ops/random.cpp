#include "engine/ops/random.h"

#include <algorithm>
#include <numbers>

namespace sylvite {
namespace {

Value shifted_right(Value x, double count) { return map(Function::shift_right, {x, count}); }

/// MurmurHash3's finaliser: each bit of a uint32 flips about half of the result's.
Value scrambled(Value x) {
  const auto folded = [](Value y, double count) { return map(Function::bit_xor, {y, shifted_right(y, count)}); };
  return folded(folded(folded(x, 16) * 0x85EBCA6BU, 13) * 0xC2B2AE35U, 16);
}

}  // namespace

Value random_uniform(Graph& graph, const Shape& shape, uint32_t seed) {
  if (std::ranges::count(graph.parameters, draws_parameter, &Parameter::name) == 0) {
    graph.parameter(draws_parameter, Tensor(Element::uint32, {}));
  }
  const Value draws = read(graph, draws_parameter);
  write(draws_parameter, draws + 1);
  const Value key = scrambled(draws + scrambled(scalar_like(draws, seed) + 1));
  // The key enters twice, so that one draw is not another one shifted.
  const Value positions = cast(reshape(iota(graph, product(shape)), shape), Element::uint32);
  const Value bits = scrambled(map(Function::bit_xor, {scrambled(positions + key), key}));
  return cast(cast(shifted_right(bits, 8), Element::int32), Element::float32) * 0x1p-24;
}

Value random_normal(Graph& graph, const Shape& shape, uint32_t seed) {
  // Box and Muller's transform.
  const Value radius = sqrt(log(1 - random_uniform(graph, shape, seed)) * -2);
  return radius * cos(random_uniform(graph, shape, seed) * (2 * std::numbers::pi));
}

}  // namespace sylvite
