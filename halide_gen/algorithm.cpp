#include "halide_gen/algorithm.h"

#include <ranges>
#include <span>

#include "engine/ir/compute.h"
#include "halide_gen/half.h"
#include "halide_gen/hide.h"

namespace sylvite::halide_gen {
namespace {

using Halide::Expr;
using Kind = Term::Kind;

/// Bools are bytes in memory.
Halide::Type stored_type(Element element) {
  return element == Element::boolean ? Halide::UInt(8) : halide_type(element);
}

/// The planner has clamped the index. This only tells bounds inference that it has bounds.
Expr bounded(const Expr& offset) {
  constexpr int far = 1 << 30;
  return Halide::unsafe_promise_clamped(offset, -far, far);
}

// A kernel without loops gets this one, of one trip.
constexpr const char* only_trip = "only_trip";

/// Unless it is exact, even taps go first, since the rows for a point and for its negative then share their sum.
Number weighted_sum(std::span<const float> weights, const std::vector<Number>& taps, bool is_exact) {
  const Number zero{Expr(0.0F)};
  std::optional<Number> sum = is_exact ? std::optional(zero) : std::nullopt;
  const size_t step = is_exact ? 1 : 2;
  for (size_t first = 0; first < step; ++first) {
    for (size_t i = first; i < taps.size(); i += step) {
      if (weights[i] == 0) continue;
      const Number weight{Expr(weights[i])};
      if (!sum) {
        sum = weights[i] == 1 ? taps[i] : weight * taps[i];
      } else if (std::abs(weights[i]) == 1) {
        sum = weights[i] > 0 ? *sum + taps[i] : *sum - taps[i];
      } else {
        sum = multiply_add(weight, taps[i], *sum);
      }
    }
  }
  return sum.value_or(zero);
}

struct DimAlgebra {
  const Scope& loops;
  const Scope& sizes;
  Halide::Type type;

  [[nodiscard]] Expr number(int64_t value) const { return Halide::Internal::make_const(type, value); }
  [[nodiscard]] Expr symbol(const std::shared_ptr<const Dim::Atom>& atom) const {
    return Halide::cast(type, (sizes.contains(atom->name) ? sizes : loops).at(atom->name));
  }
  static Expr add(const Expr& a, const Expr& b) { return a + b; }
  static Expr multiply(const Expr& a, const Expr& b) { return a * b; }
  static Expr apply(Dim::Kind kind, const Expr& a, const Expr& b) {
    if (kind == Dim::Kind::floor_divide) return a / b;
    if (kind == Dim::Kind::broadcast) return Halide::select(a == 1, b, a);
    return kind == Dim::Kind::minimum ? Halide::min(a, b) : Halide::max(a, b);
  }
};

class FindDomain : public Halide::Internal::IRGraphVisitor {
 public:
  bool is_found = false;

