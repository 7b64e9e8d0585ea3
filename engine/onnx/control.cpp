// ONNX's control flow.
#include "engine/ops/control.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/onnx/channel.h"
#include "engine/onnx/operator.h"
#include "engine/ops/fold.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

struct Trip {
  Value goes_on;  ///< No value if the body never ends the loop.
  Data results;   ///< The next carried values, then those to stack.
};

struct Loop {
  Value most_trips;  ///< Optional.
  Value starts;
  Data initial;
  std::function<Trip(Value number, const Data& carried)> body;
};

/// An output that every trip adds a row to.
struct Scanned {
  Type row;
  std::string stack{};  ///< Empty if the loop itself stacks the rows.
  Ints inner_axes{};    ///< Those whose sizes only the body knows. The loop carries these sizes out.
};

/// Builds a loop in the current region, unless the body shows that another form is needed.
class Attempt {
 public:
  Attempt(Import& import, const Loop& loop, Channel& channel, bool& is_counted)
      : import_(import), graph_(import.graph), loop_(loop), channel_(channel), is_counted_(is_counted) {}

  std::optional<Data> build() {
    start();
    const size_t first_carried = node_.operands.size();
    append_to(node_.operands, channel_.send(loop_.initial));
    Trip trip;
    body_ = graph_.region(types_of(node_.operands), [&](const Values& arguments) {
      number_ = is_counted_ ? dim_value(graph_, Dim::symbol(node_.attributes.text)) : arguments[1];
      trip = loop_.body(number_, channel_.receive(std::span(arguments).subspan(first_carried)));
      return Values{};
    });
    if (trip.results.size() < loop_.initial.size()) fail("its body gives too few values");
    const Data rows(trip.results.begin() + std::ssize(loop_.initial), trip.results.end());
    trip.results.resize(loop_.initial.size());
    const bool ends_early = is_counted_ && trip.goes_on && known_dims(trip.goes_on) != Shape{1};
    is_counted_ &= !ends_early;
    if (channel_.admit(trip.results) || ends_early) return std::nullopt;

    graph_.within(body_, [&] {
      if (!is_counted_) body_.results = steering(trip.goes_on, number_ + 1);
      append_to(body_.results, channel_.send(trip.results));
    });
    const size_t first_scanned = node_.operands.size();
    const std::vector<Scanned> scanned = scan(tensors_of(rows));
    const size_t first_stacked = node_.operands.size();
    node_.regions = {body_};
    const Values results = graph_.append(node_)->results();
    Data data = channel_.receive(std::span(results).subspan(first_carried));
    collect(scanned, results, first_scanned, first_stacked, data);
    return data;
  }

 private:
  static void append_to(Values& values, const Values& more) { values.insert(values.end(), more.begin(), more.end()); }

  /// What a `while` carries first: whether to go on, and the trip's number.
  [[nodiscard]] Values steering(Value goes_on, Value number) const {
    const Value has_trips = loop_.most_trips ? less(number, loop_.most_trips) : truth(graph_);
    return {goes_on ? logical_and(has_trips, goes_on) : has_trips, number};
  }

  void start() {
    if (!is_counted_) {
      node_.operands = steering(loop_.starts, dim_value(graph_, 0));
      return;
    }
    const Value trips = select(loop_.starts, maximum(loop_.most_trips, 0), 0);
    const std::optional<Shape> known = known_dims(trips);
    node_.op = Op::repeat;
    node_.attributes = {.shape = {known && import_.can_be_size(known->front()) ? known->front() : bind_size(trips)},
                        .text = graph_.fresh_symbol("trip")};
    import_.counters.insert(node_.attributes.text);
  }

  /// Carries a size out of the body. All trips must agree on it.
  void carry_out(const Dim& size) {
    node_.operands.push_back(dim_value(graph_, 0));
    const Value before = body_.arguments.emplace_back(graph_.argument({Element::int64, {}}));
    graph_.within(body_, [&] {
      const Value now = body_.results.emplace_back(dim_value(graph_, size));
      check(logical_or(equal(number_, 0), equal(before, now)), "a scan output's shape changes from trip to trip");
    });
  }

  std::vector<Scanned> scan(const Values& rows) {
    std::set<std::string> inner_sizes;
    for_each_node(body_, [&](const Node& node) {
      if (node.op == Op::bind) inner_sizes.insert(node.attributes.text);
    });
    std::vector<Scanned> scanned;
    Values stacked;
    for (const Value row : rows) {
      Scanned& each = scanned.emplace_back(Scanned{row.type()});
      for (int64_t axis = 0; axis < row.rank(); ++axis) {
        const auto is_inner = [&](const std::string& name) { return inner_sizes.contains(name); };
        if (std::ranges::none_of(symbols_of({row.size(axis)}), is_inner)) continue;
        each.inner_axes.push_back(axis);
        carry_out(row.size(axis));
      }
      if (is_counted_ && each.inner_axes.empty()) {
        stacked.push_back(row);
      } else {
        graph_.within(body_, [&] { push(each.stack = graph_.fresh_symbol("stack"), row); });
      }
    }
    append_to(body_.results, stacked);
    return scanned;
  }

