#include "engine/ir/dim.h"

#include "tests/support/graphs.h"

namespace sylvite {
namespace {

std::string simplified(const std::string& text) { return format_as(parse_dim(text)); }

TEST(Dim, HasOneFormForEachPolynomial) {
  EXPECT_EQ(simplified("(a + b) * (a - b)"), "a*a - b*b");
  EXPECT_EQ(simplified("2 * (n + 1) - n - 2"), "n");
  EXPECT_EQ(simplified("\"batch size\" * 3"), "3*\"batch size\"");
}

TEST(Dim, Divides) {
  EXPECT_EQ(simplified("div(384 * b * s, 12 * s)"), "32*b");
  EXPECT_EQ(simplified("div(div(h - 1, 2), 2)"), "div(h + 3, 4) - 1");
  EXPECT_EQ(simplified("div(-7, 2)"), "-4");
  EXPECT_EQ(simplified("div(n, 0)"), "0");
}

TEST(Dim, UsesRanges) {
  EXPECT_EQ(simplified("max(n, 0)"), "n");
  EXPECT_EQ(simplified("min(n, min(n, 512))"), "min(n, 512)");
  EXPECT_EQ(simplified("broadcast(min(n, 512), n)"), "n");
  const Dim width = Dim::symbol("w") + 1;
  const Dim row = Dim::variable("row", Dim::symbol("h"));
  EXPECT_EQ(floor_divide(row * width + Dim::variable("column", width), width), row);
}

TEST(Dim, RefusesOverflow) { EXPECT_ERROR(Dim(INT64_MAX) * Dim::symbol("n") * 2, "overflows"); }

/// A random formula, and its value worked out with plain numbers.
std::pair<Dim, int64_t> random_formula(std::mt19937& random, int depth, int64_t a, int64_t b) {
  const unsigned choice = random() % (depth == 0 ? 3 : 9);
  const int64_t number = static_cast<int64_t>(random() % 13) - 4;
  if (choice < 2)
    return choice == 0 ? std::pair(Dim::symbol("a"), a) : std::pair(Dim::variable("b", Dim::symbol("a") + 5), b);
  if (choice == 2) return {number, number};
  const auto [left, x] = random_formula(random, depth - 1, a, b);
  const auto [right, y] = random_formula(random, depth - 1, a, b);
  const auto divide = [](int64_t top, int64_t bottom) {
    return static_cast<int64_t>(std::floor(static_cast<double>(top) / static_cast<double>(bottom)));
  };
  switch (choice) {
    case 3: return {left + right, x + y};
    case 4: return {left * right - left, (x * y) - x};
    case 5: return {minimum(left, right), std::min(x, y)};
    case 6: return {maximum(left, right) + is_less(left, right), std::max(x, y) + (x < y ? 1 : 0)};
    case 7: return {floor_divide(left, number), number == 0 ? 0 : divide(x, number)};
    default: return {floor_divide(left, maximum(right, 1)), divide(x, std::max<int64_t>(y, 1))};
  }
}

TEST(Dim, SimplifyingKeepsTheValue) {
  for (unsigned seed = 0; seed < 4000; ++seed) {
    std::mt19937 random(seed);
    const int64_t a = seed % 9;
    const int64_t b = seed / 9 % (a + 5);
    const auto [formula, value] = random_formula(random, 3, a, b);
    ASSERT_EQ(substitute(formula, {{"a", a}, {"b", b}}).value(), value) << format_as(formula) << ", seed " << seed;
  }
}

}  // namespace
}  // namespace sylvite
