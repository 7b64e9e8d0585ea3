// How far results are from the expected ones.
#pragma once

#include "engine/ir/tensor.h"

namespace sylvite {

struct Difference {
  /// The worst error, as a share of the largest finite expected number or of the floor. It is zero only for equal bits,
  /// though any NaN equals any other, and infinite for another shape, integer, infinity or NaN.
  double error = 0;
  std::string text{};  ///< Such as "element 3 is 1.5, not 2".
};

Difference difference(const Tensor& given, const Tensor& expected, double floor = 0);

}  // namespace sylvite
