// An abstract interpretation: it follows the samples from the inputs, and gives up at the first node that may mix them.
#include "engine/passes/samples.h"

#include <algorithm>

#include "engine/ir/infer.h"

namespace sylvite {
namespace {

/// How a value of a joined call relates to that value in each of the calls alone.
struct Spread {
  enum class Kind : uint8_t {
    shared,  ///< They are equal.
    split,   ///< Its `axis` is [outer, samples, `inner`] flattened, and each call has its own samples.
    all,     ///< Truth values that hold in each call if they hold here. Only a check has a use for them.
  };
  Kind kind = Kind::shared;
  int64_t axis = SampleAxes::none;
  Dim inner = 1;

  [[nodiscard]] bool is_shared() const { return kind == Kind::shared; }
  [[nodiscard]] bool is_split() const { return kind == Kind::split; }
  [[nodiscard]] Spread at(int64_t other) const { return is_split() ? Spread{kind, other, inner} : *this; }
  friend bool operator==(const Spread&, const Spread&) = default;
};
using Spreads = std::vector<Spread>;

struct Unproved : std::exception {};

void need(bool condition) {
  if (!condition) throw Unproved();
}

int64_t position(const auto& range, const auto& item) { return std::ranges::find(range, item) - range.begin(); }

class Proof {
 public:
  /// `aliases` gives `batch` to the other symbols that count the samples.
  Proof(const Graph& graph, std::string batch, Bindings aliases)
      : graph_(graph), batch_(std::move(batch)), aliases_(std::move(aliases)) {}

  SampleAxes axes() {
    SampleAxes axes;
    Spreads arguments;
    for (const Value input : graph_.body.arguments) {
      arguments.push_back(filling(input.shape()));
      axes.inputs.push_back(arguments.back().axis);
      input_symbols_.merge(symbols_of(input.shape()));
    }
    const Spreads results = follow(graph_.body, arguments);
    for (size_t i = 0; i < results.size(); ++i) {
      need(results[i] == filling(graph_.body.results[i].shape()));
      axes.outputs.push_back(results[i].axis);
    }
    need(std::ranges::any_of(results, &Spread::is_split));
    return axes;
  }

 private:
  [[nodiscard]] Dim named(const Dim& size) const { return aliases_.empty() ? size : substitute(size, aliases_); }

  /// Whether it differs between calls that have any samples at all.
  [[nodiscard]] bool varies(const Dim& size) const {
    const Dim dim = named(size);
    return depends_on(dim, batch_) && depends_on(substitute(dim, {{batch_, Dim::symbol(batch_) + 1}}), batch_);
  }

  void need_steady(const Shape& sizes) const {
    need(std::ranges::none_of(sizes, [&](const Dim& size) { return varies(size); }));
  }

  /// The spread of a shape in which the samples are outermost on the one axis that grows with them, if there is one.
  [[nodiscard]] Spread filling(const Shape& shape) const {
    Spread spread;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (!varies(shape[axis])) continue;
      const Dim size = named(shape[axis]);
      const std::optional<Dim> each = stride_of(size, batch_);
      need(spread.is_shared() && each && *each * Dim::symbol(batch_) == size);
      spread = {Spread::Kind::split, axis, *each};
    }
    return spread;
  }

  /// How many elements lie between one sample and the next in row-major order, or 0 if there are no samples.
  [[nodiscard]] Dim stride(const Spread& spread, const Shape& shape) const {
    return spread.is_split() ? spread.inner * named(dense_strides(shape)[spread.axis]) : 0;
  }

  /// The inverse of `stride`.
  [[nodiscard]] Spread strided(const Dim& elements, const Shape& shape) const {
    Spread outermost = filling(shape);
    if (stride(outermost, shape) == elements) return outermost;
    need(outermost.is_split());
    const Dim after = named(dense_strides(shape)[outermost.axis]);
    const Dim inner = elements == after ? 1 : floor_divide(elements, after);
    need(inner * after == elements && floor_divide(outermost.inner, inner) * inner == outermost.inner);
    return {Spread::Kind::split, outermost.axis, inner};
  }

  [[nodiscard]] Spreads spreads_of(const Values& values) const {
    Spreads spreads;
    for (const Value value : values) spreads.push_back(spreads_.at(value));
    return spreads;
  }

