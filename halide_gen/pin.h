// Keeps a tile's epilogue from taking registers during its reduction.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// LLVM lifts loads such as a bias out of the loop over tiles. V8 then holds them in registers and spills the totals,
/// which halves the speed. This makes each load after the reduction seem to depend on that loop, through `zero`,
/// an int32 that LLVM cannot know to be 0.
Halide::Internal::Stmt pin_epilogue_loads(const Halide::Internal::Stmt& body, const Halide::Expr& zero);

}  // namespace sylvite::halide_gen
