#include "engine/plan/arrange.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sylvite {
namespace {

using Kind = Term::Kind;

// Shorter rows do not fill a vector.
constexpr double shortest_row = 4;
// Packing at run time pays once each element is used this often.
constexpr double least_reuse = 4;
// A sum that strides over more elements than this misses the first cache. A copy is then cheap beside so many rows.
constexpr double widest_cached_span = 32 << 10;
constexpr int64_t many_rows = 128;
// A symbolic length is judged at this.
constexpr double long_sum = 256;
// In vector instructions: adding up the lanes of a row's accumulator.
constexpr double cost_of_row_total = 8;
// A tile's loads are shared between its rows or its columns.
constexpr double share_of_tile_load = 0.3;

double typical_stride(const Dim& address, const Loop& loop) {
  const Dim at_zero = substitute(address, {{loop.name, 0}});
  return std::abs(estimate(stride_of(address, loop.name).value_or(substitute(address, {{loop.name, 1}}) - at_zero)));
}

void sort_by_stride(Loops& loops, const Dim& address) {
  std::ranges::stable_sort(loops, std::greater{}, [&](const Loop& loop) { return typical_stride(address, loop); });
}

/// The load that a reduction's loops should follow: the first that is not of a constant, which can be packed.
const Term* leading_load(const Draft& draft, const Term& reduction) {
  for (const Term& term : draft.kernel.terms) {
    const auto inside = [&](const Loop& loop) { return depends_on(term.dim, loop.name); };
    if (term.kind == Kind::load && !draft.memories[term.buffer].constant.is_defined() &&
        std::ranges::any_of(reduction.loops, inside)) {
      return &term;
    }
  }
  return nullptr;
}

void order_loops(Draft& draft) {
  Kernel& kernel = draft.kernel;
  Nest nest = draft.nest();
  nest.remove_divisions(kernel.loops);
  for (Term& term : kernel.terms) {
    if (term.order == Order::in_lanes || term.kind == Kind::blend) continue;
    nest.remove_divisions(term.loops);
    const Term* const load = leading_load(draft, term);
    if (load != nullptr && term.order == Order::any) sort_by_stride(term.loops, load->dim);
    nest.merge(term.loops);
  }
  // A scatter's order decides which of two updates to one place wins.
  if (kernel.family != Family::scatter) sort_by_stride(kernel.loops, kernel.store().dim);
  std::ranges::stable_partition(kernel.loops, [&](const Loop& loop) { return kernel.is_row_loop(loop.name); });
  nest.merge(kernel.loops);
}

bool has_order(const Kernel& kernel, Order order) { return std::ranges::count(kernel.terms, order, &Term::order) > 0; }

/// Whether there is one reduction, and each result has its own total.
bool can_tile(const Kernel& kernel) {
  if (has_order(kernel, Order::in_lanes)) return false;
  const std::vector<size_t> reductions = kernel.reductions();
  const auto is_row_loop = [&](const Loop& loop) { return kernel.is_row_loop(loop.name); };
  return reductions.size() == 1 && std::ranges::all_of(kernel.loops, is_row_loop);
}

/// Whether the first reduction's own last loop is too short or too scattered to vectorise, and there is another.
bool suits_columns(const Draft& draft) {
  const Kernel& kernel = draft.kernel;
  const Term& first = kernel.terms[kernel.reductions()[0]];
  const Term* const load = leading_load(draft, first);
  if (load == nullptr || can_tile(kernel) || kernel.loops.empty() || !kernel.is_row_loop(kernel.loops[0].name))
    return false;
  if (has_order(kernel, Order::in_lanes)) return false;
  return has_order(kernel, Order::sequential) || estimate(first.loops.back().extent) < shortest_row ||
         typical_stride(load->dim, first.loops.back()) > 1;
}

/// How often each element that a load reads is used.
double reuse_of(const Kernel& kernel, const Term& load) {
  double reuse = 1;
  for (const Loop& loop : kernel.loops) reuse *= depends_on(load.dim, loop.name) ? 1 : estimate(loop.extent);
  return reuse;
}

/// Whether many rows each walk the load across more memory than the cache holds. A sum of symbolic length may do so,
/// and is worth a copy if the rows grow with it, as in self-attention.
bool is_far_flung(const Kernel& kernel, const Term& product, const Term& load) {
  return std::ranges::any_of(product.loops, [&](const Loop& summed) {
    const bool is_fixed = summed.extent.is_constant();
    const double length = is_fixed ? estimate(summed.extent) : long_sum;
    const auto repeats = [&](const Loop& loop) {
      return !depends_on(load.dim, loop.name) &&
             (proves_at_most(many_rows, loop.extent) || (!is_fixed && loop.extent == summed.extent));
    };
    return typical_stride(load.dim, summed) * length > widest_cached_span && std::ranges::any_of(kernel.loops, repeats);
  });
}

/// Vector instructions for a load or a store of `lanes` elements along the loop.
double access_cost(const Kernel& kernel, const Term& term, const Loop& loop, double lanes) {
  const std::optional<Dim> stride = stride_of(term.dim, loop.name);
  const bool is_indexed =
      term.kind == Kind::load && !term.operands.empty() && kernel.varies(term.operands[0], loop.name);
  return !is_indexed && (stride == Dim(0) || stride == Dim(1)) ? 1 : lanes + 1;
}

/// Estimates vector instructions for each step of the kernel's innermost work, if `loop` is the vector loop.
double cost_along(const Draft& draft, const Loop& loop, const Machine& machine) {
  const Kernel& kernel = draft.kernel;
  const double extent = std::max(estimate(loop.extent), 1.0);
  const double lanes = extent / std::ceil(extent / static_cast<double>(machine.lanes));
  const Term reduction = can_tile(kernel) ? kernel.terms[kernel.reductions()[0]] : Term{};
  const double depth = std::max(typical_count(extents_of(reduction.loops)), 1.0);
  const bool is_summed = std::ranges::count(reduction.loops, loop) > 0;
  const auto is_broadcast = [&](size_t factor) { return !kernel.varies(factor, loop.name); };
  const double load_share =
      !is_summed && std::ranges::any_of(reduction.operands, is_broadcast) ? share_of_tile_load : 1;
  const std::optional<size_t> packed = factor_to_pack(draft, loop);

  double cost = is_summed ? cost_of_row_total * lanes / depth : 0;
  for (size_t i = 0; i < kernel.terms.size(); ++i) {
    const Term& term = kernel.terms[i];
    const bool is_access = term.kind == Kind::load || term.kind == Kind::store;
    double own = is_access ? access_cost(kernel, term, loop, lanes) : traits(term.function).cost;
    if (i == packed) {
      if (!is_regular_constant(draft, term)) cost += (own + 1) / reuse_of(kernel, term);
      own = 1;
    }
    const auto moves = [&](const Loop& inner) { return kernel.varies(i, inner.name); };
    const bool is_inner = std::ranges::any_of(reduction.loops, moves) && i <= kernel.reductions()[0];
    cost += is_inner ? own * (is_access ? load_share : 1) : own * (is_summed ? lanes : 1) / depth;
  }
  return cost / lanes;
}

/// What Halide 21 or its LLVM gets wrong there: a running product, products of unsigned halfwords, and bools that are
/// chosen or accumulated.
bool fails_on_hvx(const Kernel& kernel, const Term& term) {
  if (term.element == Element::boolean) return term.kind == Kind::reduce || term.function == Function::select;
  if (term.kind != Kind::reduce) return false;
  const auto is_halfword = [&](size_t factor) { return kernel.terms[factor].element == Element::uint16; };
  return term.function == Function::multiply ||
         (term.operands.size() == 2 && std::ranges::any_of(term.operands, is_halfword));
}

}  // namespace

