// The builder: one function for each kind of node without regions. Each appends to the graph's current region,
// and folds what it can. Axes count from the end when negative.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// Appends the node, or what it folds to.
Value emit(Graph& graph, Node node);

Value constant(Graph& graph, Tensor tensor);
/// A constant of rank 0 with the element type of `like`.
Value scalar_like(Value like, double value);
/// Sizes as a tensor of the given type.
Value dims(Graph& graph, Shape values, Type type);
Value dim_value(Graph& graph, const Dim& value, Element element = Element::int64);
/// 0, 1, ... as int64.
Value iota(Graph& graph, const Dim& count);

/// A value, or a number that takes the element type of the value beside it.
struct Operand {
  Operand(Value given) : value(given) {}    // NOLINT(misc-explicit-constructor)
  Operand(double given) : number(given) {}  // NOLINT(misc-explicit-constructor)
  Value value;
  double number = 0;
};

/// Applies a scalar function, with NumPy's broadcasting.
Value map(Function function, const std::vector<Operand>& operands);
Value cast(Value x, Element element);
/// The same bits, as another type of the same width.
Value reinterpret(Value x, Element element);
inline Value operator-(Value x) { return map(Function::negate, {x}); }
inline Value operator+(Operand a, Operand b) { return map(Function::add, {a, b}); }
inline Value operator-(Operand a, Operand b) { return map(Function::subtract, {a, b}); }
inline Value operator*(Operand a, Operand b) { return map(Function::multiply, {a, b}); }
inline Value operator/(Operand a, Operand b) { return map(Function::divide, {a, b}); }
inline Value abs(Value x) { return map(Function::abs, {x}); }
inline Value floor(Value x) { return map(Function::floor, {x}); }
inline Value round(Value x) { return map(Function::round, {x}); }
inline Value sqrt(Value x) { return map(Function::sqrt, {x}); }
inline Value exp(Value x) { return map(Function::exp, {x}); }
inline Value log(Value x) { return map(Function::log, {x}); }
inline Value tanh(Value x) { return map(Function::tanh, {x}); }
inline Value erf(Value x) { return map(Function::erf, {x}); }
inline Value sin(Value x) { return map(Function::sin, {x}); }
inline Value cos(Value x) { return map(Function::cos, {x}); }
inline Value logical_not(Value x) { return map(Function::logical_not, {x}); }
inline Value logical_and(Value a, Value b) { return map(Function::logical_and, {a, b}); }
inline Value logical_or(Value a, Value b) { return map(Function::logical_or, {a, b}); }
inline Value minimum(Operand a, Operand b) { return map(Function::minimum, {a, b}); }
inline Value maximum(Operand a, Operand b) { return map(Function::maximum, {a, b}); }
inline Value equal(Operand a, Operand b) { return map(Function::equal, {a, b}); }
inline Value less(Operand a, Operand b) { return map(Function::less, {a, b}); }
inline Value less_equal(Operand a, Operand b) { return map(Function::less_equal, {a, b}); }
inline Value select(Value condition, Operand a, Operand b) { return map(Function::select, {condition, a, b}); }

/// The reduced axes stay, with size 1.
Value reduce(Function function, Value x, const Ints& axes);
/// Sums of products, in Einstein's notation: `contract(a, b, "mk,kn->mn")`. 8- and 16-bit integers sum in int32.
Value contract(Value a, Value b, const std::string& letters);
/// Multiplies by a small matrix along an axis. Zeros cost nothing, so an infinity that meets one is left out.
Value blend(const Tensor& matrix, Value x, int64_t axis);

Value reshape(Value x, Shape shape);
Value transpose(Value x, const Ints& axes);
/// Adds leading axes and stretches those of size 1.
Value broadcast(Value x, Shape shape);
Value slice(Value x, Shape starts, Ints steps, Shape shape);
/// Sliding windows along `axes`, which then hold `counts` positions. The windows' own axes come last.
Value unfold(Value x, const Ints& axes, const Shape& counts, const Shape& window, Ints steps, Ints dilations);
/// The inverse of a slice: `x` lands at `starts`, `steps` apart, in a tensor that is otherwise `fill`.
Value embed(Value x, Shape starts, Ints steps, Shape shape, const Scalar& fill);
/// The other axes must agree; where that depends on symbols, it is checked at run time.
Value concat(Values pieces, int64_t axis);
/// These two clamp their indices. ops/indexing.h has the forms that check them.
Value gather(Value data, Value indices, int64_t axis);
Value scatter(Value data, Value indices, Value updates, Function function = Function::none);
/// The int32 positions of the `count` smallest keys along the last axis, in order. Equal ones keep their order.
Value smallest_keys(Value keys, const Dim& count);

Value read(Graph& graph, const std::string& parameter);
void write(const std::string& parameter, Value value);
/// An integer that is known only when running, as a size. It lasts to the end of the current region.
Dim bind_size(Value count);
/// A stack holds elements for one call. It takes values of any size out of a region, or from one trip to the next.
void push(const std::string& stack, Value x);
/// Takes the last elements off a stack.
Value pop(Graph& graph, const std::string& stack, const Type& type);
/// Ends the call with `message` unless the condition holds; an error now if it never can.
void check(Value condition, const std::string& message);
void check(Graph& graph, const Dim& condition, const std::string& message);
/// `x` with the shape that it must have; where that depends on symbols, it is checked at run time.
Value expect_shape(Value x, const Shape& shape, std::string_view role);

/// The shape that NumPy's broadcasting gives.
Shape broadcast_shape(const Shape& a, const Shape& b);
/// Adds leading axes of size 1.
Value with_rank(Value x, int64_t rank);
/// The axes, counted from the front.
Ints resolve_axes(Value x, Ints axes);
/// first, first + 1, ..., end - 1.
Ints axis_range(int64_t first, int64_t end);

}  // namespace sylvite
