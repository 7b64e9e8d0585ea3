// V8 builds a vector constant with three instructions each time that a loop needs it, and fetches one with a single
// load.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// Makes loops load their vectors of one float32 from a table on the stack. `zero` is as in hide.h.
Halide::Internal::Stmt load_constants(const Halide::Internal::Stmt& body, const Halide::Expr& zero);

}  // namespace sylvite::halide_gen
