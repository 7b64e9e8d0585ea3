#include "engine/ops/fourier.h"

#include <numbers>

#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

// Up to this length, one product with a matrix beats two smaller ones and the pass between them.
constexpr int64_t longest_direct = 64;

/// The matrix of the n-th root of unity to the power row * column.
Complex roots(Value like, const Dim& rows, const Dim& columns, const Dim& n, bool inverse) {
  Graph& graph = like.graph();
  const Value turns = cast(iota(graph, n), Element::float64) / dim_value(graph, n, Element::float64);
  const Value angles = turns * ((inverse ? 2 : -2) * std::numbers::pi);
  const Value powers = remainder(unsqueeze(iota(graph, rows), {1}) * iota(graph, columns), dim_value(graph, n));
  return {gather(cast(cos(angles), like.element()), powers, 0), gather(cast(sin(angles), like.element()), powers, 0)};
}

template <typename Multiply>
Complex product_of(const Complex& a, const Complex& b, Multiply multiply) {
  const Complex part{multiply(a.real, b.real), multiply(a.real, b.imaginary)};
  if (!a.imaginary) return part;
  return {part.real - multiply(a.imaginary, b.imaginary), part.imaginary + multiply(a.imaginary, b.real)};
}

template <typename Change>
Complex each_part(const Complex& z, Change change) {
  return {change(z.real), z.imaginary ? change(z.imaginary) : Value{}};
}

/// The largest one up to the square root.
int64_t factor_of(int64_t n) {
  int64_t best = 1;
  for (int64_t factor = 2; factor * factor <= n; ++factor) best = n % factor == 0 ? factor : best;
  return best;
}

}  // namespace

Complex fourier(const Complex& signal, const Dim& count, bool inverse) {
  const Value like = signal.real;
  const Dim& n = like.size(-1);
  const int64_t rows = n.is_constant() && n.value() > longest_direct ? factor_of(n.value()) : 1;
  if (rows == 1) return product_of(signal, roots(like, n, count, n, inverse), matmul);

  // Cooley and Tukey: transform the columns of the signal as a matrix, turn each element, and transform the rows.
  const int64_t columns = n.value() / rows;
  const int64_t last = like.rank() - 1;
  const auto by_column = [&](Value x) { return swap_axes(regroup(x, last, 1, {rows, columns}), -1, -2); };
  const Complex inner =
      each_part(fourier(each_part(signal, by_column), rows, inverse), [](Value x) { return swap_axes(x, -1, -2); });
  const Complex turned =
      product_of(inner, roots(like, rows, columns, n, inverse), [](Value a, Value b) { return a * b; });
  const Dim needed = ceil_divide(count, rows);
  return each_part(fourier(turned, needed, inverse), [&](Value x) {
    return narrow(regroup(swap_axes(x, -1, -2), last, 2, {needed * rows}), -1, 0, count);
  });
}

}  // namespace sylvite
