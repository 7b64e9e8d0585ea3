#include "engine/plan/catalog.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/plan/arrange.h"
#include "engine/plan/host_scalar.h"
#include "engine/plan/pack.h"

namespace sylvite {
namespace {

using Kind = Term::Kind;

// Weights beyond this do not stay in the last cache from call to call.
constexpr size_t most_cached_bytes = 24 << 20;

template <typename T>
size_t position_in(std::vector<T>& list, const T& item) {
  const auto position = static_cast<size_t>(std::ranges::find(list, item) - list.begin());
  if (position == list.size()) list.push_back(item);
  return position;
}

/// Rewrites a kernel in terms of its own arguments, so that layers which differ only in their places and in their
/// symbolic sizes become the same kernel.
class Abstraction {
 public:
  explicit Abstraction(Shape& arguments) : arguments_(arguments) {}

  void rename(Loops& loops) {
    for (Loop& loop : loops) {
      const std::string name = "i" + std::to_string(variables_.size());
      variables_[loop.name] = Dim::symbol(name);
      loop = {name, argument(loop.extent)};
    }
  }

  /// The part of a dim that no loop changes.
  [[nodiscard]] Dim fixed_part(const Dim& dim) const {
    std::vector<Dim::Term> terms = dim.terms();
    std::erase_if(terms, [&](const Dim::Term& term) { return moves(Dim({term})); });
    return Dim(terms, dim.offset());
  }

  Dim abstract(const Dim& dim) {
    std::vector<Dim> moving_parts;
    Shape coefficients;
    for (const Dim::Term& term : dim.terms()) {
      Dim moving = 1;
      Dim coefficient = term.coefficient;
      for (const auto& atom : term.factors) {
        const Dim factor({{{atom}, 1}});
        if (moves(factor)) moving = moving * abstract(*atom);
        if (!moves(factor)) coefficient = coefficient * factor;
      }
      const size_t position = position_in(moving_parts, moving);
      coefficients.resize(moving_parts.size());
      coefficients[position] = coefficients[position] + coefficient;
    }
    // In the order of the new names, which unlike the old ones are the same for equal kernels.
    std::map<std::string, size_t> order;
    for (size_t i = 0; i < moving_parts.size(); ++i) order[format_as(moving_parts[i])] = i;
    Dim result = dim.offset();
    for (const auto& [text, i] : order) result = result + moving_parts[i] * argument(coefficients[i]);
    return result;
  }

 private:
  [[nodiscard]] bool moves(const Dim& dim) const {
    return std::ranges::any_of(symbols_of({dim}), [&](const std::string& name) { return variables_.contains(name); });
  }

  Dim abstract(const Dim::Atom& atom) {
    if (atom.kind == Dim::Kind::symbol) return variables_.at(atom.name);
    const Dim left = abstract(atom.arguments[0]);
    return Dim::atom(atom.kind, left, abstract(atom.arguments[1]));
  }

  Dim argument(const Dim& size) {
    return size.is_constant() ? size : Dim::symbol(size_name(position_in(arguments_, size)));
  }