  /// What is not split has the same shape in every call.
  void define(const Values& values, const Spreads& spreads) {
    for (size_t i = 0; i < values.size(); ++i) {
      need(filling(values[i].shape()).axis == spreads[i].axis);
      spreads_[values[i]] = spreads[i];
    }
  }

  Spreads follow(const Region& region, const Spreads& arguments = {}) {
    define(region.arguments, arguments);
    for (Node* node : region.nodes) define(node->results(), follow(*node));
    return spreads_of(region.results);
  }

  /// Of operands that line up axis by axis.
  static Spread common(const Spreads& operands) {
    Spread result;
    for (const Spread& operand : operands) {
      need(result.is_shared() || operand.is_shared() || operand == result);
      if (result.is_shared()) result = operand;
    }
    return result;
  }

  static bool keeps_truth(const Node& node) {
    const Function function = node.attributes.function;
    return node.op == Op::check || node.op == Op::reshape ||
           (node.op == Op::map && function == Function::logical_and) ||
           (node.op == Op::reduce && function == Function::minimum);
  }

  static Spread contracted(const Node& node, Spreads operands) {
    const Contraction letters = contraction_of(node);
    for (size_t side = 0; side < 2; ++side) {
      if (!operands[side].is_split()) continue;
      const char letter = letters.operands[side][operands[side].axis];
      need(letters.summed.find(letter) == std::string::npos);
      operands[side].axis = position(letters.result, letter);
    }
    return common(operands);
  }

  static Spread gathered(const Node& node, const Spread& data, const Spread& indices) {
    const int64_t axis = node.attributes.axes[0];
    if (data.is_shared()) return indices.at(axis + indices.axis);
    need(indices.is_shared() && data.axis != axis);
    return data.axis < axis ? data : data.at(data.axis + node.operands[1].rank() - 1);
  }

  static Spread scattered(const Node& node, const Spreads& operands) {
    const Spread& data = operands[0];
    const int64_t depth = node.operands[1].size(-1).value();
    need(operands[1].is_shared() && (data.is_shared() || data.axis >= depth));
    need(operands[2] == data.at(data.axis - depth + node.operands[1].rank() - 1));
    return data;
  }

  /// A slice or a pad must leave the samples' axis as it is.
  [[nodiscard]] Spread windowed(const Node& node, const Spread& source) const {
    const Attributes& attributes = node.attributes;
    need_steady(attributes.starts);
    if (const int64_t axis = source.axis; source.is_split()) {
      need(attributes.starts[axis] == 0 && attributes.steps[axis] == 1);
      need(named(attributes.shape[axis]) == named(node.operands[0].size(axis)));
    }
    return source;
  }

  [[nodiscard]] Spread stretched(const Node& node, const Spread& source) const {
    const Spread result = source.is_split() ? source : filling(node.attributes.shape);
    if (!result.is_split()) return result;
    const Dim& before = node.operands[0].size(result.axis);
    need(named(before) == (source.is_split() ? named(node.attributes.shape[result.axis]) : 1));
    return result;
  }

  /// All that is on a stack has its samples the same distance apart, throughout the call.
  const Dim& stack_stride(const Node& node, const std::optional<Dim>& pushed) {
    if (pushed) stacks_.emplace(node.attributes.text, *pushed);
    const auto found = stacks_.find(node.attributes.text);
    need(found != stacks_.end() && (!pushed || *pushed == found->second));
    need(std::ranges::includes(input_symbols_, symbols_of({found->second})));
    return found->second;
  }

  Spreads looped(const Node& node, const Spreads& carried) {
    need_steady(node.attributes.shape);
    Spreads results = follow(node.regions[0], carried);
    for (size_t i = 0; i < results.size(); ++i) {
      need(i >= carried.size() || results[i] == carried[i]);
      if (i >= carried.size()) results[i] = results[i].at(results[i].axis + 1);
    }
    return results;
  }

