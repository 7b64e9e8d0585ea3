// ONNX's sequences and optional values.
#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/control.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"
#include "engine/ops/order.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

using Kind = Datum::Kind;

// A tensor that splits into more pieces stays in one.
constexpr int64_t longest_list = 1024;

const Datum& sequence_at(const Call& call, size_t position) {
  if (position >= call.data.size()) fail("input {} is missing", position);
  item_form(call.data[position]);
  return call.data[position];
}

Dim length_of(const Datum& sequence) {
  return sequence.kind == Kind::list ? std::ssize(sequence.parts) : sequence.parts[1].size(0);
}

/// The item that input `input` names, from the front. It may be `reach` past the last, which is also the default.
Dim position_in(const Call& call, size_t input, int64_t reach) {
  const Dim length = length_of(sequence_at(call, 0));
  const Dim given = call.optional(input) ? call.offset(input) : length - 1 + reach;
  check(call.graph, is_less(given, length + reach) * is_less(-length - 1, given),
        "the position is outside the sequence");
  return call.optional(input) ? given + length * is_less(given, 0) : given;
}

bool is_listed(const Datum& sequence, const Dim& position) {
  return sequence.kind == Kind::list && position.is_constant();
}

Datum as_packed(const Call& call, const Datum& sequence, const Datum& other = {Kind::list, {}}) {
  const auto form = item_form(sequence) ? item_form(sequence) : item_form(other);
  if (!form) fail("the sequence is empty");
  return packed(call.graph, sequence, form->first, form->second);
}

Value item_sizes(Value shapes) { return squeeze(reduce(Function::multiply, shapes, {1}), {1}); }

/// Where an item starts among the elements.
Dim start_of(const Datum& sequence, const Dim& position) {
  if (position == length_of(sequence)) return sequence.parts[0].size(0);
  return bind_size(reduce_sum(item_sizes(narrow(sequence.parts[1], 0, 0, position)), {0}));
}

/// `shape` is a vector.
Value item_from(Value elements, const Dim& start, Value shape) {
  Shape sizes;
  for (int64_t axis = 0; axis < shape.size(0).value(); ++axis) sizes.push_back(bind_size(element_at(shape, 0, axis)));
  return reshape(narrow(elements, 0, start, product(sizes)), sizes);
}

Value import_at(Call& call) {
  const Dim position = position_in(call, 1, 0);
  if (is_listed(call.data[0], position)) return call.data[0].parts[position.value()];
  const Datum sequence = as_packed(call, call.data[0]);
  return item_from(sequence.parts[0], start_of(sequence, position), element_at(sequence.parts[1], 0, position));
}

/// Replaces `count` items from `position` on with those of a list.
Datum replace_items(const Call& call, const Dim& position, int64_t count, const Values& items) {
  if (is_listed(call.data[0], position)) {
    Values parts = call.data[0].parts;
    const auto first = parts.begin() + position.value();
    parts.insert(parts.erase(first, first + count), items.begin(), items.end());
    return {Kind::list, parts};
  }
  const Datum whole = as_packed(call, call.data[0], {Kind::list, items});
  const auto [element, rank] = item_form(whole).value();
  const Datum fresh = packed(call.graph, {Kind::list, items}, element, rank);
  const auto replaced = [&](size_t part, const Dim& start, const Dim& end) {
    const Value old = whole.parts[part];
    return concat({narrow(old, 0, 0, start), fresh.parts[part], narrow(old, 0, end, old.size(0) - end)}, 0);
  };
  const Dim start = start_of(whole, position);
  const Value elements = replaced(0, start, count == 0 ? start : start_of(whole, position + count));
  return {Kind::packed, {elements, replaced(1, position, position + count)}};
}

/// Items join along their first axis as they lie. For any other, a loop turns each so that it comes first.
Value join_packed(const Datum& sequence, int64_t axis, bool is_new) {
  const Value elements = sequence.parts[0];
  const Value shapes = sequence.parts[1];
  Graph& graph = shapes.graph();
  const int64_t rank = shapes.size(1).value();
  check(graph, is_less(0, shapes.size(0)), "the sequence is empty");
  Shape shape;
  if (is_new) shape.push_back(shapes.size(0));
  for (int64_t each = 0; each < rank; ++each) {
    const Value sizes = element_at(shapes, 1, each);
    const bool is_joined = !is_new && each == axis;
    if (!is_joined)
      check(reshape(equal(reduce_min(sizes, {0}), reduce_max(sizes, {0})), {}), "the items differ in shape");
    shape.insert(is_joined ? shape.begin() : shape.end(),
                 bind_size(is_joined ? reduce_sum(sizes, {0}) : reduce_max(sizes, {0})));
  }
  if (is_new || axis == 0) return move_axis(reshape(elements, shape), 0, axis);
  const std::string stack = graph.fresh_symbol("stack");
  repeat(graph, shapes.size(0), {dim_value(graph, 0)}, [&](const Dim& trip, const Values& start) -> Values {
    const Value item = item_from(elements, bind_size(start[0]), element_at(shapes, 0, trip));
    push(stack, move_axis(item, axis, 0));
    return {start[0] + dim_value(graph, product(item.shape()))};
  });
  return move_axis(pop(graph, stack, {elements.element(), shape}), 0, axis);
}

