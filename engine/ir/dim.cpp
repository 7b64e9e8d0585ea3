// The polynomial ring behind Dim, and walks over it. What needs reasoning about ranges is in dim_order.cpp.
#include "engine/ir/dim.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/ir/dim_order.h"
#include "engine/ir/format.h"

namespace sylvite {
namespace {

// Exported models stay far below these. They stop a formula that doubles at every node.
constexpr size_t longest_atom_text = 8192;
constexpr size_t most_term_products = 4096;
constexpr size_t highest_degree = 64;
// Stands in for an unknown size: large enough to fill any tile.
constexpr double typical_symbol = 64;

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("a size overflows 64 bits");
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) fail("a size overflows 64 bits");
  return result;
}

/// Graded lexicographic order, which polynomial division needs to terminate.
std::strong_ordering compare(const Dim::Factors& a, const Dim::Factors& b) {
  if (a.size() != b.size()) return b.size() <=> a.size();
  for (size_t i = 0; i < a.size(); ++i) {
    if (const int order = a[i] == b[i] ? 0 : a[i]->text.compare(b[i]->text); order != 0) return order <=> 0;
  }
  return std::strong_ordering::equal;
}

Dim from_atom(Dim::Atom atom) {
  if (atom.text.size() > longest_atom_text) {
    fail<Unsupported>("a size's formula is too long; give the input sizes with --shape or --dim");
  }
  return Dim({{{std::make_shared<const Dim::Atom>(std::move(atom))}, 1}});
}

std::string symbol_text(const std::string& name) { return is_identifier(name) ? name : quote(name); }

struct Substitution {
  const Bindings& bindings;
  static Dim number(int64_t value) { return value; }
  [[nodiscard]] Dim symbol(const std::shared_ptr<const Dim::Atom>& atom) const {
    const auto found = bindings.find(atom->name);
    return found != bindings.end() ? found->second : Dim({{{atom}, 1}});
  }
  static Dim add(const Dim& a, const Dim& b) { return a + b; }
  static Dim multiply(const Dim& a, const Dim& b) { return a * b; }
  static Dim apply(Dim::Kind kind, const Dim& a, const Dim& b) { return combine(kind, a, b); }
};

struct Estimation {
  static double number(int64_t value) { return static_cast<double>(value); }
  static double symbol(const std::shared_ptr<const Dim::Atom>& /*atom*/) { return typical_symbol; }
  static double add(double a, double b) { return a + b; }
  static double multiply(double a, double b) { return a * b; }
  static double apply(Dim::Kind kind, double a, double b) {
    if (kind == Dim::Kind::floor_divide) return b == 0 ? 0 : std::floor(a / b);
    return kind == Dim::Kind::minimum ? std::min(a, b) : std::max(a, b);
  }
};

}  // namespace