  Spreads follow(const Node& node) {
    const Attributes& attributes = node.attributes;
    const Spreads operands = spreads_of(node.operands);
    const Spread first = operands.empty() ? Spread{} : operands[0];
    const bool names_samples = first.is_split() && std::ranges::count(attributes.axes, first.axis) > 0;
    need(keeps_truth(node) || std::ranges::count(operands, Spread::Kind::all, &Spread::kind) == 0);
    switch (node.op) {
      case Op::constant:
      case Op::iota:
      case Op::dims: need_steady(attributes.values); return {Spread{}};
      case Op::map: return {common(operands)};
      case Op::reduce:
        if (!names_samples) return {first};
        need(keeps_truth(node) && node.types[0].element == Element::boolean);
        return {{Spread::Kind::all}};
      case Op::contract: return {contracted(node, operands)};
      case Op::blend: need(!names_samples); return {first};
      case Op::reshape:
        return {first.is_split() ? strided(stride(first, node.operands[0].shape()), attributes.shape) : first};
      case Op::transpose: return {first.at(position(attributes.axes, first.axis))};
      case Op::broadcast: return {stretched(node, first)};
      case Op::slice:
      case Op::pad: return {windowed(node, first)};
      case Op::unfold:
        need(!names_samples);
        need(!first.is_split() || named(attributes.shape[first.axis]) == named(node.operands[0].size(first.axis)));
        return {first};
      case Op::concat: need(common(operands).axis != attributes.axes[0]); return {common(operands)};
      case Op::gather: return {gathered(node, first, operands[1])};
      case Op::scatter: return {scattered(node, operands)};
      case Op::sort: need(first.axis != node.operands[0].rank() - 1); return {first};
      case Op::check:
      case Op::bind: return {};
      case Op::push: stack_stride(node, stride(first, node.operands[0].shape())); return {};
      case Op::pop: return {strided(stack_stride(node, std::nullopt), attributes.shape)};
      case Op::if_else: {
        Spreads results = follow(node.regions[0]);
        need(results == follow(node.regions[1]));
        return results;
      }
      case Op::while_loop:
      case Op::repeat: return looped(node, operands);
      case Op::call: return follow(node.regions[0]);
      // A parameter has one value for the whole call, where each client must have its own.
      default: throw Unproved();
    }
  }

  const Graph& graph_;
  std::string batch_;
  Bindings aliases_;
  std::set<std::string> input_symbols_;
  ValueMap<Spread> spreads_;
  std::map<std::string, Dim> stacks_;
};

/// Exporters often give each input's batch a name of its own. Such names meet in a condition that their being equal
/// settles. This is only a guess: the proof holds for any aliases, as calls in which they differ are not joined.
std::vector<std::set<std::string>> compared_symbols(const Graph& graph) {
  std::vector<std::set<std::string>> pairs;
  for_each_node(graph.body, [&](const Node& node) {
    for (const Shape& conditions : {requirements(node), node.attributes.values}) {
      for (const Dim& condition : conditions) {
        const std::set<std::string> pair = symbols_of({condition});
        if (pair.size() != 2 || std::ranges::count(pairs, pair) > 0) continue;
        if (substitute(condition, {{*pair.begin(), Dim::symbol(*pair.rbegin())}}) == 1) pairs.push_back(pair);
      }
    }
  });
  return pairs;
}

Bindings aliases_of(const std::string& batch, const std::vector<std::set<std::string>>& pairs,
                    const std::vector<std::string>& candidates) {
  Bindings aliases{{batch, Dim::symbol(batch)}};
  const auto is_alias = [&](const std::string& symbol) { return aliases.contains(symbol); };
  for (size_t known = 0; known != aliases.size();) {
    known = aliases.size();
    for (const std::set<std::string>& pair : pairs) {
      if (std::ranges::none_of(pair, is_alias)) continue;
      for (const std::string& symbol : pair) {
        if (std::ranges::count(candidates, symbol) > 0) aliases.emplace(symbol, Dim::symbol(batch));
      }
    }
  }
  aliases.erase(batch);
  return aliases;
}

}  // namespace

SampleAxes sample_axes(const Graph& graph) {
  std::vector<std::string> candidates;
  for (const Value input : graph.body.arguments) {
    for (const Dim& size : input.shape()) {
      if (size.name() && std::ranges::count(candidates, *size.name()) == 0) candidates.push_back(*size.name());
    }
  }
  const auto pairs = candidates.size() > 1 ? compared_symbols(graph) : std::vector<std::set<std::string>>{};
  for (const std::string& batch : candidates) {
    try {
      return Proof(graph, batch, aliases_of(batch, pairs, candidates)).axes();
    } catch (const Unproved&) {
      continue;
    } catch (const Error&) {
      continue;  // The sizes' formulas have grown past their limits.
    }
  }
  return {};
}

}  // namespace sylvite
