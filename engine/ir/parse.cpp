// Parses the text form.
#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "engine/ir/format.h"
#include "engine/ir/lexer.h"
#include "engine/ir/text.h"
#include "engine/ir/verify.h"

namespace sylvite {
namespace {

template <typename Integer>
std::optional<Integer> whole_number(std::string_view text) {
  Integer value{};
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  return status == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text) {}

  void graph(Graph& graph) {
    graph_ = &graph;
    if (!tokens_.accept("sylvite")) tokens_.unexpected(formatted("\"sylvite {}\"", text_format_version));
    if (const int64_t version = integer(); version != text_format_version) {
      fail("this text has format {}, and this Sylvite reads format {}; upgrade Sylvite", version, text_format_version);
    }
    while (tokens_.accept("parameter")) {
      const std::string name = tokens_.string();
      tokens_.expect("=");
      graph.parameter(name, tensor(element()));
    }
    tokens_.expect("graph");
    for (const Declaration& input : declarations()) define(input.name, graph.input(input.label, input.type));
    statements();
    list("(", ")", [&] {
      const std::string name(tokens_.peek());
      const Value result = value();
      graph.output(label(name), result);
    });
    tokens_.expect("}");
    finish();
  }

  Dim dim(int depth = 0) {
    if (depth > nesting_limit) fail("a formula nests more than {} deep", nesting_limit);
    Dim sum = term(depth);
    while (tokens_.peek() == "+" || tokens_.peek() == "-") {
      tokens_.accept("+");
      sum = sum + term(depth);
    }
    return sum;
  }

  void finish() const {
    if (!tokens_.peek().empty()) tokens_.unexpected("the end");
  }

  [[nodiscard]] int line() const { return tokens_.line(); }

 private:
  struct Declaration {
    std::string name, label;
    Type type;
  };

  template <typename Item>
  void list(std::string_view open, std::string_view close, Item item) {
    tokens_.expect(open);
    while (!tokens_.accept(close)) {
      item();
      if (tokens_.peek() != close) tokens_.expect(",");
    }
  }

  Scalar scalar(Element element) {
    const std::string sign = tokens_.accept("-") ? "-" : "";
    return parse_scalar(element, sign + std::string(tokens_.take()));
  }

  int64_t integer() { return scalar(Element::int64).as_integer(); }

  Dim term(int depth) {
    Dim result = factor(tokens_.accept("-"), depth);
    while (tokens_.accept("*")) result = result * factor(false, depth);
    return result;
  }

  Dim factor(bool negative, int depth) {
    const Dim sign = negative ? -1 : 1;
    if (tokens_.at_string()) return sign * Dim::symbol(tokens_.string());
    if (tokens_.accept("(")) {
      const Dim inner = dim(depth + 1);
      tokens_.expect(")");
      return sign * inner;
    }
    const std::string word(tokens_.take());
    if (!is_identifier(word)) return parse_scalar(Element::int64, (negative ? "-" : "") + word).as_integer();
    for (const auto kind : {Dim::Kind::floor_divide, Dim::Kind::minimum, Dim::Kind::maximum, Dim::Kind::broadcast}) {
      if (word != name_of(kind) || !tokens_.accept("(")) continue;
      const Dim left = dim(depth + 1);
      tokens_.expect(",");
      const Dim right = dim(depth + 1);
      tokens_.expect(")");
      return sign * combine(kind, left, right);
    }
    return sign * Dim::symbol(word);
  }

  Shape shape() {
    Shape result;
    list("[", "]", [&] { result.push_back(dim()); });
    return result;
  }

  Element element() {
    const std::optional<Element> named = element_named(tokens_.peek());
    if (!named) tokens_.unexpected("an element type");
    tokens_.take();
    return *named;
  }

  Type type() { return {element(), shape()}; }

  Tensor tensor(Element element) {
    const Ints sizes = fixed_sizes(shape());
    std::vector<std::byte> bytes;
    list("{", "}", [&] {
      if (tokens_.peek() == "...") fail("this constant's elements were left out; print it with `sylvite show --full`");
      bytes.resize(bytes.size() + byte_size(element));
      scalar(element).store(&bytes[bytes.size() - byte_size(element)]);
    });
    return Tensor::copy_of(element, sizes, bytes);
  }

  std::string value_name() {
    if (!tokens_.peek().starts_with('%')) tokens_.unexpected("a value such as %x");
    return std::string(tokens_.take());
  }

  /// The name of an input or an output, which by default is its value's.
  std::string label(const std::string& name) { return tokens_.at_string() ? tokens_.string() : name.substr(1); }

  Value value() {
    const std::string name = value_name();
    const auto found = values_.find(name);
    if (found == values_.end()) fail("{} is not defined here", name);
    return found->second;
  }

  void define(const std::string& name, Value value) {
    if (!values_.emplace(name, value).second) fail("{} is defined twice", name);
    scope_.push_back(name);
  }

