// A loop that adds to a tensor takes it off a stack, joins the new rows to it and puts it back. Pushing only the new
// rows does the same, in linear time.
#include <utility>

#include "engine/passes/passes.h"

namespace sylvite {
namespace {

bool uses_stack(const Node& node) { return node.op == Op::push || node.op == Op::pop; }

void append_in_place(Region& region, const ValueMap<int>& uses) {
  std::map<std::string, Node*> last_user;
  std::set<const Node*> dropped;
  for (Node* node : region.nodes) {
    for (Region& inner : node->regions) {
      append_in_place(inner, uses);
      for_each_node(inner, [&](const Node& each) { last_user.erase(each.attributes.text); });
    }
    if (!uses_stack(*node)) continue;
    const Node* const before = std::exchange(last_user[node->attributes.text], node);
    if (node->op != Op::push || !node->operands[0].is(Op::concat)) continue;
    Node& whole = *node->operands[0].node;
    const Value old = whole.operands[0];
    if (old.node != before || whole.attributes.axes != Ints{0} || uses.at(old) > 1 || uses.at(whole.result()) > 1)
      continue;
    dropped.insert(before);
    whole.operands.erase(whole.operands.begin());
    whole.types[0].shape[0] = whole.types[0].shape[0] - old.size(0);
  }
  std::erase_if(region.nodes, [&](const Node* node) { return dropped.contains(node); });
}

}  // namespace

void append_in_place(Graph& graph) { append_in_place(graph.body, count_uses(graph.body)); }

}  // namespace sylvite
