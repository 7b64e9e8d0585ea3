// Draws go through `pick`, one to a statement, so that a seed means the same graph with every compiler.
#include "tests/conformance/generator.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/math.h"
#include "engine/ops/normalization.h"
#include "engine/ops/shape.h"

namespace sylvite::testing {
namespace {

constexpr int steps_in_graph = 3;
constexpr int deepest_region = 2;
// With 33 for each symbol.
constexpr int64_t most_elements = 5000;
constexpr int64_t most_products = 200'000;
// Around the widths of vectors, from WebAssembly's four floats to HVX's 128 bytes.
constexpr std::array<int64_t, 20> sizes{1, 2, 3, 4, 4, 5, 7, 8, 9, 12, 15, 16, 17, 31, 32, 33, 64, 65, 128, 131};
constexpr std::array reducers{Function::minimum, Function::maximum, Function::add, Function::add, Function::multiply};

Tensor wild_tensor(std::mt19937& random, Element element, const Ints& shape) {
  const Tensor tensor(element, shape);
  const bool is_awkward = random() % 3 == 0;
  const double infinity = INFINITY;
  const std::array awkward{0.0, -0.0, infinity, -infinity, std::nan(""), 1e-40, -3e-7, 4e-310, 3e38, 2.5, -3e9};
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const uint64_t high = random();
    const auto bits = static_cast<int64_t>((high << 32) | random());
    if (is_float(element)) {
      const bool is_special = is_awkward && random() % 8 == 0;
      tensor.set(i, Scalar::real(element, is_special ? awkward.at(high % awkward.size()) : std::ldexp(bits, -62)));
    } else {
      tensor.set(i, Scalar::integer(element, element == Element::boolean ? bits & 1 : is_awkward ? bits : bits % 9));
    }
  }
  return tensor;
}

class Generator {
 public:
  Generator(Graph& graph, unsigned seed) : graph_(graph), random_(seed), prefix_(formatted("g{}_", seed)) {}

  void build() {
    Shape shape(1 + pick(3));
    do {
      for (Dim& each : shape) each = size();
    } while (!is_small(shape));
    Value x = input({element(), shape});
    for (int step = 0; step < steps_in_graph; ++step) {
      const Value next = x.rank() == 0 ? unsqueeze(x, {0}) : grow(x, pick(x.rank()));
      if (step == 1 && pick(6) == 0) graph_.output(name(), x);
      if (is_small(next.shape()) && next.rank() <= 5) x = next;
    }
    graph_.output(name(), x);
  }

 private:
  int64_t pick(size_t count) { return static_cast<int64_t>(random_() % count); }
  std::string name() { return prefix_ + std::to_string(names_++); }
  Dim size() { return pick(6) == 0 ? Dim::symbol(pick(2) == 0 ? "n" : "m") : sizes.at(pick(sizes.size())); }
  Value input(const Type& type) { return graph_.input(name(), type); }

  Element element() {
    const int64_t choice = pick(4);
    if (choice == 0) return Element::float32;
    if (choice == 1) return std::array{Element::uint8, Element::int8, Element::int32}.at(pick(3));
    return element_table.at(pick(element_table.size())).element;
  }

  static bool is_small(const Shape& shape, int64_t most = most_elements) {
    Bindings bound;
    for (const std::string& symbol : symbols_of(shape)) bound[symbol] = 33;
    return substitute(product(shape), bound).value() <= most;
  }

  /// A constant, an input, or for a size that is a formula, a function of position.
  Value fresh(const Type& type) {
    if (is_fixed(type.shape) && pick(3) > 0)
      return constant(graph_, wild_tensor(random_, type.element, fixed_sizes(type.shape)));
    const auto is_given = [](const Dim& each) {
      return each.is_constant() || each.name() == "n" || each.name() == "m";
    };
    if (std::ranges::all_of(type.shape, is_given)) return input(type);
    return cast(reshape(iota(graph_, product(type.shape)), type.shape) - 3, type.element);
  }

  Value partner(Value x) {
    if (pick(12) == 0) return dim_value(graph_, Dim::symbol("n") * 3 + 1, x.element());
    Shape shape = x.shape();
    for (Dim& each : shape) each = pick(3) == 0 ? 1 : each;
    return fresh({x.element(), shape});
  }

  Function reducer(Value x) { return reducers.at(pick(x.element() == Element::boolean ? 2 : reducers.size())); }

