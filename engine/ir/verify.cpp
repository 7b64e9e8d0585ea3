#include "engine/ir/verify.h"

#include <unordered_set>

#include "engine/ir/format.h"
#include "engine/ir/infer.h"

namespace sylvite {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph) {
    for (const Value input : graph.body.arguments) sizes_.merge(symbols_of(input.shape()));
    for (const std::string& name : sizes_) {
      if (name.empty() || static_cast<unsigned char>(name[0]) < ' ') fail("{} cannot name a size", quote(name));
    }
  }

  void verify_region(const Region& region) {
    for (const Value argument : region.arguments) define(argument.node);
    for (const Node* node : region.nodes) {
      verify_node(*node);
      define(node);
    }
    for (const Value result : region.results) need_visible(result, "a region's result");
    for (const Node* node : region.nodes) {
      if (node->op == Op::bind) sizes_.erase(node->attributes.text);
    }
    for (const Value argument : region.arguments) visible_.erase(argument.node);
    for (const Node* node : region.nodes) visible_.erase(node);
  }

 private:
  void define(const Node* node) {
    if (!visible_.insert(node).second) fail("a {} node is defined twice", node->op);
  }

  void need_visible(Value value, const std::string& role) const {
    if (!visible_.contains(value.node) || value.index >= value.node->types.size()) {
      fail("{} is used outside the region that defines it", role);
    }
  }

  void need_symbols(const Shape& dims, bool may_count) const {
    for (const std::string& name : symbols_of(dims)) {
      if (counters_.contains(name) && !may_count) fail("a size cannot depend on the loop counter {}", quote(name));
      if (!counters_.contains(name) && !sizes_.contains(name)) fail("nothing defines the size {} here", quote(name));
    }
  }

  void bind(const std::string& name) {
    if (!is_identifier(name) || counters_.contains(name) || past_counters_.contains(name) ||
        !sizes_.insert(name).second || !bound_.insert(name).second) {
      fail("{} cannot name a new size", quote(name));
    }
  }

  void need_one_type(const Node& node) {
    const Element element = node.op == Op::push ? node.operands[0].element() : node.types[0].element;
    if (const Element held = stacks_.emplace(node.attributes.text, element).first->second; held != element) {
      fail("the stack {} holds {}, not {}", quote(node.attributes.text), held, element);
    }
  }

  void verify_node(const Node& node) {
    const Attributes& attributes = node.attributes;
    for (const Value operand : node.operands) need_visible(operand, formatted("an operand of {}", node.op));
    need_symbols(attributes.shape, false);
    need_symbols(attributes.starts, node.op == Op::slice);
    need_symbols(attributes.values, true);
    if (node.op == Op::bind) bind(attributes.text);
    if (node.op == Op::push || node.op == Op::pop) need_one_type(node);
    const bool counts = node.op == Op::repeat;
    if (counts && (!is_identifier(attributes.text) || sizes_.contains(attributes.text) ||
                   bound_.contains(attributes.text) || !counters_.insert(attributes.text).second)) {
      fail("{} cannot name this loop's counter", quote(attributes.text));
    }
    for (const Region& region : node.regions) verify_region(region);
    if (counts) counters_.erase(attributes.text);
    if (counts) past_counters_.insert(attributes.text);
    for (const Type& type : node.types) need_symbols(type.shape, false);
    if (const std::vector<Type> types = infer_types(node); types != node.types) {
      fail("a {} node has the types ({}), but its rule gives ({})", node.op, joined(node.types), joined(types));
    }
  }

  std::unordered_set<const Node*> visible_;
  std::set<std::string> sizes_;
  std::set<std::string> counters_;
  std::set<std::string> past_counters_;
  std::set<std::string> bound_;
  std::map<std::string, Element> stacks_;
};

}  // namespace

void verify(const Graph& graph) {
  if (graph.input_names.size() != graph.body.arguments.size() ||
      graph.output_names.size() != graph.body.results.size()) {
    fail("every input and output of a graph needs a name");
  }
  Verifier(graph).verify_region(graph.body);
}

}  // namespace sylvite