Dim::Dim(std::vector<Term> terms, int64_t offset) : offset_(offset) {
  std::ranges::sort(terms, [](const Term& a, const Term& b) { return compare(a.factors, b.factors) < 0; });
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (term.factors.empty()) {
      offset_ = checked_add(offset_, term.coefficient);
    } else if (!merged.empty() && compare(merged.back().factors, term.factors) == 0) {
      merged.back().coefficient = checked_add(merged.back().coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (!merged.empty()) terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
}

Dim Dim::symbol(const std::string& name) {
  return from_atom({Kind::symbol, name, {}, symbol_text(name), 0, size_limit});
}

Dim Dim::variable(const std::string& name, const Dim& extent) {
  if (extent == 1) return 0;
  return from_atom({Kind::symbol, name, {extent}, symbol_text(name), 0, std::max(0.0, bounds(extent).high - 1)});
}

Dim Dim::atom(Kind kind, const Dim& left, const Dim& right) {
  const Interval range = bounds(kind, bounds(left), bounds(right));
  const std::string text = formatted("{}({}, {})", name_of(kind), left, right);
  return from_atom({kind, "", {left, right}, text, range.low, range.high});
}

const std::vector<Dim::Term>& Dim::terms() const {
  static const std::vector<Term> none;
  return terms_ ? *terms_ : none;
}

int64_t Dim::value() const {
  if (!is_constant()) {
    throw UnknownSize(formatted("the size {} must be known when compiling; give it with --shape or --dim", *this),
                      *this);
  }
  return offset_;
}

const Dim::Atom* Dim::as_atom() const {
  if (offset_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms()[0];
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0].get() : nullptr;
}

std::optional<std::string> Dim::name() const {
  const Atom* only = as_atom();
  return only != nullptr && only->kind == Kind::symbol ? std::optional(only->name) : std::nullopt;
}

bool operator==(const Dim& a, const Dim& b) {
  const auto same = [](const Dim::Term& x, const Dim::Term& y) {
    return x.coefficient == y.coefficient && compare(x.factors, y.factors) == 0;
  };
  return a.offset_ == b.offset_ && (a.terms_ == b.terms_ || std::ranges::equal(a.terms(), b.terms(), same));
}

Dim operator+(const Dim& a, const Dim& b) {
  std::vector<Dim::Term> terms = a.terms();
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return Dim(std::move(terms), checked_add(a.offset(), b.offset()));
}

Dim operator-(const Dim& a) { return a * -1; }
Dim operator-(const Dim& a, const Dim& b) { return a + -b; }

Dim operator*(const Dim& a, const Dim& b) {
  if (a.terms().size() * b.terms().size() > most_term_products) {
    fail<Unsupported>("a size's formula has too many terms; give the input sizes with --shape or --dim");
  }
  std::vector<Dim::Term> terms;
  for (const Dim::Term& x : a.terms()) {
    terms.push_back({x.factors, checked_multiply(x.coefficient, b.offset())});
    for (const Dim::Term& y : b.terms()) {
      if (x.factors.size() + y.factors.size() > highest_degree) fail("a size overflows 64 bits");
      Dim::Factors factors;
      std::ranges::merge(x.factors, y.factors, std::back_inserter(factors), in_text_order);
      terms.push_back({std::move(factors), checked_multiply(x.coefficient, y.coefficient)});
    }
  }
  for (const Dim::Term& y : b.terms()) terms.push_back({y.factors, checked_multiply(y.coefficient, a.offset())});
  return Dim(std::move(terms), checked_multiply(a.offset(), b.offset()));
}

Dim product(const Shape& shape) {
  Dim result = 1;
  for (const Dim& size : shape) result = result * size;
  return result;
}

Dim substitute(const Dim& dim, const Bindings& bindings) { return dim.interpret(Substitution{bindings}); }

Shape substitute(const Shape& shape, const Bindings& bindings) {
  Shape result;
  for (const Dim& dim : shape) result.push_back(substitute(dim, bindings));
  return result;
}

void bind_symbols(const Shape& pattern, const Shape& sizes, Bindings& bindings) {
  for (size_t axis = 0; axis < std::min(pattern.size(), sizes.size()); ++axis) {
    if (const auto name = pattern[axis].name()) bindings.emplace(*name, sizes[axis]);
  }
}

void for_each_atom(const Dim& dim, const std::function<void(const Dim::Atom&)>& visit) {
  for (const Dim::Term& term : dim.terms()) {
    for (const auto& atom : term.factors) {
      if (atom->kind != Dim::Kind::symbol) {
        for (const Dim& argument : atom->arguments) for_each_atom(argument, visit);
      }
      visit(*atom);
    }
  }
}

std::set<std::string> symbols_of(const Shape& dims) {
  std::set<std::string> names;
  for (const Dim& dim : dims) {
    for_each_atom(dim, [&](const Dim::Atom& atom) {
      if (atom.kind == Dim::Kind::symbol) names.insert(atom.name);
    });
  }
  return names;
}

bool depends_on(const Dim& dim, const std::string& symbol) {
  bool found = false;
  for_each_atom(dim, [&](const Dim::Atom& atom) { found |= atom.kind == Dim::Kind::symbol && atom.name == symbol; });
  return found;
}

std::optional<Dim> stride_of(const Dim& dim, const std::string& symbol) {
  std::vector<Dim::Term> terms;
  for (const Dim::Term& term : dim.terms()) {
    Dim::Term rest{{}, term.coefficient};
    for (const auto& atom : term.factors) {
      const auto inside = [&](const Dim& argument) { return depends_on(argument, symbol); };
      if (atom->kind != Dim::Kind::symbol && std::ranges::any_of(atom->arguments, inside)) return std::nullopt;
      if (atom->kind != Dim::Kind::symbol || atom->name != symbol) rest.factors.push_back(atom);
    }
    const size_t degree = term.factors.size() - rest.factors.size();
    if (degree > 1) return std::nullopt;
    if (degree == 1) terms.push_back(std::move(rest));
  }
  return Dim(std::move(terms));
}

double estimate(const Dim& dim) { return dim.interpret(Estimation{}); }

const char* name_of(Dim::Kind kind) {
  static constexpr std::array names{"symbol", "div", "min", "max", "broadcast"};
  return names.at(static_cast<size_t>(kind));
}

std::string format_as(const Dim& dim) {
  std::string text;
  const auto append = [&](int64_t coefficient, const std::string& factors) {
    const std::string digits = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    if (text.empty() && coefficient < 0) text += "-";
    if (factors.empty() || digits != "1") text += digits + (factors.empty() ? "" : "*");
    text += factors;
  };
  for (const Dim::Term& term : dim.terms()) {
    append(term.coefficient, joined(term.factors, [](const auto& atom) { return atom->text; }, "*"));
  }
  if (dim.offset() != 0 || text.empty()) append(dim.offset(), "");
  return text;
}

}  // namespace sylvite