bool is_regular_constant(const Draft& draft, const Term& load) {
  Loops loops = draft.kernel.loops;
  for (const Term& term : draft.kernel.terms) loops.insert(loops.end(), term.loops.begin(), term.loops.end());
  const auto is_fixed_loop = [&](const std::string& name) {
    const auto loop = std::ranges::find(loops, name, &Loop::name);
    return loop != loops.end() && loop->extent.is_constant() && stride_of(load.dim, name).has_value();
  };
  return draft.memories[load.buffer].constant.is_defined() &&
         std::ranges::all_of(symbols_of({load.dim}), is_fixed_loop);
}

std::optional<size_t> factor_to_pack(const Draft& draft, const Loop& loop) {
  const Kernel& kernel = draft.kernel;
  const std::vector<size_t> reductions = kernel.reductions();
  if (!can_tile(kernel) || kernel.terms[reductions[0]].operands.size() != 2) return std::nullopt;
  const Term& product = kernel.terms[reductions[0]];
  const bool is_summed = std::ranges::count(product.loops, loop) > 0;
  for (const size_t side : {1, 0}) {
    const size_t factor = kernel.beneath_blends(product.operands[side]);
    const Term& load = kernel.terms[factor];
    if (load.kind != Kind::load || !kernel.varies(factor, loop.name) || product.operands[0] == product.operands[1])
      continue;
    if (is_regular_constant(draft, load)) return factor;
    const bool is_dense = stride_of(load.dim, loop.name) == Dim(1) && loop.extent.is_constant();
    if (!is_summed && (!is_dense || is_far_flung(kernel, product, load)) && reuse_of(kernel, load) >= least_reuse &&
        !kernel.varies(product.operands[1 - side], loop.name))
      return factor;
  }
  return std::nullopt;
}

