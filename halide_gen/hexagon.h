// Mends the scalar float code that Halide and LLVM would give Hexagon.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// `never` is a false condition that the compiler cannot see through.
Halide::Internal::Stmt mend_hexagon_floats(const Halide::Internal::Stmt& body, const Halide::Expr& never);

}  // namespace sylvite::halide_gen