  std::vector<Declaration> declarations() {
    std::vector<Declaration> result;
    if (tokens_.peek() != "(") return result;
    list("(", ")", [&] {
      const std::string name = value_name();
      const std::string text = label(name);
      tokens_.expect(":");
      result.push_back({name, text, type()});
    });
    return result;
  }

  void statements() {
    tokens_.expect("{");
    while (!tokens_.accept("yield")) statement();
  }

  Region region() {
    const size_t outer = scope_.size();
    const std::vector<Declaration> arguments = declarations();
    std::vector<Type> types(arguments.size());
    std::ranges::transform(arguments, types.begin(), &Declaration::type);
    Region result = graph_->region(types, [&](const Values& values) {
      for (size_t i = 0; i < values.size(); ++i) define(arguments[i].name, values[i]);
      statements();
      Values results;
      list("(", ")", [&] { results.push_back(value()); });
      return results;
    });
    tokens_.expect("}");
    for (; scope_.size() > outer; scope_.pop_back()) values_.erase(scope_.back());
    return result;
  }

  void operand_or_attribute(Node& node) {
    Attributes& attributes = node.attributes;
    const std::string_view word = tokens_.peek();
    const auto named = [&](const auto& entry) { return entry.first == word; };
    const auto assigned_list = [&] {
      tokens_.take();
      tokens_.expect("=");
      return shape();
    };
    if (word.starts_with('%')) {
      node.operands.push_back(value());
    } else if (tokens_.at_string()) {
      attributes.text = tokens_.string();
    } else if (element_named(word)) {
      const Element given = element();
      if (tokens_.peek() == "[") attributes.tensor = tensor(given);
      if (!attributes.tensor.is_defined()) attributes.element = given;
    } else if (const std::optional<Function> function = function_named(word)) {
      tokens_.take();
      attributes.function = *function;
    } else if (const auto ints = std::ranges::find_if(integer_attributes, named); ints != integer_attributes.end()) {
      attributes.*ints->second = fixed_sizes(assigned_list());
    } else if (const auto dims = std::ranges::find_if(dim_attributes, named); dims != dim_attributes.end()) {
      attributes.*dims->second = assigned_list();
    } else {
      tokens_.unexpected("an operand or an attribute");
    }
  }

  void statement() {
    std::vector<std::string> names;
    while (tokens_.peek().starts_with('%')) {
      names.push_back(value_name());
      if (!tokens_.accept(",")) tokens_.expect("=");
    }
    const std::optional<Function> function = function_named(tokens_.peek());
    const std::optional<Op> op = function ? Op::map : op_named(tokens_.peek());
    if (!op) tokens_.unexpected("a kind of node, a function or \"yield\"");
    tokens_.take();
    Node node{.op = *op, .attributes = {.function = function.value_or(Function::none)}};
    node.origin = formatted("line {}", line());
    list("(", ")", [&] { operand_or_attribute(node); });
    std::vector<Type> stated;
    while (tokens_.accept(stated.empty() ? ":" : ",")) stated.push_back(type());
    for (int i = 0; i < traits(*op).regions; ++i) {
      if (i > 0) tokens_.expect("else");
      node.regions.push_back(region());
    }
    Node* added = graph_->append(std::move(node));
    if (!stated.empty() && stated != added->types) fail("the type is {}, not {}", joined(added->types), joined(stated));
    if (names.size() != added->types.size()) {
      fail("{} has {}, not {}", *op, counted(added->types.size(), "result"), names.size());
    }
    for (size_t i = 0; i < names.size(); ++i) define(names[i], added->result(i));
  }

  Lexer tokens_;
  Graph* graph_ = nullptr;
  std::map<std::string, Value> values_;
  std::vector<std::string> scope_;
};

}  // namespace

Scalar parse_scalar(Element element, std::string_view text) {
  if (is_float(element)) {
    // libc++ has no from_chars for floats before version 20.
    const std::string terminated(text);
    char* end = nullptr;
    const double value =
        element == Element::float32 ? std::strtof(terminated.c_str(), &end) : std::strtod(terminated.c_str(), &end);
    if (!text.empty() && end == terminated.c_str() + terminated.size()) return Scalar::real(element, value);
  } else if (element == Element::boolean && (text == "true" || text == "false")) {
    return Scalar::integer(element, text == "true" ? 1 : 0);
  } else if (element == Element::uint64) {
    if (const auto value = whole_number<uint64_t>(text)) return Scalar::integer(element, static_cast<int64_t>(*value));
  } else if (const auto value = whole_number<int64_t>(text)) {
    if (const Scalar scalar = Scalar::integer(element, *value); scalar.as_integer() == *value) return scalar;
  }
  fail("{} is not a value of type {}", quote(text), element);
}

std::unique_ptr<Graph> parse(std::string_view text) {
  auto graph = std::make_unique<Graph>();
  Parser parser(text);
  try {
    parser.graph(*graph);
  } catch (const Error& error) {
    fail("line {}: {}", parser.line(), error.what());
  }
  verify(*graph);
  return graph;
}

Dim parse_dim(std::string_view text) {
  Parser parser(text);
  Dim dim = parser.dim();
  parser.finish();
  return dim;
}

}  // namespace sylvite