  /// Keeps the type.
  Value mapped(Value x) {
    Function function = Function::none;
    do {
      function = static_cast<Function>(1 + pick(function_table.size() - 1));
    } while (!takes(function, x.element()) || converts(function));
    const Value y = partner(x);
    if (function == Function::select) return select(fresh({Element::boolean, y.shape()}), x, y);
    if (traits(function).arity == 1) return map(function, {x});
    const Value result = pick(2) == 0 ? map(function, {x, y}) : map(function, {y, x});
    return traits(function).compares ? select(result, y, x) : result;
  }

  Value converted(Value x) {
    const Element to = element();
    if (byte_size(to) != byte_size(x.element()) || to == Element::boolean || x.element() == Element::boolean ||
        pick(2) == 0)
      return cast(x, to);
    // A NaN's own bits are each processor's choice.
    return reinterpret(is_float(x.element()) ? select(equal(x, x), x, 1) : x, to);
  }

  Value blended(Value x, int64_t axis) {
    constexpr std::array entries{0.0F, 0.0F, 1.0F, -1.0F, 0.5F, -2.0F, 0.3F};
    const Tensor matrix(Element::float32, {2 + pick(blend_limit - 1), x.size(axis).value()});
    for (float& entry : matrix.values<float>()) entry = entries.at(pick(entries.size()));
    return blend(matrix, x, axis);
  }

  Value reduced(Value x, int64_t axis) {
    const int64_t choice = pick(6);
    if (choice == 0 && is_float(x.element())) return pick(2) == 0 ? softmax(x, {axis}) : standardize(x, {axis}, 0.1)[0];
    const int64_t taps = x.size(axis).is_constant() ? x.size(axis).value() : 0;
    if (choice > 3 && x.element() == Element::float32 && taps >= 2 && taps <= blend_limit) return blended(x, axis);
    const Ints axes = choice == 1 ? axis_range(0, x.rank()) : choice == 2 ? axis_range(axis, x.rank()) : Ints{axis};
    const Value total = reduce(reducer(x), x, axes);
    return pick(3) == 0 ? maximum(x, total) : total;
  }

  Value padded(Value x, int64_t axis, int64_t before, int64_t after, int64_t step = 1) {
    Shape starts(x.rank(), 0);
    Ints steps(x.rank(), 1);
    Shape shape = x.shape();
    starts[axis] = before;
    steps[axis] = step;
    shape[axis] = shape[axis] * step + before + after;
    return embed(x, starts, steps, shape, wild_tensor(random_, x.element(), {}).at(0));
  }

  Value windows(Value x, int64_t axis) {
    const int64_t taps = 2 + pick(3);
    const int64_t stride = 1 + pick(2);
    const int64_t dilation = 1 + pick(2);
    const Value wide = padded(x, axis, 1, (taps - 1) * dilation);
    return unfold(wide, {axis}, {floor_divide(x.size(axis), stride) + 1}, {taps}, {stride}, {dilation});
  }

  /// Each axis of `x` is kept, shared with the other factor, or summed.
  Value multiplied(Value x, int64_t axis) {
    if (x.element() == Element::boolean) x = cast(x, Element::uint8);
    const bool slides = pick(3) == 0;
    if (slides) x = windows(x, axis);
    const std::string own = std::string("abcdefg").substr(0, x.rank());
    std::string other;
    std::string result;
    Shape shape;
    for (int64_t i = 0; i < x.rank(); ++i) {
      const bool is_summed = i == (slides ? x.rank() - 1 : axis) || (i != axis && pick(4) == 0);
      if (!is_summed) result += own[i];
      if (!is_summed && pick(4) > 0) continue;
      other += own[i];
      shape.push_back(x.size(i));
    }
    const Dim columns = pick(5) == 0 ? 1 : size();
    const int64_t place = pick(2) * std::ssize(other);
    other.insert(place, "z");
    shape.insert(shape.begin() + place, columns);
    if (!is_small(shape) || !is_small({product(x.shape()), columns}, most_products)) return x;
    const bool is_narrow = is_integer(x.element()) && byte_size(x.element()) < 4;
    const Element kind = is_narrow && pick(3) > 0 ? Element::int8 : x.element();
    return contract(x, fresh({kind, shape}), formatted("{},{}->{}z", own, other, result));
  }

  Value viewed(Value x, int64_t axis) {
    const int64_t other = pick(x.rank());
    const int64_t amount = pick(3);
    switch (pick(8)) {
      case 0: return swap_axes(x, axis, other);
      case 1: return flatten(x, axis);
      case 2: return slice_range(x, axis, amount, size_limit, 1 + pick(3));
      case 3: return flip(x, {axis});
      case 4: return concat({mapped(x), slice_range(x, axis, 0, amount, 1)}, axis);
      case 5: return padded(x, axis, amount, other, 1 + pick(2));
      case 6: return repeat_each(x, axis, 2 + amount);
      default: {
        const Value seen = windows(x, axis);
        return squeeze(reduce(reducer(x), seen, {-1}), {-1});
      }
    }
  }

