#include "engine/rewrite/example.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/ops/fold.h"

namespace sylvite {
namespace {

Pattern outline(Value value, ValueMap<Pattern>& known) {
  if (const auto found = known.find(value); found != known.end()) return found->second;
  const Node& node = *value.node;
  if (value.index > 0 || (!node.regions.empty() && node.op != Op::call))
    fail("a pattern cannot hold a {} like this", node.op);
  // The comparison settles what a constant or a size must be, and equal ones need not be the same node.
  if (node.operands.empty()) return {};
  std::vector<Pattern> operands;
  for (const Value operand : node.operands) operands.push_back(outline(operand, known));
  return known[value] = node.op == Op::call  ? Pattern::call(node.attributes.text, operands)
                        : node.op == Op::map ? Pattern::map(node.attributes.function, operands)
                                             : Pattern::node(node.op, operands);
}

class Comparison {
 public:
  bool same(Value a, Value b) {
    if (a == b || std::ranges::count(equal_[a], b) > 0) return true;
    if (a.index != b.index || !same_nodes(a, b)) return false;
    equal_[a].push_back(b);
    return true;
  }

 private:
  bool same(const Values& a, const Values& b) {
    return std::ranges::equal(a, b, [&](Value x, Value y) { return same(x, y); });
  }

  bool same_nodes(Value a, Value b) {
    // Exporters write a number with any rank.
    const auto number = [](Value value) { return product(value.shape()) == 1 ? uniform_value(value) : std::nullopt; };
    if (const auto x = number(a), y = number(b); x && y) return x->element() == y->element() && x->bits() == y->bits();
    const Node& left = *a.node;
    const Node& right = *b.node;
    if (left.op != right.op || left.op == Op::argument || left.op == Op::read) return false;
    if (left.op == Op::call) {
      // Its region says all that its attributes do, and more.
      return left.attributes.text == right.attributes.text &&
             same(left.regions[0].results[a.index], right.regions[0].results[a.index]);
    }
    if (!left.regions.empty() || left.attributes != right.attributes) return false;
    return same(left.operands, right.operands) || (traits(left.attributes.function).commutes && left.op == Op::map &&
                                                   same(left.operands, {right.operands[1], right.operands[0]}));
  }

  ValueMap<Values> equal_;
};

}  // namespace

Rule rule_by_example(std::string name, const Values& arguments, Value example, BuildFrom pattern, BuildFrom target) {
  if (example.node->operands.empty()) fail("its pattern must compute something from its arguments");
  ValueMap<Pattern> known;
  std::vector<Pattern> holes;
  for (const Value argument : arguments) holes.push_back(known[argument]);
  const auto matched = [holes](const Match& match) {
    Values values;
    for (const Pattern& hole : holes) values.push_back(match[hole]);
    return values;
  };
  const auto is_same = [matched, pattern = std::move(pattern)](const Match& match) {
    Value rebuilt;
    match.root.graph().region({}, [&](const Values&) { return Values{rebuilt = pattern(matched(match))}; });
    return rebuilt && Comparison().same(rebuilt, match.root);
  };
  return {std::move(name), outline(example, known),
          [matched, target = std::move(target)](const Match& match) { return target(matched(match)); }, is_same};
}

}  // namespace sylvite
