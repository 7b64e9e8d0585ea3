// ONNX's loops.
#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/control.h"
#include "engine/ops/fold.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

/// An exporter may change a carried value's symbolic sizes in name only, so they are checked when running.
Values as_carried(Values results, const Values& carried) {
  if (results.size() < carried.size()) fail("its body gives too few values");
  for (size_t i = 0; i < carried.size(); ++i) {
    results[i] = expect_shape(results[i], carried[i].shape(), "a value that the loop carries");
  }
  return results;
}

/// The body takes the trip's number, the condition and the carried values, and gives all but the first back.
Values run_body(Call& call, Value trip, const Values& state) {
  Values arguments{trip};
  arguments.insert(arguments.end(), state.begin(), state.end());
  Values results = call.subgraph("body", arguments);
  if (!results.empty()) results[0] = reshape(results[0], {});
  return as_carried(results, state);
}

/// Stacked outputs need the number of trips before the first, so the condition must not end the loop early.
Values counted_loop(Call& call, const Values& initial) {
  const std::string early = "Sylvite lacks scan outputs of a loop that its condition ends";
  if (!call.optional(0)) fail<Unsupported>("{}", early);
  const Dim trips = maximum(product(call.sizes(0)), 0) * product(known_dims(initial[0]).value_or(Shape{}));
  const auto trip = [&](const Dim& number, const Values& state) {
    if (call.optional(1) && trips != 0) check(state[0], early);
    return run_body(call, dim_value(call.graph, number), state);
  };
  return repeat(call.graph, trips, initial, trip);
}

Values conditional_loop(Call& call, const Values& initial) {
  const Value yes = full(call.graph, {}, Scalar::integer(Element::boolean, 1));
  const auto with_counter = [&](Value trip, Values state) {
    const Value has_trips = call.optional(0) ? less(trip, reshape(call[0], {})) : yes;
    state.insert(state.begin(), {call.optional(1) ? logical_and(has_trips, state[0]) : has_trips, trip});
    return state;
  };
  if (!call.optional(0) && !call.optional(1)) fail("the loop never ends");
  const Values last = while_loop(with_counter(dim_value(call.graph, 0), initial), [&](const Values& carried) {
    Values next = run_body(call, carried[1], {carried.begin() + 2, carried.end()});
    next.resize(initial.size());
    return with_counter(carried[1] + 1, next);
  });
  return {last.begin() + 2, last.end()};
}

Values import_loop(Call& call) {
  Values initial{call.optional(1) ? reshape(call[1], {}) : full(call.graph, {}, Scalar::integer(Element::boolean, 1))};
  for (size_t i = 2; i < call.inputs.size(); ++i) initial.push_back(call[i]);
  const Values results = (call.output_count() >= initial.size() ? counted_loop : conditional_loop)(call, initial);
  return {results.begin() + 1, results.end()};
}

/// The axis that one of Scan's inputs or outputs runs along, in a list if that is backwards.
struct Run {
  int64_t axis;
  Ints flipped;
};

Run read_run(Call& call, std::string_view side, size_t position) {
  const auto item = [&](std::string_view what) {
    const Ints list = call.integers(formatted("scan_{}_{}", side, what));
    return position < list.size() ? list[position] : 0;
  };
  return {item("axes"), item("directions") != 0 ? Ints{item("axes")} : Ints{}};
}

Values import_scan(Call& call) {
  if (call.opset < 9) fail<Unsupported>("Sylvite lacks the Scan of opset 8");
  const int64_t count = call.integer("num_scan_inputs");
  if (count < 1 || count > std::ssize(call.variadic())) fail("it cannot have {} scan inputs", count);
  const Values initial(call.inputs.begin(), call.inputs.end() - count);
  Values sequences;
  for (size_t i = initial.size(); i < call.inputs.size(); ++i) {
    const Run run = read_run(call, "input", sequences.size());
    sequences.push_back(move_axis(flip(call[i], run.flipped), run.axis, 0));
    check(call.graph, is_equal(sequences[0].size(0), sequences.back().size(0)), "the scan inputs differ in length");
  }
  Values results = repeat(call.graph, sequences[0].size(0), initial, [&](const Dim& trip, const Values& carried) {
    Values arguments = carried;
    for (const Value sequence : sequences) arguments.push_back(squeeze(slice_for_trip(sequence, 0, trip), {0}));
    return as_carried(call.subgraph("body", arguments), carried);
  });
  call.ignore({"scan_output_axes", "scan_output_directions"});
  for (size_t i = initial.size(); i < results.size(); ++i) {
    const Run run = read_run(call, "output", i - initial.size());
    results[i] = flip(move_axis(results[i], 0, run.axis), run.flipped);
  }
  return results;
}

}  // namespace

Operators loop_operators() { return {{"Loop", import_loop}, {"Scan", import_scan}}; }

}  // namespace sylvite::onnx
