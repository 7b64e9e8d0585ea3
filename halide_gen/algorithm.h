// A kernel's terms as Halide expressions. Buffers are flat, and the kernel's own addresses index them.
#pragma once

#include "engine/plan/kernel.h"
#include "halide_gen/isa.h"
#include "halide_gen/number.h"

namespace sylvite::halide_gen {

/// What each loop's variable stands for.
using Scope = std::map<std::string, Halide::Expr>;

inline std::string buffer_name(size_t position) { return "buffer" + std::to_string(position); }

class Algorithm {
 public:
  Algorithm(const Kernel& planned, const Isa& target);

  /// An address or an extent, in 32 bits.
  [[nodiscard]] Halide::Expr index(const Dim& dim, const Scope& scope = {}) const;
  /// A term's value. The reductions in it must have been given their `results`.
  [[nodiscard]] Halide::Expr value(size_t term, const Scope& scope) const;
  /// A reduction's total after one more step.
  [[nodiscard]] Halide::Expr step(const Term& reduction, const Halide::Expr& total, const Scope& scope) const;
  [[nodiscard]] Halide::Expr join(Function function, const Halide::Expr& a, const Halide::Expr& b) const;
  [[nodiscard]] static Halide::Expr identity(const Term& reduction);
  /// A domain over the loops, last loop fastest, whose variables are entered in `scope`.
  Halide::RDom domain(const Loops& loops, Scope& scope) const;

  /// Defines the output over the kernel's loops.
  Halide::Func output();
  Halide::Func scattered_output();
  /// The variables of the loops, innermost first, as Halide orders them.
  static std::vector<Halide::Var> variables(const Loops& loops);
  /// Those of the blend loops that can be unrolled.
  [[nodiscard]] std::vector<Halide::Var> blend_variables() const;
  [[nodiscard]] Scope own_scope() const;
  /// Floats in a vector, unless the lanes are fixed.
  [[nodiscard]] int lanes() const;

  const Kernel& kernel;
  const Isa& isa;
  std::map<size_t, Halide::Expr> results;
  std::vector<Halide::Argument> arguments;

 private:
  [[nodiscard]] Halide::Expr evaluate(const Dim& dim, const Scope& scope, const Halide::Type& type) const;
  Number number(size_t position, const Scope& scope, std::map<size_t, Number>& known) const;
  [[nodiscard]] Number blend(const Term& term, Scope scope) const;
  [[nodiscard]] Halide::Expr finish(const Number& number) const;

  std::vector<Halide::ImageParam> inputs_;
  Scope sizes_;
};

}  // namespace sylvite::halide_gen