void arrange(Draft& draft, const Machine& machine) {
  order_loops(draft);
  Kernel& kernel = draft.kernel;
  if (kernel.family == Family::scatter) return;
  const std::vector<size_t> reductions = kernel.reductions();
  kernel.family = reductions.empty() ? Family::map : suits_columns(draft) ? Family::column : Family::row;
  Loops candidates = kernel.loops;
  std::erase_if(candidates,
                [&](const Loop& loop) { return kernel.is_row_loop(loop.name) != (kernel.family == Family::column); });
  const bool tiles = can_tile(kernel);
  if (tiles) {
    candidates = kernel.loops;
    const Loops& summed = kernel.terms[reductions[0]].loops;
    const bool has_lanes = !has_order(kernel, Order::sequential) && machine.integer_lanes == 0;
    if (has_lanes && !summed.empty()) candidates.insert(candidates.begin(), summed.back());
  }
  double least = std::numeric_limits<double>::infinity();
  for (const Loop& loop : candidates) {
    if (kernel.is_blend_loop(loop.name)) continue;
    const double cost = cost_along(draft, loop, machine);
    if (cost > least) continue;
    least = cost;
    const bool is_own = std::ranges::count(kernel.loops, loop) > 0;
    kernel.vector_loop = is_own ? loop.name : "";
    if (tiles) kernel.family = is_own ? Family::tile : Family::row;
  }
}

Vectors integer_vectors(const Kernel& kernel, int64_t lanes) {
  // A tile may have spare lanes, since it stores from a copy.
  const bool is_tile = kernel.family == Family::tile;
  if ((!is_tile && kernel.family != Family::map) || kernel.vector_loop.empty() ||
      proves_at_most(kernel.loop(kernel.vector_loop).extent, is_tile ? 1 : lanes - 1))
    return Vectors::none;
  std::vector<bool> fits;
  for (const Term& term : kernel.terms) {
    const std::optional<Dim> stride = stride_of(term.dim, kernel.vector_loop);
    const bool is_packed =
        kernel.panel != 0 && std::ranges::count(kernel.terms[kernel.reductions()[0]].operands, fits.size()) > 0;
    const bool is_dense = stride == Dim(0) || stride == Dim(1) || is_packed;
    const bool is_indexed = term.kind == Kind::load && !term.operands.empty();
    const bool has_lanes = !is_float(term.element) && byte_size(term.element) <= 4 && term.kind != Kind::size &&
                           term.function != Function::divide;
    fits.push_back(is_dense && !is_indexed && has_lanes && !fails_on_hvx(kernel, term) &&
                   std::ranges::all_of(term.operands, [&](size_t operand) { return fits[operand]; }));
  }
  return fits.back() ? Vectors::all : is_tile && fits[kernel.reductions()[0]] ? Vectors::reduction : Vectors::none;
}

}  // namespace sylvite