  void collect(const std::vector<Scanned>& scanned, const Values& results, size_t next_size, size_t next_stacked,
               Data& data) {
    if (scanned.empty()) return;
    const Dim trips = is_counted_ ? node_.attributes.shape[0] : bind_size(results[1]);
    for (const Scanned& each : scanned) {
      Type type = each.row;
      for (const int64_t axis : each.inner_axes) type.shape[axis] = bind_size(results[next_size++]);
      type.shape.insert(type.shape.begin(), trips);
      data.emplace_back(each.stack.empty() ? results[next_stacked++] : pop(graph_, each.stack, type));
    }
  }

  Import& import_;
  Graph& graph_;
  const Loop& loop_;
  Channel& channel_;
  bool& is_counted_;
  Node node_{Op::while_loop};
  Region body_;
  Value number_;
};

/// Starts from a counted loop whose carried values keep their shapes, and gives up on each as the body requires.
Data build_loop(Call& call, const Loop& loop) {
  Channel channel(call.graph, loop.initial);
  // Exporters write a loop without a count as one with the largest.
  const Tensor* const fixed_count = loop.most_trips ? constant_of(loop.most_trips) : nullptr;
  bool is_counted = loop.most_trips && (fixed_count == nullptr || fixed_count->at(0).as_integer() <= size_limit);
  for (;;) {
    Region built;
    std::optional<Data> results;
    call.graph.within(built, [&] { results = Attempt(call.scope.import, loop, channel, is_counted).build(); });
    if (!results) continue;
    splice(call.graph, built);
    return *results;
  }
}

Data import_loop(Call& call) {
  if (!call.optional(0) && !call.optional(1)) fail("the loop never ends");
  // The body takes the trip's number, the condition and the carried values, and gives all but the first back.
  const auto body = [&](Value number, Data arguments) {
    arguments.insert(arguments.begin(), {number, truth(call.graph)});
    const Data results = call.subgraph("body", arguments);
    if (results.empty()) fail("its body gives no condition");
    return Trip{call.optional(1) ? reshape(results[0].tensor(), {}) : Value{}, {results.begin() + 1, results.end()}};
  };
  return build_loop(call, {call.optional(0) ? cast(reshape(call[0], {}), Element::int64) : Value{},
                           call.optional(1) ? reshape(call[1], {}) : truth(call.graph),
                           {call.data.begin() + std::min<int64_t>(2, std::ssize(call.data)), call.data.end()},
                           body});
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

Data import_scan(Call& call) {
  if (call.opset < 9) fail<Unsupported>("Sylvite lacks the Scan of opset 8");
  const int64_t count = call.integer("num_scan_inputs");
  if (count < 1 || count > std::ssize(call.variadic())) fail("it cannot have {} scan inputs", count);
  const Data initial(call.data.begin(), call.data.end() - count);
  Values sequences;
  for (size_t i = initial.size(); i < call.data.size(); ++i) {
    const Run run = read_run(call, "input", sequences.size());
    sequences.push_back(move_axis(flip(call[i], run.flipped), run.axis, 0));
    check(call.graph, is_equal(sequences[0].size(0), sequences.back().size(0)), "the scan inputs differ in length");
  }
  const auto body = [&](Value number, Data arguments) {
    const Dim trip = known_dims(number).value().front();
    for (const Value sequence : sequences) arguments.emplace_back(element_at(sequence, 0, trip));
    return Trip{{}, call.subgraph("body", arguments)};
  };
  Data results = build_loop(call, {dim_value(call.graph, sequences[0].size(0)), truth(call.graph), initial, body});
  call.ignore({"scan_output_axes", "scan_output_directions"});
  for (size_t i = initial.size(); i < results.size(); ++i) {
    const Run run = read_run(call, "output", i - initial.size());
    results[i] = flip(move_axis(results[i].tensor(), 0, run.axis), run.flipped);
  }
  return results;
}

Data import_if(Call& call) {
  call.ignore({"then_branch", "else_branch"});
  return call.scope.import_branches(call.node);
}

}  // namespace

Operators control_operators() {
  return {
      {"If", {import_if, "The model's outputs must have one rank, whichever branch runs."}},
      {"Loop", {import_loop, "A carried value keeps its rank."}},
      {"Scan", {import_scan, "From opset 9."}},
  };
}

}  // namespace sylvite::onnx
