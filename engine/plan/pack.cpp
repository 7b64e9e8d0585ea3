#include "engine/plan/pack.h"

#include <algorithm>

#include "engine/eval/strided.h"
#include "engine/plan/arrange.h"

namespace sylvite {
namespace {

/// The packed layout: the other loops, panels, the summed and blended loops, a panel's columns, and a dot product's
/// depth.
struct Packing {
  Loops outer;
  Loop vector;
  Dim width;
  Loops summed;
  Loops depth{};

  [[nodiscard]] Dim panels() const { return panel_count(vector.extent, width); }

  [[nodiscard]] Loops nest(const Loop& panel, const Loop& column) const {
    Loops loops = outer;
    loops.push_back(panel);
    loops.insert(loops.end(), summed.begin(), summed.end());
    loops.push_back(column);
    loops.insert(loops.end(), depth.begin(), depth.end());
    return loops;
  }

  [[nodiscard]] Shape shape() const { return extents_of(nest({"", panels()}, {"", width})); }

  [[nodiscard]] Dim address(const Dim& panel, const Dim& column) const {
    Index index = index_of(nest({"", 1}, {"", 1}));
    index[outer.size()] = panel;
    index[outer.size() + 1 + summed.size()] = column;
    return address_of(index, dense_strides(shape()));
  }
};

Loops used_by(Loops loops, const Dim& address) {
  std::erase_if(loops, [&](const Loop& loop) { return !depends_on(address, loop.name); });
  return loops;
}

Tensor pack_constant(const Tensor& source, const Dim& address, const Packing& packing, LoopNames& names) {
  Tensor packed(source.element(), {product(packing.shape()).value()});
  const int64_t extent = packing.vector.extent.value();
  const int64_t width = packing.width.value();
  // The whole panels, then what there is of the last.
  for (const auto [first, count, columns] :
       {std::array<int64_t, 3>{0, extent / width, width}, {extent / width, 1, extent % width}}) {
    const Loop panel = names.loop(count);
    const Loop column = names.loop(columns);
    const Dim position = panel.variable() + first;
    copy_strided(packing.nest(panel, column), packed, packing.address(position, column.variable()), source,
                 substitute(address, {{packing.vector.name, position * width + column.variable()}}));
  }
  return packed;
}

bool are_small(const Tensor& weights) {
  const auto is_small = [](int weight) { return std::abs(weight) <= small_weight; };
  return weights.element() == Element::int8 && std::ranges::all_of(weights.values<int8_t>(), is_small);
}

Draft packing_kernel(const Draft& user, Term load, const Packing& packing, const Pointer& target) {
  Draft draft{.origins = user.origins, .names = user.names};
  const Loop panel = draft.names.loop(packing.panels());
  const Loop column = draft.names.loop(packing.width);
  draft.kernel.loops = packing.nest(panel, column);
  // The padding repeats the last column.
  const Dim position = minimum(panel.variable() * packing.width + column.variable(), packing.vector.extent - 1);
  load.dim = substitute(load.dim, {{packing.vector.name, position}});
  const size_t value = draft.access(load, user.memories[load.buffer]);
  draft.access({.kind = Term::Kind::store,
                .element = load.element,
                .operands = {value},
                .dim = packing.address(panel.variable(), column.variable())},
               {.pointer = target});
  return draft;
}

/// Splits a dot product's depth off the last summed loop, if the factors suit the instruction.
bool split_for_dot(Draft& draft, Term& product, size_t packed, const Term& other, const Machine& machine) {
  if (byte_size(draft.kernel.terms[packed].element) != 1 || other.kind != Term::Kind::load || product.loops.empty())
    return false;
  // Halide's dot product of halfwords on HVX is wrong.
  if (machine.integer_lanes != 0 && byte_size(other.element) != 1) return false;
  const Loop& last = product.loops.back();
  // Only weights are rearranged for the dot product of bytes.
  const Term& load = draft.kernel.terms[packed];
  const bool is_byte_dot = machine.has_byte_dot && other.element == Element::uint8 && load.element == Element::int8 &&
                           is_regular_constant(draft, load) && floor_divide(last.extent, 4) * 4 == last.extent;
  const int64_t depth = is_byte_dot ? 4 : machine.dot_depth;
  if (!last.extent.is_constant() || last.extent.value() % depth != 0 || stride_of(other.dim, last.name) != Dim(1) ||
      !draft.kernel.varies(packed, last.name)) {
    return false;
  }
  draft.nest().split(product.loops, product.loops.size() - 1, depth);
  return true;
}

}  // namespace

std::optional<Draft> pack_factor(Draft& draft, const Machine& machine,
                                 const std::function<Pointer(const Dim&)>& allocate) {
  Kernel& kernel = draft.kernel;
  const std::vector<size_t> reductions = kernel.reductions();
  if (reductions.size() != 1 || kernel.terms[reductions[0]].loops.empty()) return std::nullopt;
  Term& reduction = kernel.terms[reductions[0]];
  const bool is_tile = kernel.family == Family::tile;
  const Loop vector = is_tile ? kernel.loop(kernel.vector_loop) : reduction.loops.back();
  const std::optional<size_t> factor = factor_to_pack(draft, vector);
  if (!factor) return std::nullopt;
  Term& load = kernel.terms[*factor];
  const size_t side = kernel.beneath_blends(reduction.operands[1]) == *factor ? 1 : 0;
  const size_t other = reduction.operands[1 - side];

  Packing packing{used_by(kernel.loops, load.dim), vector, vector.extent, {}};
  if (is_tile && !kernel.varies(other, vector.name)) {
    // A few columns get a narrower panel.
    kernel.panel = machine.panel;
    while (kernel.panel > wasm_machine.lanes && proves_at_most(vector.extent, kernel.panel / 2)) kernel.panel /= 2;
    if (machine.integer_lanes != 0 && is_integer(load.element) && byte_size(load.element) <= 4)
      kernel.panel = machine.integer_lanes;
    packing.width = kernel.panel;
    kernel.dot = split_for_dot(draft, reduction, *factor, kernel.terms[other], machine);
  }
  packing.summed = used_by(reduction.loops, load.dim);
  for (const Loop& tap : kernel.blended_taps(reduction.operands[side])) packing.summed.push_back(tap);
  std::erase(packing.outer, vector);
  std::erase(packing.summed, vector);
  if (kernel.dot) {
    packing.depth = {packing.summed.back()};
    packing.summed.pop_back();
  }

  Memory& memory = draft.memories[load.buffer];
  std::optional<Draft> packer;
  if (is_regular_constant(draft, load)) {
    memory.constant = pack_constant(memory.constant, load.dim, packing, draft.names);
    kernel.has_small_weights = kernel.dot && packing.depth[0].extent == Dim(4) && are_small(memory.constant);
  } else {
    const Pointer buffer = allocate(product(packing.shape()) * byte_size(load.element));
    packer = packing_kernel(draft, load, packing, buffer);
    memory = {.pointer = buffer};
  }
  const Dim panel = floor_divide(vector.variable(), packing.width);
  load.dim = packing.address(panel, vector.variable() - panel * packing.width);
  // The dot product's depth stays a loop of its own.
  reduction.loops.resize(reduction.loops.size() - packing.depth.size());
  draft.nest().merge(reduction.loops);
  reduction.loops.insert(reduction.loops.end(), packing.depth.begin(), packing.depth.end());
  return packer;
}

}  // namespace sylvite
