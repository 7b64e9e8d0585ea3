// WebAssembly's relaxed instructions, which Halide lacks. The kernel calls a placeholder, which is then defined in its
// LLVM IR.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// Replaces each sum of four products of unsigned and signed bytes. `zero` is unknown to compilers.
Halide::Internal::Stmt use_relaxed_dot(const Halide::Internal::Stmt& body, bool has_small_weights,
                                       const Halide::Expr& zero);
/// Replaces each multiply-add with one that the browser fuses if the processor can.
Halide::Internal::Stmt use_relaxed_multiply_add(const Halide::Internal::Stmt& body);
/// The same vector. LLVM computes those that pass through here in the order of the code.
Halide::Expr in_order(const Halide::Expr& x);
std::string define_placeholders(std::string llvm_text);

}  // namespace sylvite::halide_gen
