// Conversions of float16 for instruction sets that have none. Halide's own are slow, and lose NaN.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// Replaces each cast between float16 and float32 with arithmetic that gives the same number.
Halide::Expr emulate_half_casts(const Halide::Expr& expr);

}  // namespace sylvite::halide_gen
