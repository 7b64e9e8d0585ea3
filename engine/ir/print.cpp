// Prints the text form.
#include "engine/ir/format.h"
#include "engine/ir/text.h"

namespace sylvite {
namespace {

class Printer {
 public:
  explicit Printer(int64_t most_elements) : most_elements_(most_elements) {}

  std::string graph(const Graph& graph) {
    text_ = formatted("sylvite {}\n", text_format_version);
    for (const Parameter& parameter : graph.parameters) {
      text_ += formatted("parameter {} = {}\n", quote(parameter.name), tensor(parameter.initial));
    }
    text_ += "graph";
    region(graph.body, "", graph.input_names, graph.output_names);
    return text_ + "\n";
  }

 private:
  using Names = std::vector<std::string>;

  std::string name(Value value) { return formatted("%{}", numbers_.emplace(value, numbers_.size()).first->second); }

  std::string list(const Values& values, const Names& labels, bool with_types) {
    Names items;
    for (const Value value : values) {
      std::string item = name(value);
      if (!labels.empty()) item += " " + quote(labels[items.size()]);
      items.push_back(with_types ? formatted("{}: {}", item, value.type()) : item);
    }
    return joined(items);
  }

  [[nodiscard]] std::string tensor(const Tensor& tensor) const {
    std::string text = formatted("{} {{", tensor.type());
    if (tensor.size() > most_elements_) return text + "...}";
    for (int64_t i = 0; i < tensor.size(); ++i) text += (i == 0 ? "" : ", ") + format_as(tensor.at(i));
    return text + "}";
  }

  void region(const Region& region, const std::string& indent, const Names& inputs = {}, const Names& outputs = {}) {
    if (!region.arguments.empty()) text_ += formatted(" ({})", list(region.arguments, inputs, true));
    text_ += " {\n";
    for (Node* inner : region.nodes) node(*inner, indent + "  ");
    text_ += formatted("{0}  yield({1})\n{0}}}", indent, list(region.results, outputs, false));
  }

  void node(Node& node, const std::string& indent) {
    const Attributes& attributes = node.attributes;
    Names items;
    for (const Value operand : node.operands) items.push_back(name(operand));
    if (node.op != Op::map && attributes.function != Function::none) items.emplace_back(format_as(attributes.function));
    if (attributes.element) items.emplace_back(format_as(*attributes.element));
    if (!attributes.text.empty()) items.push_back(quote(attributes.text));
    if (attributes.tensor.is_defined()) items.push_back(tensor(attributes.tensor));
    const auto add_lists = [&](const auto& table) {
      for (const auto& [label, member] : table) {
        if (!(attributes.*member).empty()) items.push_back(formatted("{}={}", label, bracketed(attributes.*member)));
      }
    };
    add_lists(integer_attributes);
    add_lists(dim_attributes);

    text_ += indent;
    if (!node.types.empty()) text_ += list(node.results(), {}, false) + " = ";
    text_ += formatted("{}({})", name_of(node), joined(items));
    if (!node.types.empty() && node.op != Op::constant) text_ += ": " + joined(node.types);
    for (const Region& inner : node.regions) {
      if (&inner != node.regions.data()) text_ += " else";
      region(inner, indent);
    }
    text_ += "\n";
  }

  int64_t most_elements_;
  std::string text_;
  ValueMap<size_t> numbers_;
};

}  // namespace

std::string print(const Graph& graph, int64_t most_elements) { return Printer(most_elements).graph(graph); }

std::string print_expression(Value value, int depth) {
  const Node& node = *value.node;
  if (depth <= 0 || node.operands.empty()) return format_as(value.type());
  const std::string operands =
      joined(node.operands, [&](Value operand) { return print_expression(operand, depth - 1); });
  return formatted("{}({})", node.op == Op::call ? node.attributes.text : name_of(node), operands);
}

}  // namespace sylvite
