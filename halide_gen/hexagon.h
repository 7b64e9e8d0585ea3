// Steers a lowered kernel around what Halide and LLVM get wrong on Hexagon.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// `never` is a false condition that the compiler cannot see through.
Halide::Internal::Stmt mend_for_hexagon(const Halide::Internal::Stmt& body, const Halide::Expr& never);

}  // namespace sylvite::halide_gen