Value import_concat(Call& call) {
  const Datum& sequence = sequence_at(call, 0);
  const int64_t axis = call.integer("axis");
  const bool is_new = call.flag("new_axis");
  if (sequence.kind == Kind::list) return is_new ? stack(sequence.parts, axis) : concat(sequence.parts, axis);
  const int64_t rank = item_form(sequence).value().second + (is_new ? 1 : 0);
  if (axis < -rank || axis >= rank) fail("axis {} is out of range for {} axes", axis, rank);
  return join_packed(sequence, axis < 0 ? axis + rank : axis, is_new);
}

Datum split_at_run_time(Value x, int64_t axis, Value lengths, bool keeps_axis) {
  Graph& graph = x.graph();
  const Value ends = cumulative(Function::add, lengths, 0);
  check(reshape(equal(reduce_sum(lengths, {0}), dim_value(graph, x.size(axis))), {}),
        "the lengths do not add up to the axis");
  const std::string stack = graph.fresh_symbol("stack");
  const Values shapes = repeat(graph, lengths.size(0), {}, [&](const Dim& trip, const Values&) -> Values {
    const Dim length = bind_size(slice_at(lengths, 0, trip));
    const Value piece = narrow(x, axis, bind_size(slice_at(ends, 0, trip)) - length, length);
    push(stack, piece);
    return {shape_of(keeps_axis ? piece : squeeze(piece, {axis}))};
  });
  return {Kind::packed, {pop(graph, stack, {x.element(), {product(x.shape())}}), shapes[0]}};
}

Datum import_split_to_sequence(Call& call) {
  const Value x = call[0];
  const int64_t axis = x.axis(call.integer("axis", 0));
  const bool keeps_axis = call.flag("keepdims", true) || call.optional(1);
  if (call.optional(1) && call[1].rank() > 0) {
    if (is_fixed(call[1].shape())) return {Kind::list, split(x, axis, call.sizes(1))};
    return split_at_run_time(x, axis, cast(flatten_all(call[1]), Element::int64), true);
  }
  const Dim step = call.optional(1) ? call.size(1) : 1;
  check(call.graph, is_less(0, step), "the pieces must have a positive length");
  const Dim count = ceil_divide(x.size(axis), step);
  if (!count.is_constant() || count.value() > longest_list) {
    const Value left = dim_value(call.graph, x.size(axis)) - iota(call.graph, count) * dim_value(call.graph, step);
    return split_at_run_time(x, axis, minimum(left, dim_value(call.graph, step)), keeps_axis);
  }
  Values pieces;
  for (int64_t i = 0; i < count.value(); ++i) {
    const Value piece = narrow(x, axis, step * i, minimum(x.size(axis) - step * i, step));
    pieces.push_back(keeps_axis ? piece : squeeze(piece, {axis}));
  }
  return {Kind::list, pieces};
}

Data import_map(Call& call) {
  const Dim length = length_of(sequence_at(call, 0));
  call.ignore({"body"});
  for (const Datum& datum : call.data) {
    if (datum.kind == Kind::packed) fail<Unsupported>("the length of its sequences must be known when compiling");
    if (datum.kind == Kind::list && length_of(datum) != length) fail("its sequences differ in length");
  }
  Data results(call.output_count(), {Kind::list, {}});
  for (int64_t i = 0; i < length.value(); ++i) {
    Data arguments = call.data;
    for (Datum& datum : arguments) datum = datum.parts[datum.kind == Kind::list ? i : 0];
    const Values items = tensors_of(call.subgraph("body", arguments));
    if (items.size() != results.size()) fail("its body must give {}", counted(results.size(), "value"));
    for (size_t j = 0; j < items.size(); ++j) results[j].parts.push_back(items[j]);
  }
  return results;
}

Datum import_empty(Call& call) {
  call.ignore({"dtype"});
  return {Kind::list, {}};
}

bool has_element(const Call& call) { return !call.data.empty() && call.data[0].parts != Values{Value{}}; }

Datum pass_on(Call& call) {
  call.ignore({"type"});
  if (!has_element(call)) fail<Unsupported>("Sylvite lacks optional values that are empty");
  return call.data[0];
}

}  // namespace

Operators sequence_operators() {
  constexpr std::string_view present = "An optional value, also as an input of the model, must be present.";
  return {
      {"Identity", pass_on},
      {"Optional", {pass_on, present}},
      {"OptionalGetElement", {pass_on, present}},
      {"OptionalHasElement", {[](Call& call) { return truth(call.graph, has_element(call)); }, present}},
      {"SequenceEmpty", import_empty},
      {"SequenceConstruct", [](Call& call) { return Datum(Kind::list, call.variadic()); }},
      {"SequenceLength", [](Call& call) { return dim_value(call.graph, length_of(sequence_at(call, 0))); }},
      {"SequenceAt", import_at},
      {"SequenceInsert", [](Call& call) { return replace_items(call, position_in(call, 2, 1), 0, {call[1]}); }},
      {"SequenceErase", [](Call& call) { return replace_items(call, position_in(call, 1, 0), 1, {}); }},
      {"SequenceMap", {import_map, "The sequences' length must be known when compiling."}},
      {"ConcatFromSequence", import_concat},
      {"SplitToSequence", import_split_to_sequence},
  };
}

}  // namespace sylvite::onnx
