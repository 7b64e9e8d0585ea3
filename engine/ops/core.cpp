#include "engine/ops/core.h"

#include <algorithm>
#include <numeric>

#include "engine/ir/compute.h"
#include "engine/ir/format.h"
#include "engine/ir/infer.h"
#include "engine/ops/fold.h"

namespace sylvite {
namespace {

Value emit(Op op, Values operands, Attributes attributes) {
  Graph& graph = operands.at(0).graph();
  return emit(graph, {op, std::move(operands), std::move(attributes)});
}

}  // namespace

Value emit(Graph& graph, Node node) {
  node.graph = &graph;
  node.types = infer_types(node);
  const std::optional<Value> folded = fold(node);
  return folded ? *folded : graph.append(std::move(node))->result();
}

Value constant(Graph& graph, Tensor tensor) {
  return graph.append({.op = Op::constant, .attributes = {.tensor = std::move(tensor)}})->result();
}

Value scalar_like(Value like, double value) {
  return constant(like.graph(), Tensor(elementary::cast(Scalar::real(Element::float64, value), like.element())));
}

Value dims(Graph& graph, Shape values, Type type) {
  Attributes attributes{.element = type.element, .shape = std::move(type.shape), .values = std::move(values)};
  return emit(graph, {.op = Op::dims, .attributes = std::move(attributes)});
}

Value dim_value(Graph& graph, const Dim& value, Element element) {
  if (is_float(element)) return cast(dim_value(graph, value), element);
  return dims(graph, {value}, {element, {}});
}

Value iota(Graph& graph, const Dim& count) { return emit(graph, {.op = Op::iota, .attributes = {.shape = {count}}}); }

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const Dim& x = a[a.size() - back];
    const Dim& y = b[b.size() - back];
    if (x.is_constant() && y.is_constant() && x != y && x != 1 && y != 1) {
      fail("the shapes {} and {} do not broadcast", bracketed(a), bracketed(b));
    }
    shape[shape.size() - back] = broadcast_size(x, y);
  }
  return shape;
}

Value map(Function function, const std::vector<Operand>& operands) {
  Shape shape;
  Value like;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].value) continue;
    shape = broadcast_shape(shape, operands[i].value.shape());
    if (function != Function::select || i > 0) like = operands[i].value;
  }
  if (!like) fail("{} needs a value to take its element type from", function);
  Values values;
  for (const Operand& operand : operands) {
    Value value = operand.value ? operand.value : scalar_like(like, operand.number);
    if (value.rank() > 0) {
      // A map stretches sizes that are plainly 1. One that may be 1 at run time needs a node.
      value = with_rank(value, std::ssize(shape));
      Shape stretched = shape;
      for (int64_t axis = 0; axis < value.rank(); ++axis) {
        if (value.size(axis) == 1) stretched[axis] = 1;
      }
      value = broadcast(value, stretched);
    }
    values.push_back(value);
  }
  return emit(Op::map, values, {.function = function});
}

Value cast(Value x, Element element) { return emit(Op::map, {x}, {.function = Function::cast, .element = element}); }

Value reinterpret(Value x, Element element) {
  return emit(Op::map, {x}, {.function = Function::reinterpret, .element = element});
}

Value reduce(Function function, Value x, const Ints& axes) {
  Ints sorted = resolve_axes(x, axes);
  std::ranges::sort(sorted);
  return emit(Op::reduce, {x}, {.function = function, .axes = sorted});
}

Value contract(Value a, Value b, const std::string& letters) { return emit(Op::contract, {a, b}, {.text = letters}); }

Value blend(const Tensor& matrix, Value x, int64_t axis) {
  return emit(Op::blend, {x}, {.axes = {x.axis(axis)}, .tensor = matrix});
}

Value reshape(Value x, Shape shape) { return emit(Op::reshape, {x}, {.shape = std::move(shape)}); }

Value transpose(Value x, const Ints& axes) { return emit(Op::transpose, {x}, {.axes = resolve_axes(x, axes)}); }

Value broadcast(Value x, Shape shape) {
  const Value ranked = with_rank(x, std::ssize(shape));
  return emit(Op::broadcast, {ranked}, {.shape = std::move(shape)});
}

Value slice(Value x, Shape starts, Ints steps, Shape shape) {
  return emit(Op::slice, {x}, {.steps = std::move(steps), .shape = std::move(shape), .starts = std::move(starts)});
}

