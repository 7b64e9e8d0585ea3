#include "engine/plan/host_scalar.h"

#include <algorithm>

#include "engine/ir/compute.h"
#include "engine/ir/format.h"
#include "engine/plan/host_sizes.h"

namespace sylvite {
namespace {

std::string c_type(Element element) {
  if (is_float(element)) return element == Element::float32 ? "float" : "double";
  return formatted("{}{}", element, element == Element::boolean ? "" : "_t");
}

/// A C expression with the operations of scalar.h, so that compute.h can build it.
struct Number {
  Number(Element type, const std::string& expression)
      : kind(type), text(formatted("({})({})", c_type(type), expression)) {}
  explicit Number(const Scalar& scalar);
  [[nodiscard]] Element element() const { return kind; }

  Element kind;
  std::string text;
};

Number infix(const Number& a, std::string_view symbol, const Number& b, std::optional<Element> result = {}) {
  return {result.value_or(a.kind), formatted("{} {} {}", a.text, symbol, b.text)};
}

Number builtin(std::string_view name, const Number& a) {
  return {a.kind, formatted("__builtin_{}{}({})", name, a.kind == Element::float32 ? "f" : "", a.text)};
}

Number operator+(const Number& a, const Number& b) { return infix(a, "+", b); }
Number operator-(const Number& a, const Number& b) { return infix(a, "-", b); }
Number operator*(const Number& a, const Number& b) { return infix(a, "*", b); }
Number operator/(const Number& a, const Number& b) { return infix(a, "/", b); }
Number operator&(const Number& a, const Number& b) { return infix(a, "&", b); }
Number operator|(const Number& a, const Number& b) { return infix(a, "|", b); }
Number operator^(const Number& a, const Number& b) { return infix(a, "^", b); }
Number operator<<(const Number& a, int count) { return {a.kind, formatted("(uint64_t){} << {}", a.text, count)}; }
Number operator>>(const Number& a, int count) { return {a.kind, formatted("{} >> {}", a.text, count)}; }
Number operator!(const Number& a) { return {a.kind, "!" + a.text}; }
Number less(const Number& a, const Number& b) { return infix(a, "<", b, Element::boolean); }
Number less_equal(const Number& a, const Number& b) { return infix(a, "<=", b, Element::boolean); }
Number equal(const Number& a, const Number& b) { return infix(a, "==", b, Element::boolean); }
Number select(const Number& c, const Number& a, const Number& b) {
  return {a.kind, formatted("sylvite_choice({}) ? {} : {}", c.text, a.text, b.text)};
}
Number multiply_add(const Number& a, const Number& b, const Number& c) { return a * b + c; }
Number floor(const Number& a) { return builtin("floor", a); }
Number round(const Number& a) { return builtin("nearbyint", a); }
Number sqrt(const Number& a) { return builtin("sqrt", a); }
Number convert(const Number& a, Element element) { return {element, a.text}; }

Number reinterpret(const Number& a, Element element) {
  return {element, formatted("(union {{ {} from; {} to; }}){{{}}}.to", c_type(a.kind), c_type(element), a.text)};
}

Number::Number(const Scalar& scalar) : Number(scalar.element(), formatted("{}u", scalar.bits())) {
  if (!is_float(kind)) return;
  const Number bits(kind == Element::float32 ? Element::uint32 : Element::uint64, formatted("{}u", scalar.bits()));
  text = std::isfinite(scalar.as_real()) ? Number(kind, formatted("{:a}", scalar.as_real())).text
                                         : reinterpret(bits, kind).text;
}

/// A bool is a byte in memory, and any byte but 0 is true.
std::string stored_type(Element element) { return c_type(element == Element::boolean ? Element::uint8 : element); }

}  // namespace

bool suits_host(const Kernel& kernel) {
  const auto is_simple = [](const Term& term) {
    return term.loops.empty() && !is_half(term.element) && traits(term.function).cost <= traits(Function::sqrt).cost;
  };
  return kernel.family == Family::map && kernel.loops.empty() && std::ranges::all_of(kernel.terms, is_simple);
}

std::string scalar_function(const Kernel& kernel, const std::string& name) {
  std::vector<std::string> parameters{"void* buffer0"};
  std::map<std::string, std::string> sizes;
  for (size_t i = 1; i < kernel.buffer_count; ++i) parameters.push_back(formatted("const void* buffer{}", i));
  for (size_t i = 0; i < kernel.size_count; ++i)
    parameters.push_back("int64_t " + (sizes[size_name(i)] = size_name(i)));
  std::string text =
      formatted("__attribute__((always_inline)) static inline void {}({}) {{\n", name, joined(parameters));
  for (const Term& term : kernel.terms) {
    std::vector<Number> operands;
    for (const size_t operand : term.operands) {
      operands.emplace_back(kernel.terms[operand].element, "").text = formatted("t{}", operand);
    }
    const auto value = [&] {
      if (term.kind == Term::Kind::number) return Number(term.number);
      if (term.kind == Term::Kind::map) return compute<Number>(term.function, term.element, operands);
      if (term.kind == Term::Kind::size) return Number(term.element, c_expression(term.dim, sizes));
      return Number(term.element, formatted("((const {}*)buffer{})[{}]", stored_type(term.element), term.buffer,
                                            operands.empty() ? "0" : operands[0].text));
    };
    text += term.kind == Term::Kind::store
                ? formatted("  *({}*)buffer0 = {};\n", stored_type(term.element), operands[0].text)
                : formatted("  const {} t{} = {};\n", c_type(term.element), &term - kernel.terms.data(), value().text);
  }
  return text + "}\n";
}

}  // namespace sylvite
