#include "engine/ops/blocks.h"

#include <numeric>

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

// Columns that lie together, so that a tile reads one run of memory.
constexpr int64_t widest_panel = 64;
// Fewer rows than this each decode the weights in registers. More share a decoded copy.
constexpr int64_t least_sharing_rows = 8;

/// [panels, blocks, bytes, codes in a byte, columns]. Each step has that whole shape, so none is worth storing.
Value decoded(const BlockWeights& arranged) {
  Graph& graph = arranged.bytes.graph();
  std::vector<int32_t> masks;
  std::vector<float> units;
  for (int shift = 0; shift < 8; shift += arranged.bits) {
    masks.push_back(((1 << arranged.bits) - 1) << shift);
    units.push_back(1.0F / static_cast<float>(1 << shift));
  }
  Shape shape = arranged.bytes.shape();
  shape[3] = std::ssize(masks);
  const auto by_code = [&](const auto& table) { return constant(graph, Tensor::of({std::ssize(table), 1}, table)); };
  const auto real = [&](Value x) { return cast(broadcast(x, shape), Element::float32); };
  const Value masked = map(Function::bit_and, {cast(broadcast(arranged.bytes, shape), Element::int32), by_code(masks)});
  return (real(masked) * by_code(units) - real(arranged.zero_points)) * real(arranged.scales);
}

}  // namespace

Value unpack_bits(Value bytes, int bits, bool is_signed) {
  if (bytes.element() != Element::uint8) fail("packed integers are uint8, not {}", bytes.element());
  // Multiplying moves each integer to the top of its byte, and the shift down extends its sign.
  std::vector<uint8_t> factors;
  for (int top = 8 - bits; top >= 0; top -= bits) factors.push_back(1 << top);
  const Value raised = unsqueeze(bytes, {-1}) * constant(bytes.graph(), Tensor::of({std::ssize(factors)}, factors));
  const Value lowered =
      map(Function::shift_right, {is_signed ? reinterpret(raised, Element::int8) : raised, 8.0 - bits});
  return regroup(lowered, bytes.rank() - 1, 2, {bytes.size(-1) * std::ssize(factors)});
}

Value block_matmul(Value x, const BlockWeights& weights) {
  if (weights.bytes.element() != Element::uint8) fail("packed integers are uint8, not {}", weights.bytes.element());
  const Dim columns = weights.bytes.size(0);
  const Dim blocks = weights.bytes.size(1);
  const int64_t panel = std::gcd(columns.value(), widest_panel);
  const auto arrange = [&](Value by_column) {
    if (by_column.rank() == 0) return by_column;
    return move_axis(reshape_with_rest(by_column, {floor_divide(columns, panel), panel, blocks, -1, 1}), 1, 4);
  };
  const BlockWeights arranged{arrange(weights.bytes), arrange(weights.scales), arrange(weights.zero_points),
                              weights.bits};
  const Shape depth{blocks, weights.bytes.size(2), 8 / weights.bits};
  const Value flat = cast(flatten(x, -1), Element::float32);
  const Value rows = regroup(pad(flat, {0, 0}, {0, product(depth) - x.size(-1)}, 0), 1, 1, depth);
  const auto multiply = [&](Value some) { return flatten(contract(some, decoded(arranged), "mbjh,pbjhc->mpc"), 1); };
  const auto one_row = [&](const Dim& trip, const Values&) {
    return Values{squeeze(multiply(slice_at(rows, 0, trip)), {0})};
  };
  const Value are_few = dim_value(x.graph(), is_less(rows.size(0), least_sharing_rows), Element::boolean);
  const Value y = if_else(
      are_few, [&] { return repeat(x.graph(), rows.size(0), {}, one_row); }, [&] { return Values{multiply(rows)}; })[0];
  Shape shape = x.shape();
  shape.back() = columns;
  return cast(reshape(y, shape), x.element());
}

}  // namespace sylvite
