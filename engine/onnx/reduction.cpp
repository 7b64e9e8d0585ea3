// ONNX's operators along whole axes: reductions, softmax, running totals and ranks.
#include "engine/onnx/operator.h"
#include "engine/ops/indexing.h"
#include "engine/ops/math.h"
#include "engine/ops/order.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

using Reduction = Value (*)(Value, const Ints&);

/// From opset `since` on, the axes are an input.
Importer reduction(Reduction function, int64_t since = 18) {
  return [=](Call& call) {
    Ints axes = fixed_sizes(call.list("axes", 1, since).value_or(Shape{}));
    if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = axis_range(0, call[0].rank());
    const Value result = function(call[0], axes);
    return call.flag("keepdims", true) ? result : squeeze(result, axes);
  };
}

/// Integers go through float64, as the reference implementation's do.
Value in_floats(Value x, const std::function<Value(Value)>& function) {
  return is_float(x.element()) ? in_working_type(x, function) : cast(function(cast(x, Element::float64)), x.element());
}

Value reduce_l2(Value x, const Ints& axes) {
  return in_floats(x, [&](Value real) { return sqrt(reduce_sum(real * real, axes)); });
}

Value import_log_sum(Value x, const Ints& axes) {
  return in_floats(x, [&](Value real) { return log(reduce_sum(real, axes)); });
}

Value import_log_sum_exp(Value x, const Ints& axes) {
  return in_floats(x, [&](Value real) { return reduce_log_sum_exp(real, axes); });
}

Importer along_softmax_axes(Reduction function) {
  return [=](Call& call) {
    const Value x = call[0];
    if (call.opset >= 13) return function(x, {call.integer("axis", -1)});
    return function(x, axis_range(x.axis(call.integer("axis", 1)), x.rank()));
  };
}

/// The axes are neighbours.
Value hardmax(Value x, const Ints& axes) {
  const int64_t axis = x.axis(axes.at(0));
  const Dim size = product({x.shape().begin() + axis, x.shape().begin() + axis + std::ssize(axes)});
  const Value first = arg_extreme(Function::maximum, regroup(x, axis, std::ssize(axes), {size}), axis);
  return reshape(cast(one_hot(squeeze(first, {axis}), size, axis), x.element()), x.shape());
}

Importer position_of(Function function) {
  return [=](Call& call) {
    const int64_t axis = call.integer("axis", 0);
    const bool is_last = call.flag("select_last_index");
    const Value found = cast(arg_extreme(function, is_last ? flip(call[0], {axis}) : call[0], axis), Element::int64);
    const Value position = is_last ? dim_value(call.graph, call[0].size(axis) - 1) - found : found;
    return call.flag("keepdims", true) ? position : squeeze(position, {axis});
  };
}

Importer running(Function function) {
  return [=](Call& call) {
    const int64_t axis = call.offset(1).value();
    const Ints flipped = call.flag("reverse") ? Ints{axis} : Ints{};
    return flip(cumulative(function, flip(call[0], flipped), axis, call.flag("exclusive")), flipped);
  };
}

Values import_top(Call& call) {
  call.ignore({"sorted"});  // Without it any order is right.
  const Dim count = call.opset < 10 ? call.integer("k") : call.size(1);
  return top(call[0], call.integer("axis", -1), count, call.flag("largest", true));
}

}  // namespace

Operators reduction_operators() {
  return {
      {"ReduceSum", reduction(reduce_sum, 13)},
      {"ReduceMax", reduction(reduce_max)},
      {"ReduceMin", reduction(reduce_min)},
      {"ReduceMean", reduction(reduce_mean)},
      {"ReduceProd", reduction([](Value x, const Ints& axes) { return reduce(Function::multiply, x, axes); })},
      {"ReduceSumSquare", reduction([](Value x, const Ints& axes) { return reduce_sum(x * x, axes); })},
      {"ReduceL1", reduction([](Value x, const Ints& axes) { return reduce_sum(abs(x), axes); })},
      {"ReduceL2", reduction(reduce_l2)},
      {"ReduceLogSum", reduction(import_log_sum)},
      {"ReduceLogSumExp", reduction(import_log_sum_exp)},
      {"Softmax", along_softmax_axes(softmax)},
      {"LogSoftmax", along_softmax_axes(log_softmax)},
      {"Hardmax", along_softmax_axes(hardmax)},
      {"ArgMax", position_of(Function::maximum)},
      {"ArgMin", position_of(Function::minimum)},
      {"CumSum", running(Function::add)},
      {"CumProd", running(Function::multiply)},
      {"LogCumSumExp", [](Call& call) { return cumulative_log_sum_exp(call[0], call.integer("axis", 0)); }},
      {"TopK", import_top},
  };
}

}  // namespace sylvite::onnx
