#include "engine/plan/nest.h"

#include <algorithm>

namespace sylvite {

void Nest::replace(const Bindings& bindings) {
  for (Dim* dim : dims) *dim = substitute(*dim, bindings);
}

void Nest::split(Loops& loops, size_t position, const Dim& factor) {
  const Loop outer = names.loop(floor_divide(loops[position].extent, factor));
  const Loop inner = names.loop(factor);
  replace({{loops[position].name, outer.variable() * factor + inner.variable()}});
  loops[position] = inner;
  loops.insert(loops.begin() + static_cast<ptrdiff_t>(position), outer);
}

std::optional<Dim> Nest::useful_factor(const Loop& loop) const {
  const auto divides = [](const Dim& part, const Dim& whole) { return floor_divide(whole, part) * part == whole; };
  std::optional<Dim> found;
  for (const Dim* dim : dims) {
    for_each_atom(*dim, [&](const Dim::Atom& atom) {
      if (found || atom.kind != Dim::Kind::floor_divide) return;
      std::optional<Dim> stride = stride_of(atom.arguments[0], loop.name);
      if (!stride || *stride == 0) return;
      if (estimate(*stride) < 0) stride = -*stride;
      const Dim factor = floor_divide(atom.arguments[1], *stride);
      if (divides(*stride, atom.arguments[1]) && factor != 1 && factor != loop.extent && divides(factor, loop.extent)) {
        found = factor;
      }
    });
  }
  return found;
}

void Nest::remove_divisions(Loops& loops) {
  for (size_t position = 0; position < loops.size() && loops.size() < rank_limit;) {
    const std::optional<Dim> factor = useful_factor(loops[position]);
    if (factor) split(loops, position, *factor);
    position = factor ? 0 : position + 1;
  }
}

void Nest::merge(Loops& loops) {
  std::erase_if(loops, [](const Loop& loop) { return loop.extent == 1; });
  for (size_t inner = loops.size(); inner-- > 1;) {
    const Loop& outer = loops[inner - 1];
    const auto walks_as_one = [&](const Dim* dim) {
      const std::optional<Dim> fine = stride_of(*dim, loops[inner].name);
      return fine && stride_of(*dim, outer.name) == *fine * loops[inner].extent;
    };
    const Dim extent = outer.extent * loops[inner].extent;
    if (!std::ranges::all_of(dims, walks_as_one) || (extent.is_constant() && extent.value() > size_limit)) continue;
    const Loop merged = names.loop(extent);
    replace({{outer.name, 0}, {loops[inner].name, merged.variable()}});
    loops[inner - 1] = merged;
    loops.erase(loops.begin() + static_cast<ptrdiff_t>(inner));
  }
}

}  // namespace sylvite
