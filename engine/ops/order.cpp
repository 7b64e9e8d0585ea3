#include "engine/ops/order.h"

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/indexing.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/ops/transcendental.h"

namespace sylvite {
namespace {

// Sorting takes about log(n)^2 / 2 passes, so a few elements are quicker found one by one.
constexpr int64_t most_selected = 64;

/// Whether `a` is below `b`, with NaN above all else.
Value is_below(Value a, Value b) { return logical_or(less(a, b), logical_and(equal(a, a), is_nan(b))); }

Value comes_before(const Values& a, const Values& b, bool descending) {
  const Value& first = descending ? b[0] : a[0];
  const Value& second = descending ? a[0] : b[0];
  return logical_or(is_below(first, second), logical_and(logical_not(is_below(second, first)), less(a[1], b[1])));
}

/// A bitonic network in which every comparison points the same way, so a partner past the end can be left out.
Values bitonic_sort(Value x, int64_t axis, bool descending) {
  Graph& graph = x.graph();
  const Value size = dim_value(graph, x.size(axis));
  const Value one = scalar_like(size, 1);
  const auto pass = [&](const Values& carried) -> Values {
    const Value half = carried[1];
    const Value stride = carried[2];
    const Values own{carried[3], carried[4]};
    // A block's first pass compares each position with its mirror image.
    const Value here = cast(iota(graph, x.size(axis)), Element::int32);
    const Value mask = cast(select(equal(stride, half), half + half - 1, stride), Element::int32);
    const Value partner = map(Function::bit_xor, {here, mask});
    const Values other{gather(own[0], partner, axis), gather(own[1], partner, axis)};
    const Value exists = along_axis(less(partner, cast(size, Element::int32)), x, axis);
    const Value is_lower = along_axis(less(here, partner), x, axis);
    const Value swaps = logical_and(exists, equal(is_lower, comes_before(other, own, descending)));
    const Value ends_block = equal(stride, 1);
    const Value next_half = select(ends_block, half + half, half);
    return {less(next_half, size), next_half, select(ends_block, next_half, stride / 2),
            select(swaps, other[0], own[0]), select(swaps, other[1], own[1])};
  };
  const Values last = while_loop({less(one, size), one, one, x, broadcast(positions_along(x, axis), x.shape())}, pass);
  return {last[3], cast(last[4], Element::int64)};
}

/// Each trip finds the best of the elements that come after the one before.
Value select_positions(Value x, int64_t axis, const Dim& count, bool descending) {
  const Value positions = positions_along(x, axis);
  const auto trip = [&](const Dim&, const Values& last) -> Values {
    const Value is_left = logical_or(less(last[1], 0), comes_before(last, {x, positions}, descending));
    const Function function = descending ? Function::maximum : Function::minimum;
    const Value worst = full(x.graph(), {}, identity_of(function, x.element()).value());
    const Value best =
        reduce(function, select(descending ? is_left : logical_and(is_left, equal(x, x)), x, worst), {axis});
    // If no number is the best, a NaN is.
    const Value number = reduce_min(select(logical_and(is_left, equal(x, best)), positions, size_limit), {axis});
    const Value nan = reduce_min(select(logical_and(is_left, is_nan(x)), positions, size_limit), {axis});
    const Value position = select(less(number, size_limit), number, nan);
    return {gather_along(x, position, axis), position, squeeze(position, {axis})};
  };
  Shape slice = x.shape();
  slice[axis] = 1;
  const Values initial{zeros(x.graph(), {x.element(), slice}),
                       full(x.graph(), slice, Scalar::integer(Element::int32, -1))};
  return move_axis(repeat(x.graph(), count, initial, trip)[2], 0, axis);
}

/// `first` is the total of no elements.
Value running_total(Value x, int64_t axis, double first, const std::function<Value(Value, Value)>& combine,
                    bool exclusive = false) {
  return in_working_type(x, [&](Value wide) {
    Shape slice = x.shape();
    slice.erase(slice.begin() + x.axis(axis));
    const auto step = [&](const Dim& trip, const Values& total) -> Values {
      const Value next = combine(total[0], squeeze(slice_for_trip(wide, axis, trip), {axis}));
      return {next, exclusive ? total[0] : next};
    };
    return move_axis(repeat(x.graph(), x.size(axis), {broadcast(scalar_like(wide, first), slice)}, step)[1], 0, axis);
  });
}

}  // namespace

Value cumulative(Function function, Value x, int64_t axis, bool exclusive) {
  const auto combine = [&](Value total, Value next) { return map(function, {total, next}); };
  return running_total(x, axis, identity_of(function, x.element()).value().as_real(), combine, exclusive);
}

Value cumulative_log_sum_exp(Value x, int64_t axis) {
  return running_total(x, axis, -infinity, [](Value a, Value b) {
    return maximum(a, b) + log1p(exp(select(equal(a, b), 0, -abs(a - b))));
  });
}

Values sort(Value x, int64_t axis, bool descending) {
  return composite_values(descending ? "SortDescending" : "Sort", {x},
                          [&] { return bitonic_sort(x, x.axis(axis), descending); }, {.axes = {x.axis(axis)}});
}

Values top(Value x, int64_t axis, const Dim& count, bool descending) {
  check(x.graph(), is_less(-1, count) * is_less(count, x.size(axis) + 1),
        formatted("cannot take {} elements from an axis of size {}", count, x.size(axis)));
  if (proves_at_most(count, most_selected)) {
    const Value positions = select_positions(x, x.axis(axis), count, descending);
    return {gather_along(x, positions, axis), cast(positions, Element::int64)};
  }
  const Values sorted = sort(x, axis, descending);
  return {narrow(sorted[0], axis, 0, count), narrow(sorted[1], axis, 0, count)};
}

}  // namespace sylvite
