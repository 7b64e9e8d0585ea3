// Each step builds on a recent value. Draws go through `pick`, one to a statement, so that a seed means the same graph
// with every compiler and standard library.
#include <algorithm>

#include "engine/ops/control.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/normalization.h"
#include "engine/ops/order.h"
#include "engine/ops/select.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"
#include "tests/support/graphs.h"

namespace sylvite::testing {
namespace {

constexpr int steps_in_graph = 9;
// With 37 for each symbol.
constexpr int64_t most_elements = 60000;

class Generator {
 public:
  Generator(Graph& graph, unsigned seed) : graph_(graph), random_(seed) {}

  void build() {
    Shape shape(1 + pick(4));
    do {
      for (Dim& each : shape) each = size();
    } while (!is_small(shape));
    values_ = {input({Element::float32, shape})};
    for (int step = 0; step < steps_in_graph; ++step) {
      const Value next = grow(values_[values_.size() - 1 - (pick(4) == 0 ? pick(std::ssize(values_)) : 0)]);
      if (is_small(next.shape()) && next.rank() <= 5) values_.push_back(next);
    }
    graph_.output("last", values_.back());
    graph_.output("other", values_[pick(std::ssize(values_))]);
  }

 private:
  int64_t pick(int64_t count) { return static_cast<int64_t>(random_() % count); }

  static bool is_small(const Shape& shape) {
    Bindings sizes;
    for (const std::string& name : symbols_of(shape)) sizes[name] = 37;
    return substitute(product(shape), sizes).value() <= most_elements;
  }

  Dim fixed_size() { return Ints{1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 33, 70}[pick(13)]; }
  Dim size() { return pick(4) == 0 ? Dim::symbol(pick(2) == 0 ? "n" : "m") : fixed_size(); }
  Value input(const Type& type) { return graph_.input("x" + std::to_string(graph_.input_names.size()), type); }

  /// An input, a constant, or for a size that is a formula, a function of position.
  Value fresh(const Type& type) {
    if (is_fixed(type.shape) && pick(3) > 0)
      return constant(graph_, random_tensor(random_, type.element, fixed_sizes(type.shape)));
    if (std::ranges::all_of(
            type.shape, [](const Dim& each) { return each.is_constant() || each.name() == "n" || each.name() == "m"; }))
      return input(type);
    const Value position = reshape(iota(graph_, product(type.shape)), type.shape);
    return cast(position - position / 3 * 3, type.element);
  }

  Value partner(Value x) {
    for (const Value other : values_) {
      if (other != x && other.type() == x.type() && pick(2) == 0) return other;
    }
    Shape shape = x.shape();
    for (Dim& each : shape) each = pick(2) == 0 ? 1 : each;
    return fresh({x.element(), shape});
  }

  Value elementwise(Value x) {
    const Value y = partner(x);
    switch (pick(8)) {
      case 0: return x + y;
      case 1: return tanh(x * y);
      case 2: return maximum(x, y) / 2;
      case 3: return leaky_relu(x - y, 0.3);
      case 4: return sigmoid(x) * y;
      case 5: return gelu(x * 1) - -(-y);
      case 6: return pow(clip(x, -2, 2), scalar_like(x, 2));
      default: return select(less(y, 0.1), sqrt(abs(x) + 1), log(x * x + 1));
    }
  }

  Value view(Value x, int64_t axis) {
    const Dim& length = x.size(axis);
    const int64_t choice = pick(8);
    const int64_t amount = pick(3);
    const Shape before = along(x, axis, amount);
    const Shape after = along(x, axis, pick(3));
    switch (choice) {
      case 0: return swap_axes(x, axis, pick(x.rank()));
      case 1: return flatten(x, axis);
      case 2: return slice_range(x, axis, amount, size_limit, 1 + pick(2));
      case 3: return flip(x, {axis});
      case 4: return concat({x, elementwise(x), slice_range(x, axis, 0, amount, 1)}, axis);
      case 5:
        return amount == 1 && proves_at_most(1, length) ? pad(x, before, after, Border::reflect)
                                                        : pad(x, before, after, 0.5);
      case 6: return tile(x, along(x, axis, 2, 1));
      default: {
        Shape shape = x.shape();
        std::swap(shape[axis], shape[pick(x.rank())]);
        return reshape(x, shape);
      }
    }
  }

  static Shape along(Value x, int64_t axis, const Dim& value, const Dim& elsewhere = 0) {
    Shape shape(x.rank(), elsewhere);
    shape[axis] = value;
    return shape;
  }

  Value reduction(Value x, int64_t axis) {
    switch (pick(5)) {
      case 0: return softmax(x, {axis});
      case 1: return standardize(x, axis_range(axis, x.rank()), 0.5)[0];
      case 2: return x - maximum(reduce_max(x, {axis}), -3);
      case 3: return tanh(reduce_sum(x, axis_range(0, axis + 1)) / 64);
      default: return squeeze(minimum(reduce_min(x, {axis}), 3), {axis});
    }
  }