Value unfold(Value x, const Ints& axes, const Shape& counts, const Shape& window, Ints steps, Ints dilations) {
  Shape shape = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) shape[x.axis(axes[i])] = counts.at(i);
  shape.insert(shape.end(), window.begin(), window.end());
  return emit(
      Op::unfold, {x},
      {.axes = resolve_axes(x, axes), .steps = std::move(steps), .dilations = std::move(dilations), .shape = shape});
}

Value embed(Value x, Shape starts, Ints steps, Shape shape, const Scalar& fill) {
  return emit(
      Op::pad, {x},
      {.steps = std::move(steps), .shape = std::move(shape), .starts = std::move(starts), .tensor = Tensor(fill)});
}

Value concat(Values pieces, int64_t axis) {
  if (pieces.empty()) fail("concat needs an operand");
  axis = pieces[0].axis(axis);
  Shape shape = pieces[0].shape();
  for (const Value piece : pieces) {
    if (piece.rank() != std::ssize(shape)) fail("cannot join {}", joined(types_of(pieces)));
    for (int64_t other = 0; other < piece.rank(); ++other) {
      if (piece.size(other).is_constant() && !shape[other].is_constant()) shape[other] = piece.size(other);
    }
  }
  for (Value& piece : pieces) {
    shape[axis] = piece.size(axis);
    piece = expect_shape(piece, shape, "an operand of concat");
  }
  return emit(Op::concat, pieces, {.axes = {axis}});
}

Value gather(Value data, Value indices, int64_t axis) {
  return emit(Op::gather, {data, indices}, {.axes = {data.axis(axis)}});
}

Value scatter(Value data, Value indices, Value updates, Function function) {
  return emit(Op::scatter, {data, indices, updates}, {.function = function});
}

Value smallest_keys(Value keys, const Dim& count) { return emit(Op::sort, {keys}, {.shape = {count}}); }

Value read(Graph& graph, const std::string& parameter) {
  return emit(graph, {.op = Op::read, .attributes = {.text = parameter}});
}

void write(const std::string& parameter, Value value) {
  value.graph().append({Op::write, {value}, {.text = parameter}});
}

Dim bind_size(Value count) {
  const Value number = cast(reshape(count, {}), Element::int64);
  if (const Tensor* known = constant_of(number)) return known->at(0).as_integer();
  const std::string name = count.graph().fresh_symbol("count");
  count.graph().append({Op::bind, {number}, {.text = name}});
  return Dim::symbol(name);
}

void push(const std::string& stack, Value x) { x.graph().append({Op::push, {x}, {.text = stack}}); }

Value pop(Graph& graph, const std::string& stack, const Type& type) {
  return graph.append({.op = Op::pop, .attributes = {.element = type.element, .shape = type.shape, .text = stack}})
      ->result();
}

void check(Value condition, const std::string& message) {
  if (const Tensor* known = constant_of(condition); known != nullptr && known->size() == 1) {
    if (known->at(0).as_integer() == 0) throw Error(message);
    return;
  }
  condition.graph().append({Op::check, {condition}, {.text = message}});
}

void check(Graph& graph, const Dim& condition, const std::string& message) {
  check(dim_value(graph, condition, Element::boolean), message);
}

Value expect_shape(Value x, const Shape& shape, std::string_view role) {
  if (x.shape() == shape) return x;
  const std::string message = formatted("{} has shape {}, not {}", role, bracketed(x.shape()), bracketed(shape));
  if (x.rank() != std::ssize(shape)) throw Error(message);
  for (int64_t axis = 0; axis < x.rank(); ++axis) check(x.graph(), is_equal(x.size(axis), shape[axis]), message);
  return slice(x, Shape(shape.size(), 0), Ints(shape.size(), 1), shape);
}

Value with_rank(Value x, int64_t rank) {
  if (x.rank() > rank) fail("{} has more than {} axes", x.type(), rank);
  Shape shape = x.shape();
  shape.insert(shape.begin(), rank - x.rank(), 1);
  return reshape(x, shape);
}

Ints resolve_axes(Value x, Ints axes) {
  for (int64_t& axis : axes) axis = x.axis(axis);
  return axes;
}

Ints axis_range(int64_t first, int64_t end) {
  Ints axes(std::max<int64_t>(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace sylvite
