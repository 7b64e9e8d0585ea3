// Functions that are built on exp, log, sin and cos. Each keeps its digits near zero and its range near infinity.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

Value log1p(Value x);
Value expm1(Value x);
/// Half the work of `expm1`, for x below 1.
Value expm1_of_small(Value x);

Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);

Value sinh(Value x);
Value cosh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

}  // namespace sylvite