  Value indexed(Value x, int64_t axis) {
    const Element kind = pick(2) == 0 ? Element::int32 : Element::int64;
    const Dim count = size();
    const int64_t choice = pick(4);
    // Padding keeps an index's axis from being empty.
    if (choice == 0) {
      const Value keys = fresh({kind, {x.size(axis)}});
      return gather(padded(x, axis, 0, 1), smallest_keys(keys, ceil_divide(x.size(axis), 2)), axis);
    }
    const Value data = proves_at_most(1, x.size(axis)) ? x : padded(x, axis, 1, 0);
    if (choice < 3 || axis > 0) return gather(data, fresh({kind, {count}}), axis);
    Shape shape = x.shape();
    shape[0] = count;
    if (!is_small(shape)) return x;
    const Value indices = fresh({kind, {count, 1}});
    const Value updates = fresh({x.element(), shape});
    return scatter(data, indices, updates, pick(2) == 0 ? Function::none : reducer(x));
  }

  /// Through a parameter, or through a stack and a size from data.
  Value kept(Value x) {
    if (is_fixed(x.shape()) && pick(2) == 0) {
      const std::string state = name();
      graph_.parameter(state, wild_tensor(random_, x.element(), fixed_sizes(x.shape())));
      const Value old = read(graph_, state);
      write(state, x);
      return maximum(old, x);
    }
    const std::string stack = graph_.fresh_symbol("stack");
    const Value doubles = input({Element::boolean, {}});
    check(logical_or(doubles, logical_not(doubles)), "never");
    push(stack, x);
    if_else(doubles, [&] { return push(stack, mapped(x)), Values{}; }, [] { return Values{}; });
    Type type = x.type();
    type.shape[0] = type.shape[0] * (bind_size(doubles) + 1);
    return pop(graph_, stack, type);
  }

  /// Keeps the type.
  Value controlled(Value x, int depth) {
    const auto inside = [&](Value y) {
      return depth < deepest_region && pick(2) == 0 ? controlled(y, depth + 1) : mapped(y);
    };
    const int64_t choice = pick(3);
    if (choice == 0)
      return if_else(input({Element::boolean, {}}), [&] { return Values{inside(x)}; }, [&] { return Values{x}; })[0];
    if (choice == 1) {
      const Value trips = map(Function::bit_and, {input({Element::int32, {}}), 3});
      return while_loop({less(0, trips), trips, x},
                        [&](const Values& now) { return Values{less(1, now[1]), now[1] - 1, inside(now[2])}; })[2];
    }
    return repeat(graph_, x.size(0), {}, [&](const Dim& trip, const Values&) {
      const Value row = slice_at(x, 0, trip);
      return Values{squeeze(inside(row), {0})};
    })[0];
  }

  Value grow(Value x, int64_t axis) {
    const int64_t choice = pick(20);
    if (choice < 4) return mapped(x);
    if (choice < 6) return converted(x);
    if (choice < 10) return viewed(x, axis);
    if (choice < 13) return reduced(x, axis);
    if (choice < 16) return multiplied(x, axis);
    if (choice < 18) return indexed(x, axis);
    return choice == 18 ? kept(x) : controlled(x, 1);
  }

  Graph& graph_;
  std::mt19937 random_;
  std::string prefix_;
  int names_ = 0;
};

}  // namespace

std::unique_ptr<Graph> wild_graphs(unsigned first_seed, unsigned count) {
  auto graph = std::make_unique<Graph>();
  graph->is_exact = true;
  graph->input("sizes", {Element::boolean, {Dim::symbol("n"), Dim::symbol("m")}});
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) Generator(*graph, seed).build();
  return graph;
}

NamedTensors wild_inputs(const Graph& graph, int64_t n, int64_t m) {
  NamedTensors inputs;
  for (const Value input : graph.body.arguments) {
    const std::string& name = graph.input_names[inputs.size()];
    std::seed_seq seed(name.begin(), name.end());
    std::mt19937 random(seed);
    random.discard(n);
    inputs[name] = wild_tensor(random, input.element(), fixed_sizes(substitute(input.shape(), {{"n", n}, {"m", m}})));
  }
  return inputs;
}

}  // namespace sylvite::testing
