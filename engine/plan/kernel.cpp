#include "engine/plan/kernel.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/ir/text.h"

namespace sylvite {

using nlohmann::json;

// nlohmann/json finds these by argument-dependent lookup.
// NOLINTBEGIN(misc-use-internal-linkage)
void to_json(json& out, const Dim& dim) { out = format_as(dim); }
void from_json(const json& in, Dim& dim) { dim = parse_dim(in.get<std::string>()); }
void to_json(json& out, const Scalar& scalar) { out = {scalar.element(), scalar.bits()}; }
void from_json(const json& in, Scalar& scalar) {
  scalar = reinterpret(Scalar::integer(Element::uint64, in.at(1).get<int64_t>()), in.at(0).get<Element>());
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Loop, name, extent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Term, kind, element, operands, function, buffer, dim, number, loops, order, matrix)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, loops, terms, family, vector_loop, panel, dot, has_small_weights, streams,
                                   splits, is_exact, vectors, buffer_count, size_count)
// NOLINTEND(misc-use-internal-linkage)

std::string serialize(const Kernel& kernel) { return json(kernel).dump(); }
Kernel deserialize_kernel(std::string_view text) { return json::parse(text).get<Kernel>(); }

bool Kernel::varies(size_t term, const std::string& loop) const {
  std::vector<bool> feeds(term + 1);
  feeds[term] = true;
  for (size_t i = term + 1; i-- > 0;) {
    if (!feeds[i]) continue;
    if (depends_on(terms[i].dim, loop)) return true;
    for (const size_t operand : terms[i].operands) feeds[operand] = true;
  }
  return false;
}

std::vector<size_t> Kernel::reductions() const {
  std::vector<size_t> found;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (terms[i].kind == Term::Kind::reduce) found.push_back(i);
  }
  return found;
}

bool Kernel::is_row_loop(const std::string& loop) const {
  return std::ranges::any_of(reductions(), [&](size_t term) { return varies(term, loop); });
}

bool Kernel::is_blend_loop(const std::string& loop) const {
  return std::ranges::any_of(
      terms, [&](const Term& term) { return term.kind == Term::Kind::blend && depends_on(term.dim, loop); });
}

size_t Kernel::beneath_blends(size_t term) const {
  return terms[term].kind == Term::Kind::blend ? beneath_blends(terms[term].operands[0]) : term;
}

Loops Kernel::blended_taps(size_t term) const {
  Loops taps;
  for (; terms[term].kind == Term::Kind::blend; term = terms[term].operands[0]) taps.push_back(terms[term].loops[0]);
  return taps;
}

const Loop& Kernel::loop(const std::string& name) const { return *std::ranges::find(loops, name, &Loop::name); }

Dim panel_count(const Dim& columns, const Dim& width) {
  constexpr int64_t many = 10;
  const Dim count = ceil_divide(columns, width);
  const bool is_awkward =
      count.is_constant() && count.value() > many && count.value() % 2 != 0 && count.value() % 3 != 0;
  return is_awkward ? count + 1 : count;
}

std::string_view format_as(Family family) {
  static constexpr std::array names{"map", "row", "column", "tile", "scatter", "scalar"};
  return names.at(static_cast<size_t>(family));
}

}  // namespace sylvite
