// Steers a lowered kernel around what Halide and LLVM get wrong on Hexagon.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

Halide::Internal::Stmt mend_for_hexagon(const Halide::Internal::Stmt& body);

}  // namespace sylvite::halide_gen
