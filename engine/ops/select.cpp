#include "engine/ops/select.h"

#include <limits>

#include "engine/ops/control.h"
#include "engine/ops/math.h"
#include "engine/ops/order.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

/// The vector whose element at `order[i]` is `values[i]`.
Value placed_by(Value order, Value values) {
  return scatter(zeros(values.graph(), values.type()), unsqueeze(order, {1}), values);
}

/// A stable sort by each column, from the last to the first.
Value lexical_order(Value rows) {
  const Dim& columns = rows.size(1);
  const auto by_column = [&](const Dim& trip, const Values& order) -> Values {
    const Value column = element_at(rows, 1, columns - 1 - trip);
    return {gather(order[0], sort(gather(column, order[0], 0), 0, false)[1], 0)};
  };
  return repeat(rows.graph(), columns, {iota(rows.graph(), rows.size(0))}, by_column)[0];
}

/// Each side of the boxes, and their areas.
struct Boxes {
  Values low, high;

  Boxes(Value coordinates, bool are_centred) {
    for (const int64_t axis : {0, 1}) {
      const Value first = element_at(coordinates, 0, axis);
      const Value second = element_at(coordinates, 0, axis + 2);
      low.push_back(are_centred ? first - second / 2 : minimum(first, second));
      high.push_back(are_centred ? first + second / 2 : maximum(first, second));
    }
  }

  [[nodiscard]] Value area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  [[nodiscard]] Value overlap_with(const Boxes& other) const {
    const auto side = [&](size_t axis) {
      return maximum(minimum(high[axis], other.high[axis]) - maximum(low[axis], other.low[axis]), 0);
    };
    const Value common = side(0) * side(1);
    return common / (area() + other.area() - common);
  }
};

}  // namespace

Value true_positions(Value mask) {
  Graph& graph = mask.graph();
  const Value ones = cast(mask, Element::int32);
  const Dim count = bind_size(reduce_sum(ones, {0}));
  // The false ones all go to a spare first place.
  const Value places = cumulative(Function::add, ones, 0) * ones;
  const Value empty = zeros(graph, {Element::int64, {count + 1}});
  return narrow(scatter(empty, unsqueeze(places, {1}), iota(graph, mask.size(0))), 0, 1, count);
}

Value nonzero(Value x) {
  const Value positions = true_positions(cast(flatten_all(x), Element::boolean));
  if (x.rank() == 0) return zeros(x.graph(), {Element::int64, {0, positions.size(0)}});
  Values rows(x.rank());
  Value rest = cast(positions, Element::int32);
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    const Value size = dim_value(x.graph(), x.size(axis), Element::int32);
    rows[axis] = cast(axis == 0 ? rest : remainder(rest, size), Element::int64);
    rest = rest / size;
  }
  return stack(rows, 0);
}

Unique unique_rows(Value rows, bool is_sorted) {
  Graph& graph = rows.graph();
  const Value order = lexical_order(rows);
  const Value steps = iota(graph, rows.size(0));
  const Value here = gather(rows, order, 0);
  const Value before = gather(here, steps - 1, 0);
  const Value is_same = logical_or(equal(here, before), logical_and(is_nan(here), is_nan(before)));
  const Value is_first = logical_or(equal(steps, 0), logical_not(squeeze(reduce_min(is_same, {1}), {1})));
  const Value starts = true_positions(is_first);
  const Value bounds = concat({starts, reshape(dim_value(graph, rows.size(0)), {1})}, 0);
  const Unique found{gather(order, starts, 0),
                     placed_by(order, cumulative(Function::add, cast(is_first, Element::int64), 0) - 1),
                     narrow(bounds, 0, 1, starts.size(0)) - starts};
  if (is_sorted) return found;
  const Values met = sort(found.first, 0, false);
  return {met[0], gather(placed_by(met[1], iota(graph, starts.size(0))), found.inverse, 0),
          gather(found.counts, met[1], 0)};
}

Value suppress_overlaps(Value coordinates, bool are_centred, Value scores, Value is_candidate, Value most,
                        Value overlap) {
  Graph& graph = coordinates.graph();
  const Dim& classes = scores.size(1);
  if (product(scores.shape()) == 0) return zeros(graph, {Element::int64, {0, 3}});
  const std::string stack = graph.fresh_symbol("stack");
  const double least_score = -std::numeric_limits<float>::max();
  const auto next_state = [&](Value taken, Value next, Value is_left) {
    return Values{logical_and(less(reshape(next, {}), size_limit), less(taken, most)), taken, next, is_left};
  };
  const auto one_class = [&](const Dim& trip, const Values& total) -> Values {
    const Dim batch = floor_divide(trip, classes);
    const auto row = [&](Value x) { return element_at(flatten(x, 2), 0, trip); };
    const Dim count = bind_size(reduce_sum(cast(row(is_candidate), Element::int32), {0}));
    const Value order = top(select(row(is_candidate), maximum(row(scores), least_score), -infinity), 0, count, true)[1];
    // Each of the four coordinates is a vector, in the order of the scores.
    const Value boxes = gather(swap_axes(element_at(coordinates, 0, batch), 0, 1), order, 1);
    const auto pick = [&](const Values& state) -> Values {
      const Value steps = cast(iota(graph, count), Element::int32);
      const Value chosen = state[2];
      push(stack,
           concat({dims(graph, {batch, trip - batch * classes}, {Element::int64, {2}}), gather(order, chosen, 0)}, 0));
      const Value overlaps =
          less(overlap, Boxes(boxes, are_centred).overlap_with(Boxes(gather(boxes, chosen, 1), are_centred)));
      const Value is_left = logical_and(state[3], logical_and(less(chosen, steps), logical_not(overlaps)));
      return next_state(state[1] + 1, reduce_min(select(is_left, steps, size_limit), {0}), is_left);
    };
    const Value first = dims(graph, {is_equal(count, 0) * size_limit}, {Element::int32, {1}});
    return {total[0] + while_loop(next_state(dim_value(graph, 0), first, broadcast(truth(graph), {count})), pick)[1]};
  };
  const Value count = repeat(graph, scores.size(0) * classes, {dim_value(graph, 0)}, one_class)[0];
  return pop(graph, stack, {Element::int64, {bind_size(count), 3}});
}

}  // namespace sylvite
