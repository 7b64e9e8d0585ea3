// Symbolic integers: polynomials over named symbols, with floor division, minimum and maximum.
// They describe sizes in the graph and addresses in kernels.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/ir/error.h"

namespace sylvite {

/// The largest size of an axis, and of a tensor in bytes: kernels compute addresses in 32 bits.
inline constexpr int64_t size_limit = INT32_MAX;

/// Always in canonical form, so equal polynomials compare equal.
class Dim {
 public:
  enum class Kind : uint8_t { symbol, floor_divide, minimum, maximum, broadcast };

  /// A factor that is not itself a polynomial.
  struct Atom {
    Kind kind;
    std::string name;            ///< Of a symbol.
    std::vector<Dim> arguments;  ///< Two operands; for a symbol, nothing or the extent that it stays below.
    std::string text;            ///< The printed form, which identifies and orders atoms.
    double low, high;            ///< Bounds on its value.
  };
  using Factors = std::vector<std::shared_ptr<const Atom>>;
  struct Term {
    Factors factors;
    int64_t coefficient;
  };

  Dim(int64_t value = 0) : offset_(value) {}  // NOLINT(misc-explicit-constructor): numbers are dims.
  explicit Dim(std::vector<Term> terms, int64_t offset = 0);

  /// A size that is known at run time, in [0, size_limit].
  static Dim symbol(const std::string& name);
  /// A loop variable, in [0, extent).
  static Dim variable(const std::string& name, const Dim& extent);
  /// An operation as written, not simplified.
  static Dim atom(Kind kind, const Dim& left, const Dim& right);

  [[nodiscard]] const std::vector<Term>& terms() const;  ///< Highest degree first; without the offset.
  [[nodiscard]] int64_t offset() const { return offset_; }
  [[nodiscard]] bool is_constant() const { return terms_ == nullptr; }
  /// The value; an error if there are symbols.
  [[nodiscard]] int64_t value() const;
  /// The atom, if this is exactly one.
  [[nodiscard]] const Atom* as_atom() const;
  /// The symbol's name, if this is exactly one.
  [[nodiscard]] std::optional<std::string> name() const;

  /// Rebuilds the polynomial in another algebra, from `algebra.number`, `symbol`, `add`, `multiply` and `apply`.
  template <typename Algebra>
  auto interpret(const Algebra& algebra) const -> decltype(algebra.number(0)) {
    using Result = decltype(algebra.number(0));
    std::optional<Result> sum;
    for (const Term& term : terms()) {
      std::optional<Result> product;
      if (term.coefficient != 1) product = algebra.number(term.coefficient);
      for (const auto& atom : term.factors) {
        Result factor = atom->kind == Kind::symbol ? algebra.symbol(atom)
                                                   : algebra.apply(atom->kind, atom->arguments[0].interpret(algebra),
                                                                   atom->arguments[1].interpret(algebra));
        product = product ? algebra.multiply(*product, factor) : factor;
      }
      sum = sum ? algebra.add(*sum, product.value()) : product;
    }
    if (!sum) return algebra.number(offset_);
    return offset_ == 0 ? *sum : algebra.add(*sum, algebra.number(offset_));
  }

  friend bool operator==(const Dim& a, const Dim& b);

 private:
  int64_t offset_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

/// What `Dim::value` throws.
class UnknownSize : public Unsupported {
 public:
  UnknownSize(const std::string& message, Dim unknown) : Unsupported(message), size(std::move(unknown)) {}
  Dim size;
};

using Shape = std::vector<Dim>;
using Bindings = std::map<std::string, Dim>;

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator-(const Dim& a);
Dim operator*(const Dim& a, const Dim& b);
/// Rounds down. Division by zero gives zero.
Dim floor_divide(const Dim& a, const Dim& b);
Dim ceil_divide(const Dim& a, const Dim& b);
Dim minimum(const Dim& a, const Dim& b);
Dim maximum(const Dim& a, const Dim& b);
/// The size that two sizes broadcast to: `b` if `a` is 1, otherwise `a`.
Dim broadcast_size(const Dim& a, const Dim& b);
Dim combine(Dim::Kind kind, const Dim& a, const Dim& b);
Dim product(const Shape& shape);

/// 1 where the relation holds and 0 elsewhere.
Dim is_less(const Dim& a, const Dim& b);
Dim is_equal(const Dim& a, const Dim& b);

/// True only if `a <= b` for all values of the symbols. False means "not proved".
bool proves_at_most(const Dim& a, const Dim& b);

Dim substitute(const Dim& dim, const Bindings& bindings);
Shape substitute(const Shape& shape, const Bindings& bindings);
/// Gives each lone symbol in `pattern` that has no binding yet the size in its place in `sizes`.
void bind_symbols(const Shape& pattern, const Shape& sizes, Bindings& bindings);
/// Calls `visit` on every atom, inner ones first.
void for_each_atom(const Dim& dim, const std::function<void(const Dim::Atom&)>& visit);
std::set<std::string> symbols_of(const Shape& dims);
bool depends_on(const Dim& dim, const std::string& symbol);
/// How much `dim` grows with each step of `symbol`, if that is the same at every step.
std::optional<Dim> stride_of(const Dim& dim, const std::string& symbol);
/// A typical value, for decisions that affect only speed.
double estimate(const Dim& dim);

const char* name_of(Dim::Kind kind);
std::string format_as(const Dim& dim);

}  // namespace sylvite
