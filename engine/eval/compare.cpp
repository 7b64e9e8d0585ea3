#include "engine/eval/compare.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/ir/format.h"

namespace sylvite {

Difference difference(const Tensor& given, const Tensor& expected, double floor) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double least = std::numeric_limits<double>::min();
  if (given.type() != expected.type()) return {infinity, formatted("it is {}, not {}", given.type(), expected.type())};
  if (given == expected) return {};
  double largest = std::max(floor, least);
  double worst = 0;
  int64_t position = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double a = given.at(i).as_real();
    const double b = expected.at(i).as_real();
    if (std::isfinite(b)) largest = std::max(largest, std::abs(b));
    if (given.at(i).bits() == expected.at(i).bits() || (std::isnan(a) && std::isnan(b))) continue;
    const bool has_distance = is_float(expected.element()) && std::isfinite(a) && std::isfinite(b);
    if (const double error = has_distance ? std::max(std::abs(a - b), least) : infinity; error > worst) {
      worst = error;
      position = i;
    }
  }
  if (worst == 0) return {};
  return {std::max(worst / largest, least),
          formatted("element {} is {}, not {}", position, given.at(position), expected.at(position))};
}

}  // namespace sylvite
