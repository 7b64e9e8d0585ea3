#include "engine/plan/half_weights.h"

#include <algorithm>
#include <cmath>

#include "engine/ir/float16.h"
#include "engine/plan/arrange.h"

namespace sylvite {
namespace {

using Kind = Term::Kind;

// This takes the least denormal to the least normal number.
constexpr double lift = 1 << float16::mantissa_bits;
// A copy of more weights might not fit in a browser's memory.
constexpr int64_t most_widened = 1 << 26;

/// The factor that is a float16 constant, unless something outside the kernel picks a part of it.
std::optional<size_t> half_weights(const Draft& draft) {
  const Kernel& kernel = draft.kernel;
  for (const Term& product : kernel.terms) {
    if (product.kind != Kind::reduce || product.operands.size() != 2) continue;
    const auto is_own = [&](const std::string& name) {
      return std::ranges::count(kernel.loops, name, &Loop::name) + std::ranges::count(product.loops, name, &Loop::name);
    };
    for (const size_t factor : product.operands) {
      const Term& load = kernel.terms[factor];
      if (load.kind == Kind::load && load.element == Element::float16 &&
          draft.memories[load.buffer].constant.is_defined() && std::ranges::all_of(symbols_of({load.dim}), is_own))
        return factor;
    }
  }
  return std::nullopt;
}

/// The bits of the weights times `lift`, unless one is then not finite. None of them is denormal.
std::optional<Tensor> lifted(const Tensor& weights) {
  static const std::vector<int16_t> table = [] {
    std::vector<int16_t> entries;
    for (int bits = 0; bits <= UINT16_MAX; ++bits) {
      const double half = reinterpret(Scalar::integer(Element::uint16, bits), Element::float16).as_real();
      entries.push_back(static_cast<int16_t>(Scalar::real(Element::float16, half * lift).bits()));
    }
    return entries;
  }();
  const Tensor result(Element::int16, weights.shape());
  std::ranges::transform(weights.values<uint16_t>(), result.values<int16_t>().begin(),
                         [](uint16_t bits) { return table[bits]; });
  const auto is_finite = [](int16_t bits) { return (bits & float16::exponent_bits) != float16::exponent_bits; };
  return std::ranges::all_of(result.values<int16_t>(), is_finite) ? std::optional(result) : std::nullopt;
}

/// With a load that gives the weights as float32. Lifted bits need only be moved to their places in one, and scaled.
Draft decoding(Draft draft, size_t load, const Tensor& weights) {
  std::vector<Term>& terms = draft.kernel.terms;
  terms[load].element = weights.element();
  draft.memories[terms[load].buffer].constant = weights;
  std::vector<Term> later(terms.begin() + static_cast<ptrdiff_t>(load) + 1, terms.end());
  terms.resize(load + 1);
  const auto convert = [&](Function function, Element to) { draft.add({Kind::map, to, {terms.size() - 1}, function}); };
  const auto apply = [&](Function function, const Scalar& number) {
    const size_t operand = draft.add({.kind = Kind::number, .element = number.element(), .number = number});
    draft.add({Kind::map, number.element(), {operand - 1, operand}, function});
  };
  if (weights.element() == Element::float16) {
    convert(Function::cast, Element::float32);
  } else {
    convert(Function::cast, Element::int32);
    apply(Function::multiply, Scalar::integer(Element::int32, 1 << float16::dropped_bits));
    apply(Function::bit_and, Scalar::integer(Element::int32, INT32_MIN | (INT16_MAX << float16::dropped_bits)));
    convert(Function::reinterpret, Element::float32);
    apply(Function::multiply, Scalar::real(Element::float32, std::ldexp(1 / lift, float16::extra_bias)));
  }
  const size_t added = terms.size() - 1 - load;
  for (Term& term : later) {
    for (size_t& operand : term.operands) operand += operand >= load ? added : 0;
    draft.add(std::move(term));
  }
  return draft;
}

Draft copying_kernel(const Draft& user, int64_t count, const Pointer& target) {
  Draft draft{.origins = user.origins, .names = user.names};
  const Dim position = draft.kernel.loops.emplace_back(draft.names.loop(count)).variable();
  const size_t load = draft.access({.kind = Kind::load, .dim = position}, {});
  draft.access({.kind = Kind::store, .operands = {load}, .dim = position}, {.pointer = target});
  return draft;
}

Draft first_trip(Draft draft, const Loops& loops) {
  for (const Loop& loop : loops) {
    std::erase(draft.kernel.loops, loop);
    for (Term& term : draft.kernel.terms) term.dim = substitute(term.dim, {{loop.name, 0}});
  }
  return draft;
}

}  // namespace

std::vector<Guarded> widen_weights(Draft draft, const Machine& machine,
                                   const std::function<Pointer(const Dim&)>& allocate) {
  const std::optional<size_t> factor = machine.lacks_half ? half_weights(draft) : std::nullopt;
  if (!factor) return {{std::move(draft)}};
  Term& load = draft.kernel.terms[*factor];
  Memory& memory = draft.memories[load.buffer];
  const Tensor weights = lifted(memory.constant).value_or(memory.constant);
  Loops users = draft.kernel.loops;
  std::erase_if(users, [&](const Loop& loop) { return draft.kernel.varies(*factor, loop.name); });
  if (users.empty() || weights.size() > most_widened) return {{decoding(std::move(draft), *factor, weights)}};

  // The vector loop has to stay.
  const bool can_be_single = std::ranges::count(users, draft.kernel.vector_loop, &Loop::name) == 0;
  const Dim is_single = can_be_single ? is_equal(product(extents_of(users)), 1) : 0;
  const Dim is_shared = 1 - is_single;
  std::vector<Guarded> drafts;
  if (is_single != 0) drafts.push_back({decoding(first_trip(draft, users), *factor, weights), is_single});
  memory = {.pointer = allocate(is_shared * weights.size() * byte_size(Element::float32))};
  drafts.push_back({decoding(copying_kernel(draft, weights.size(), memory.pointer), 0, weights), is_shared});
  arrange(drafts.back().draft, machine);
  load.element = Element::float32;
  draft.kernel.streams = false;
  drafts.push_back({std::move(draft), is_shared});
  return drafts;
}

}  // namespace sylvite
