// Changes to a lowered kernel that hide an address or a value from the compilers downstream. `zero` is an int32 that
// they cannot know to be 0.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// The same value, in a form that they cannot see through.
Halide::Expr hidden(const Halide::Expr& x, const Halide::Expr& zero);

/// The load in `expr`, at an index that is larger by `offset`.
Halide::Expr shifted(const Halide::Expr& expr, const Halide::Expr& offset);

/// LLVM lifts loads such as a bias out of the loop over tiles. V8 then holds them in registers and spills the totals,
/// which halves the speed. This makes each load after the reduction seem to depend on that loop.
Halide::Internal::Stmt pin_epilogue_loads(const Halide::Internal::Stmt& body, const Halide::Expr& zero);

/// For WebAssembly, LLVM turns `a <= b ? a : b` into an instruction that gives `b` for zeros of different signs.
Halide::Internal::Stmt hide_selections(const Halide::Internal::Stmt& body, const Halide::Expr& zero);

/// Halide's code generator fails on an index that is a negative number, as a short reversed loop gives.
Halide::Internal::Stmt hide_negative_indices(const Halide::Internal::Stmt& body, const Halide::Expr& zero);

}  // namespace sylvite::halide_gen