 protected:
  using IRGraphVisitor::visit;
  void visit(const Halide::Internal::Variable* variable) override { is_found |= variable->reduction_domain.defined(); }
};

/// Halide runs an update once unless it names its domain, which a total over a broadcast axis would not.
Expr on_every_trip(const Expr& next, const Expr& total, const Loops& loops, const Scope& scope) {
  FindDomain finder;
  next.accept(&finder);
  if (finder.is_found) return next;
  Expr named = next;
  for (const Loop& loop : loops) named = Halide::select(scope.at(loop.name) >= 0, named, total);
  return named;
}

}  // namespace

Algorithm::Algorithm(const Kernel& planned, const Isa& target)
    : kernel(planned), isa(target), inputs_(kernel.buffer_count) {
  for (const Term& term : kernel.terms) {
    if (term.kind != Kind::load) continue;
    inputs_[term.buffer] = {stored_type(term.element), 1, buffer_name(term.buffer)};
    arguments.emplace_back(inputs_[term.buffer]);
  }
  for (size_t i = 0; i < kernel.size_count; ++i) {
    const Halide::Param<int64_t> size(size_name(i));
    sizes_[size_name(i)] = size;
    arguments.emplace_back(size);
  }
}

Expr Algorithm::evaluate(const Dim& dim, const Scope& scope, const Halide::Type& type) const {
  return dim.interpret(DimAlgebra{scope, sizes_, type});
}

Expr Algorithm::index(const Dim& dim, const Scope& scope) const { return evaluate(dim, scope, Halide::Int(32)); }

Number Algorithm::number(size_t position, const Scope& scope, std::map<size_t, Number>& known) const {
  if (const auto found = known.find(position); found != known.end()) return found->second;
  const Term& term = kernel.terms[position];
  if (results.contains(position)) return Number(results.at(position));
  if (term.kind == Kind::blend) return known.emplace(position, blend(term, scope)).first->second;
  std::vector<Number> operands;
  for (const size_t operand : term.operands) operands.push_back(number(operand, scope, known));
  if (scope.contains(only_trip) && traits(term.function).cost > traits(Function::sqrt).cost) {
    // Halide would follow a lone number through all that is computed from it, in time exponential in a function's
    // length.
    for (Number& operand : operands) operand = Number(hidden(operand.expr, scope.at(only_trip)));
  }
  const auto build = [&] {
    if (term.kind == Kind::number) return Number(term.number);
    if (term.kind == Kind::map) return compute<Number>(term.function, term.element, operands);
    if (term.kind == Kind::size)
      return elementary::cast(Number(evaluate(term.dim, scope, Halide::Int(64))), term.element);
    const Expr address = index(term.dim, scope);
    const Expr loaded = inputs_[term.buffer](operands.empty() ? address : address + bounded(operands[0].expr));
    return elementary::cast(Number(loaded), term.element);
  };
  return known.emplace(position, build()).first->second;
}

Number Algorithm::blend(const Term& term, Scope scope) const {
  std::vector<Number> taps;
  for (int tap = 0; tap < term.loops[0].extent.value(); ++tap) {
    std::map<size_t, Number> known;
    scope[term.loops[0].name] = tap;
    taps.push_back(convert(number(term.operands[0], scope, known), term.element));
  }
  std::vector<Expr> rows;
  for (size_t start = 0; start < term.matrix.size(); start += taps.size())
    rows.push_back(weighted_sum(std::span(term.matrix).subspan(start, taps.size()), taps, kernel.is_exact).expr);
  return Number(Halide::mux(index(term.dim, scope), rows));
}

Expr Algorithm::finish(const Number& number) const {
  const Expr resolved = resolve_multiply_adds(number.expr, isa.has_fma && !kernel.is_exact);
  // Some of Halide's passes walk a shared subexpression once for each path to it.
  return Halide::Internal::common_subexpression_elimination(isa.converts_half() ? resolved
                                                                                : emulate_half_casts(resolved));
}

Expr Algorithm::value(size_t term, const Scope& scope) const {
  std::map<size_t, Number> known;
  return finish(number(term, scope, known));
}

Expr Algorithm::step(const Term& reduction, const Expr& total, const Scope& scope) const {
  const auto factor = [&](size_t i) {
    std::map<size_t, Number> known;
    return Number(finish(convert(number(reduction.operands[i], scope, known), reduction.element)));
  };
  const auto next = [&] {
    if (reduction.operands.size() == 1) return join(reduction.function, total, factor(0).expr);
    // Halide finds its dot-product instructions only in this plain form.
    if (kernel.dot) return total + factor(0).expr * factor(1).expr;
    return finish(multiply_add(factor(0), factor(1), Number(total)));
  };
  return on_every_trip(next(), total, reduction.loops, scope);
}

Expr Algorithm::join(Function function, const Expr& a, const Expr& b) const {
  return finish(accumulate(function, Number(a), Number(b)));
}

Expr Algorithm::identity(const Term& reduction) {
  return Number(identity_of(reduction.function, reduction.element).value()).expr;
}

Halide::RDom Algorithm::domain(const Loops& loops, Scope& scope) const {
  Halide::Region region;
  for (const Loop& loop : std::views::reverse(loops)) region.emplace_back(0, index(loop.extent));
  if (region.empty()) region.emplace_back(0, 1);
  Halide::RDom domain(region);
  for (size_t i = 0; i < loops.size(); ++i) scope[loops[i].name] = domain[static_cast<int>(loops.size() - 1 - i)];
  return domain;
}

std::vector<Halide::Var> Algorithm::variables(const Loops& loops) {
  std::vector<Halide::Var> result;
  for (const Loop& loop : std::views::reverse(loops)) result.emplace_back(loop.name);
  return result;
}

std::vector<Halide::Var> Algorithm::blend_variables() const {
  Loops loops = kernel.loops;
  std::erase_if(loops,
                [&](const Loop& loop) { return !kernel.is_blend_loop(loop.name) || !loop.extent.is_constant(); });
  return variables(proves_at_most(product(extents_of(loops)), blend_limit * blend_limit) ? loops : Loops{});
}

Scope Algorithm::own_scope() const {
  Scope scope;
  for (const Loop& loop : kernel.loops) scope[loop.name] = Halide::Var(loop.name);
  return scope;
}

int Algorithm::lanes() const { return isa.vector_bytes / (isa.has_fixed_lanes ? 1 : static_cast<int>(sizeof(float))); }

Halide::Func Algorithm::output() {
  const Term& store = kernel.store();
  Halide::Func result(buffer_name(0));
  if (kernel.loops.empty()) {
    const Halide::Var trip(only_trip);
    result(trip) = Halide::cast(stored_type(store.element), value(store.operands[0], {{only_trip, trip}}));
    result.output_buffer().dim(0).set_bounds(0, 1);
    return result;
  }
  const std::vector<Halide::Var> axes = variables(kernel.loops);
  result(axes) = Halide::cast(stored_type(store.element), value(store.operands[0], own_scope()));
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    const Loop& loop = kernel.loop(axes[axis].name());
    result.output_buffer()
        .dim(axis)
        .set_bounds(0, index(loop.extent))
        .set_stride(index(stride_of(store.dim, loop.name).value()));
  }
  return result;
}

Halide::Func Algorithm::scattered_output() {
  const Term& store = kernel.store();
  Halide::Func result(buffer_name(0));
  result(Halide::Var("address")) = Halide::undef(stored_type(store.element));
  Scope scope;
  domain(kernel.loops, scope);
  const Expr address = index(store.dim, scope) + bounded(value(store.operands[1], scope));
  const Expr old = elementary::cast(Number(Expr(result(address))), store.element).expr;
  const Expr next = join(store.function, old, value(store.operands[0], scope));
  result(address) = Halide::cast(stored_type(store.element), on_every_trip(next, old, kernel.loops, scope));
  result.output_buffer().dim(0).set_bounds(0, 1);
  return result;
}

}  // namespace sylvite::halide_gen
