#include "engine/ops/order.h"

#include "engine/ops/control.h"
#include "engine/ops/indexing.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/ops/transcendental.h"

namespace sylvite {
namespace {

/// Integers of 32 or 64 bits in the same order as `x`, with NaN above all else.
Value sort_keys(Value x) {
  const Element element = byte_size(x.element()) == 8 ? Element::int64 : Element::int32;
  const Value highest = full(x.graph(), {}, Scalar::highest(element));
  if (!is_float(x.element())) {
    const bool has_top_bit = x.element() == Element::uint32 || x.element() == Element::uint64;
    return has_top_bit ? cast(x, element) + highest + 1 : cast(x, element);
  }
  const Value bits = reinterpret(cast(x, working_type(x.element())), element);
  const Value size = map(Function::bit_and, {bits, highest});
  return select(is_nan(x), highest, select(less(bits, 0), -size, size));
}

/// `first` is the total of no elements.
Value running_total(Value x, int64_t axis, double first, const std::function<Value(Value, Value)>& combine,
                    bool exclusive = false) {
  return in_working_type(x, [&](Value wide) {
    Shape slice = x.shape();
    slice.erase(slice.begin() + x.axis(axis));
    const auto step = [&](const Dim& trip, const Values& total) -> Values {
      const Value next = combine(total[0], element_at(wide, axis, trip));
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

Values top(Value x, int64_t axis, const Dim& count, bool descending) {
  const auto build = [&] {
    const Value keys = sort_keys(move_axis(x, axis, -1));
    const Value positions = move_axis(smallest_keys(descending ? -1 - keys : keys, count), -1, axis);
    return Values{gather_along(x, positions, axis), cast(positions, Element::int64)};
  };
  return composite_values(descending ? "SortDescending" : "Sort", {x}, build, {.axes = {x.axis(axis)}});
}

}  // namespace sylvite
