// Proofs about the order of dims, and the operations that simplify through them: division, minimum and maximum.
#include "engine/ir/dim_order.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ir/format.h"

namespace sylvite {
namespace {

using Kind = Dim::Kind;

// Each level may double the work; clamped slices need three or four.
constexpr int proof_depth = 6;
// Bounds saturate here, so that they never reach infinity and NaN.
constexpr double unbounded = 1e150;

struct IntervalAlgebra {
  static Interval number(int64_t value) { return {static_cast<double>(value), static_cast<double>(value)}; }
  static Interval add(Interval a, Interval b) { return {a.low + b.low, a.high + b.high}; }
  static Interval multiply(Interval a, Interval b) {
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return {std::clamp(low, -unbounded, unbounded), std::clamp(high, -unbounded, unbounded)};
  }
};

/// Splits `dim` into `slope * atom + rest`, if it is linear in the atom.
std::optional<std::pair<Dim, Dim>> isolate(const Dim& dim, const Dim::Atom& atom) {
  std::vector<Dim::Term> slope;
  std::vector<Dim::Term> rest;
  for (Dim::Term term : dim.terms()) {
    const size_t degree = std::erase_if(term.factors, [&](const auto& factor) { return factor->text == atom.text; });
    if (degree > 1) return std::nullopt;
    (degree == 1 ? slope : rest).push_back(std::move(term));
  }
  return std::pair(Dim(std::move(slope)), Dim(std::move(rest), dim.offset()));
}

bool proves_non_negative(const Dim& dim, int depth);

/// Tries to prove `slope * atom + rest >= 0` by replacing the atom with its bounds.
bool proves_by_cases(const Dim::Atom& atom, const Dim& slope, const Dim& rest, int depth) {
  const Interval range = bounds(slope);
  if (range.low < 0 && range.high > 0) return false;
  const bool rising = range.low >= 0;
  const auto holds_at = [&](const Dim& value) { return proves_non_negative(slope * value + rest, depth); };
  const Shape& arguments = atom.arguments;
  if (atom.kind == Kind::symbol) return holds_at(rising ? 0 : arguments[0] - 1);
  if (atom.kind == Kind::floor_divide) {
    // a - b < b * div(a, b) <= a, and an integer above -1 is not negative.
    const Dim& divisor = arguments[1];
    if (bounds(divisor).low < 1) return false;
    const Dim multiple = rising ? arguments[0] - divisor + 1 : arguments[0];
    return proves_non_negative(slope * multiple + rest * divisor + divisor - 1, depth);
  }
  const bool either_suffices = atom.kind == (rising ? Kind::maximum : Kind::minimum);
  return either_suffices ? holds_at(arguments[0]) || holds_at(arguments[1])
                         : holds_at(arguments[0]) && holds_at(arguments[1]);
}

bool proves_non_negative(const Dim& dim, int depth) {
  const Interval range = bounds(dim);
  if (range.low >= 0) return true;
  if (range.high < 0 || depth == 0) return false;
  // Loop variables go first, since their extents cancel against other terms; then the outermost operation.
  const auto urgency = [](const Dim::Atom& atom) { return std::pair(atom.kind == Kind::symbol, atom.text.size()); };
  const Dim::Atom* chosen = nullptr;
  for (const Dim::Term& term : dim.terms()) {
    for (const auto& atom : term.factors) {
      if (!atom->arguments.empty() && (chosen == nullptr || urgency(*atom) > urgency(*chosen))) chosen = atom.get();
    }
  }
  if (chosen == nullptr) return false;
  const auto parts = isolate(dim, *chosen);
  return parts && proves_by_cases(*chosen, parts->first, parts->second, depth - 1);
}

int64_t divide_down(int64_t a, int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }

/// Long division: the quotient, and what is left when no term is a multiple of the divisor's leading term.
std::pair<Dim, Dim> long_divide(Dim rest, const Dim& divisor) {
  const Dim::Term leading = divisor.is_constant() ? Dim::Term{{}, divisor.offset()} : divisor.terms()[0];
  const auto is_multiple = [&](const Dim::Term& term) {
    return term.coefficient != INT64_MIN && term.coefficient % leading.coefficient == 0 &&
           std::ranges::includes(term.factors, leading.factors, in_text_order);
  };
  Dim quotient;
  for (;;) {
    const auto found = std::ranges::find_if(rest.terms(), is_multiple);
    if (found == rest.terms().end()) break;
    Dim::Factors factors;
    std::ranges::set_difference(found->factors, leading.factors, std::back_inserter(factors), in_text_order);
    const Dim step({{std::move(factors), found->coefficient / leading.coefficient}});
    quotient = quotient + step;
    rest = rest - step * divisor;
  }
  if (!divisor.is_constant()) return {quotient, rest};
  const int64_t whole = divide_down(rest.offset(), divisor.offset());
  return {quotient + whole, rest - Dim(whole) * divisor};
}

bool is_remainder(const Dim& rest, const Dim& divisor) {
  return proves_at_most(0, rest) && proves_at_most(rest + 1, divisor);
}

/// Divides what long division left by a positive number.
Dim divide_remainder(const Dim& rest, int64_t divisor) {
  const Interval range = bounds(Kind::floor_divide, bounds(rest), IntervalAlgebra::number(divisor));
  if (range.low == range.high) return static_cast<int64_t>(range.low);
  for (const Dim::Term& term : rest.terms()) {
    // div(div(a, b) + c, d) is div(a + b * c, b * d).
    const Dim alone({term});
    if (const Dim::Atom* inner = alone.as_atom();
        inner != nullptr && inner->kind == Kind::floor_divide && bounds(inner->arguments[1]).low >= 1) {
      const Dim& first = inner->arguments[1];
      return floor_divide(inner->arguments[0] + first * (rest - alone), first * divisor);
    }
    // div(4 * i + j, 8) is div(i, 2) when j is below 4.
    if (const int64_t common = std::gcd(term.coefficient % divisor, divisor); common > 1) {
      const auto [coarse, fine] = long_divide(rest, common);
      if (is_remainder(fine, common)) return floor_divide(coarse, divisor / common);
    }
  }
  return Dim::atom(Kind::floor_divide, rest, divisor);
}

Dim commutative_atom(Kind kind, const Dim& a, const Dim& b) {
  return format_as(a) > format_as(b) ? Dim::atom(kind, a, b) : Dim::atom(kind, b, a);
}

bool was_broadcast_with(const Dim& size, const Dim& part) {
  const Dim::Atom* atom = size.as_atom();
  const auto holds = [&](const Dim& argument) { return was_broadcast_with(argument, part); };
  return size == part ||
         (atom != nullptr && atom->kind == Kind::broadcast && std::ranges::any_of(atom->arguments, holds));
}

/// Whether broadcasting can only give `size`: the other is no larger, and is zero only when `size` is.
bool absorbs(const Dim& size, const Dim& other) {
  return was_broadcast_with(size, other) || (proves_at_most(other, size) && proves_at_most(minimum(size, 1), other));
}

}  // namespace

Interval bounds(const Dim& dim) {
  Interval sum = IntervalAlgebra::number(dim.offset());
  for (const Dim::Term& term : dim.terms()) {
    Interval range = IntervalAlgebra::number(term.coefficient);
    for (const auto& atom : term.factors) range = IntervalAlgebra::multiply(range, {atom->low, atom->high});
    sum = IntervalAlgebra::add(sum, range);
  }
  return sum;
}

Interval bounds(Kind kind, Interval a, Interval b) {
  if (kind == Kind::minimum) return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (kind == Kind::maximum) return {std::max(a.low, b.low), std::max(a.high, b.high)};
  if (kind == Kind::broadcast) return {std::min(a.low, b.low), std::max(a.high, b.high)};
  if (b.low < 0) {
    const double largest = std::max(std::abs(a.low), std::abs(a.high));
    return {-largest, largest};
  }
  if (b.low == 0) return {std::min(a.low, 0.0), std::max(a.high, 0.0)};
  const auto [low, high] = std::minmax({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
  return {std::floor(low), std::floor(high)};
}

bool proves_at_most(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return a.offset() <= b.offset();
  return proves_non_negative(b - a, proof_depth);
}

Dim floor_divide(const Dim& a, const Dim& b) {
  if (a == 0 || b == 0) return 0;
  // A divisor that is a size must keep its sign, as kernels divide by Euclid's rule.
  if (proves_at_most(b, -1)) return floor_divide(-a, -b);
  if (a.is_constant() && b.is_constant()) return divide_down(a.offset(), b.offset());
  const auto [quotient, rest] = long_divide(a, b);
  if (b.is_constant()) return quotient + divide_remainder(rest, b.offset());
  // Cancelling a divisor that may be zero gives an empty tensor the shape that it has in the limit.
  if (rest == 0 || is_remainder(rest, b)) return quotient;
  return Dim::atom(Kind::floor_divide, a, b);
}

Dim ceil_divide(const Dim& a, const Dim& b) { return floor_divide(a + b - 1, b); }

Dim minimum(const Dim& a, const Dim& b) {
  if (proves_at_most(a, b)) return a;
  return proves_at_most(b, a) ? b : commutative_atom(Kind::minimum, a, b);
}

Dim maximum(const Dim& a, const Dim& b) {
  if (proves_at_most(a, b)) return b;
  return proves_at_most(b, a) ? a : commutative_atom(Kind::maximum, a, b);
}

Dim broadcast_size(const Dim& a, const Dim& b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (a.is_constant() || absorbs(a, b)) return a;
  if (b.is_constant() || absorbs(b, a)) return b;
  return commutative_atom(Kind::broadcast, a, b);
}

Dim combine(Kind kind, const Dim& a, const Dim& b) {
  if (kind == Kind::floor_divide) return floor_divide(a, b);
  if (kind == Kind::broadcast) return broadcast_size(a, b);
  return kind == Kind::minimum ? minimum(a, b) : maximum(a, b);
}

Dim is_less(const Dim& a, const Dim& b) {
  if (proves_at_most(b, a)) return 0;
  return proves_at_most(a + 1, b) ? 1 : minimum(maximum(b - a, 0), 1);
}

Dim is_equal(const Dim& a, const Dim& b) { return 1 - is_less(a, b) - is_less(b, a); }

}  // namespace sylvite