  Shape& arguments_;
  Bindings variables_;
};

/// Not a scatter, whose order matters, nor a kernel in which every part would need the same total.
bool can_split(const Kernel& kernel) {
  if (kernel.family == Family::scatter || kernel.loops.empty()) return false;
  return kernel.reductions().empty() || kernel.is_row_loop(kernel.loops[0].name);
}

/// The work for one result. A product's tile shares its loads, and other terms cost a few multiply-adds each.
Dim work_for_each(const Kernel& kernel) {
  constexpr int64_t cost_of_term = 4;
  Dim work = 0;
  for (const Term& term : kernel.terms) {
    work = work + cost_of_term * std::max(traits(term.function).cost, 1);
    if (term.kind == Kind::reduce && (kernel.family == Family::tile || kernel.vector_loop.empty())) {
      work = work + product(extents_of(term.loops)) * (kernel.panel != 0 ? 1 : 2);
    }
  }
  return work;
}

/// Whether the kernel moves one run of memory unchanged.
bool is_plain_copy(const Kernel& kernel) {
  const auto is_run = [&](const Term& term) {
    return term.dim == (kernel.loops.empty() ? 0 : Dim::symbol(kernel.loops[0].name));
  };
  return kernel.terms.size() == 2 && kernel.terms[0].kind == Kind::load && kernel.loops.size() <= 1 &&
         kernel.store().element != Element::boolean && std::ranges::all_of(kernel.terms, is_run);
}

}  // namespace

void check_bytes(const Dim& bytes) {
  if (bytes.is_constant() && bytes.value() > size_limit) fail("a tensor of {} bytes is over the limit of 2 GiB", bytes);
}

Catalog::Catalog(Plan& plan, const Machine& machine, const Graph& graph) : plan_(plan), machine_(machine) {
  size_t bytes = 0;
  for_each_node(graph.body, [&](const Node& node) {
    if (!is_product(node)) return;
    for (const Value operand : computed_from(node))
      bytes += operand.is(Op::constant) ? operand.attributes().tensor.bytes().size() : 0;
  });
  is_large_ = bytes > most_cached_bytes;
}

Pointer Catalog::allocate(const Dim& bytes) {
  check_bytes(bytes);
  plan_.buffers.push_back(bytes);
  return {Pointer::Space::arena, plan_.buffers.size() - 1};
}

Pointer Catalog::weight(const Tensor& tensor) {
  const size_t hash = std::hash<std::string_view>{}(tensor.characters());
  for (auto [entry, end] = weights_by_hash_.equal_range(hash); entry != end; ++entry) {
    if (plan_.weights[entry->second].characters() == tensor.characters())
      return {Pointer::Space::weights, entry->second};
  }
  weights_by_hash_.emplace(hash, plan_.weights.size());
  plan_.weights.push_back(tensor);
  return {Pointer::Space::weights, plan_.weights.size() - 1};
}

void Catalog::launch(Draft draft, Steps& steps) {
  arrange(draft, machine_);
  const auto new_buffer = [&](const Dim& bytes) { return allocate(bytes); };
  if (std::optional<Draft> packer = pack_factor(draft, machine_, new_buffer)) {
    launch(std::move(*packer), steps);
  } else {
    draft.kernel.streams = draft.kernel.panel != 0 && is_large_;
  }
  for (Guarded& each : widen_weights(std::move(draft), machine_, new_buffer))
    steps.push_back(step_for(std::move(each)));
}

Step Catalog::step_for(Guarded guarded) {
  Draft& draft = guarded.draft;
  Kernel& kernel = draft.kernel;
  if (machine_.integer_lanes != 0) kernel.vectors = integer_vectors(kernel, machine_.integer_lanes);
  const Dim count = product(extents_of(kernel.loops));
  Step step{.kind = Step::Kind::kernel, .condition = guarded.condition, .text = joined(draft.origins)};
  step.work = count * work_for_each(kernel);
  kernel.splits = machine_.has_threads && can_split(kernel) && !proves_at_most(step.work, least_shared_work);
  Abstraction abstraction(step.sizes);
  const auto note_extents = [&](const Loops& loops) {
    for (const Loop& loop : loops) {
      if (!loop.extent.is_constant()) plan_.extents.push_back(loop.extent);
    }
  };
  for (const Loop& loop : kernel.loops) step.condition = minimum(step.condition, loop.extent);
  note_extents(kernel.loops);
  const auto vector_loop = std::ranges::find(kernel.loops, kernel.vector_loop, &Loop::name);
  abstraction.rename(kernel.loops);
  if (vector_loop != kernel.loops.end()) kernel.vector_loop = vector_loop->name;
  for (Term& term : kernel.terms) {
    if (term.kind == Kind::reduce && term.operands.size() == 2)
      step.flops = 2 * count * product(extents_of(term.loops));
    note_extents(term.loops);
    abstraction.rename(term.loops);
  }

  // The output comes first. Loads that differ in their fixed offset get a pointer each.
  step.pointers.resize(1);
  for (Term& term : kernel.terms) {
    if (term.kind == Kind::load || term.kind == Kind::store) {
      const Memory& memory = draft.memories[term.buffer];
      Pointer pointer = memory.constant.is_defined() ? weight(memory.constant) : memory.pointer;
      const Dim fixed = abstraction.fixed_part(term.dim);
      pointer.offset = pointer.offset + fixed * byte_size(term.element);
      term.dim = term.dim - fixed;
      term.buffer = term.kind == Kind::store ? 0 : step.pointers.size();
      step.pointers.resize(std::max(step.pointers.size(), term.buffer + 1));
      step.pointers[term.buffer] = pointer;
    }
    term.dim = abstraction.abstract(term.dim);
  }
  kernel.buffer_count = step.pointers.size();
  kernel.size_count = step.sizes.size();

  if (is_plain_copy(kernel)) {
    step.kind = Step::Kind::copy;
    step.sizes = {count * byte_size(kernel.store().element)};
  } else {
    if (suits_host(kernel)) kernel.family = Family::scalar;
    step.kernel = kernels_.emplace(serialize(kernel), plan_.kernels.size()).first->second;
    if (step.kernel == plan_.kernels.size()) plan_.kernels.push_back(std::move(kernel));
  }
  return step;
}

}  // namespace sylvite