  Value multiplied(Value x) {
    const Dim columns = size();
    if (!is_small({x.size(-1), columns}) || !is_small({product(x.shape()), floor_divide(columns, 16) + 1})) return x;
    if (pick(4) == 0) {
      const Value a = fresh({pick(4) > 0 ? Element::uint8 : Element::int8, x.shape()});
      const Value b = fresh({pick(4) > 0 ? Element::int8 : Element::uint8, {x.size(-1), columns}});
      const Value a_zero = fresh({a.element(), {}});
      return cast(integer_matmul(a, b, a_zero, fresh({b.element(), {columns}})), Element::float32) / 65536;
    }
    if (x.rank() > 1 && pick(3) == 0 && is_small({product(x.shape()), x.size(-2)})) {
      return tanh(matmul(x, swap_axes(x, -1, -2)) / 32);
    }
    const Value y = matmul(x, fresh({x.element(), {x.size(-1), columns}}));
    return (y + fresh({x.element(), {columns}})) * 0.125;
  }

  Value windowed(Value x) {
    if (x.rank() < 3 || x.rank() > 4 || !x.size(1).is_constant() || x.size(1) == 0) return x;
    const auto spatial = static_cast<size_t>(x.rank() - 2);
    const Shape kernel(spatial, 1 + pick(3));
    const Window window{Ints(spatial, 1 + pick(2)), Ints(spatial, 1 + pick(2)), Shape(spatial, 2), Shape(spatial, 3)};
    const int64_t choice = pick(5);
    if (choice == 0) return maximum(max_pool(x, kernel, window), -3);
    if (choice == 1) return average_pool(x, kernel, window, true);
    const int64_t channels = x.size(1).value();
    const int64_t groups = choice == 2 ? channels : channels % 2 == 0 ? 1 + pick(2) : 1;
    Shape shape{choice == 2 ? channels : fixed_size() * groups, channels / groups};
    shape.insert(shape.end(), kernel.begin(), kernel.end());
    if (!is_small(shape) || !is_small({product(x.shape()), floor_divide(shape[0], 8) + 1})) return x;
    const Value weights = fresh({x.element(), shape});
    const Value y = conv(x, weights, fresh({x.element(), {shape[0]}}), window, groups);
    return relu(y * 0.0625 + 0.25);
  }

  Value indexed(Value x, int64_t axis) {
    if (!x.size(axis).is_constant() || x.size(axis) == 0) return x;
    const int64_t length = x.size(axis).value();
    const Value noise = abs(fresh({Element::int64, {1 + pick(3), 1}}));
    const Value indices = noise - noise / static_cast<double>(length) * static_cast<double>(length);
    if (axis > 0 || pick(2) == 0) return take(x, indices, axis);
    Shape updates = x.shape();
    updates[0] = indices.size(0);
    const Value values = fresh({x.element(), updates});
    return put(x, indices, values, pick(2) == 0 ? Function::none : Function::add);
  }

  /// The choices come from integers, on which all targets agree.
  Value selected(Value x, int64_t axis) {
    const Value keys = fresh({pick(2) == 0 ? Element::int32 : Element::int64, {x.size(axis)}});
    const int64_t choice = pick(3);
    if (choice == 0) return gather(x, true_positions(less(0, keys)), axis);
    if (choice == 1) return gather(x, top(keys, 0, ceil_divide(x.size(axis), 1 + pick(9)), true)[1], axis);
    const std::string stack = graph_.fresh_symbol("stack");
    const Value doubles = input({Element::boolean, {}});
    push(stack, x);
    if_else(doubles, [&] { return push(stack, tanh(x)), Values{}; }, [] { return Values{}; });
    Type type = x.type();
    type.shape[0] = type.shape[0] * (bind_size(doubles) + 1);
    return pop(graph_, stack, type);
  }

  Value controlled(Value x) {
    const Value y = partner(x);
    const int64_t choice = pick(3);
    if (choice == 0) {
      const Value condition = input({Element::boolean, {}});
      return if_else(condition, [&] { return Values{x}; }, [&] { return Values{tanh(x + y)}; })[0];
    }
    if (choice == 1) {
      const Value trips = input({Element::int32, {}});
      return while_loop({less(0, trips), trips, x, -x}, [&](const Values& now) {
        return Values{less(3, now[1]), now[1] - 3, now[3], tanh(now[2] + y)};
      })[2];
    }
    const Values results = repeat(graph_, x.size(0), {reduce_sum(x * 0, {0})}, [&](const Dim& trip, const Values& now) {
      const Value next = tanh(now[0] + narrow(x, 0, trip, 1));
      return Values{next, squeeze(next, {0})};
    });
    return results[1] + results[0];
  }

  Value grow(Value x) {
    if (x.rank() == 0) return unsqueeze(x, {0});
    const int64_t axis = pick(x.rank());
    const int64_t choice = pick(17);
    if (choice < 3) return elementwise(x);
    if (choice < 8) return view(x, axis);
    if (choice < 10) return reduction(x, axis);
    if (choice < 12) return multiplied(x);
    if (choice < 14) return windowed(x);
    if (choice == 16) return selected(x, axis);
    return choice == 14 ? indexed(x, axis) : controlled(x);
  }

  Graph& graph_;
  std::mt19937 random_;
  Values values_;
};

}  // namespace

std::unique_ptr<Graph> random_graph(unsigned seed) {
  auto graph = std::make_unique<Graph>();
  // So that every graph knows both sizes.
  graph->input("sizes", {Element::boolean, {Dim::symbol("n"), Dim::symbol("m")}});
  Generator(*graph, seed).build();
  return graph;
}

}  // namespace sylvite::testing
