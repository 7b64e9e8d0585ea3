#include "engine/plan/host_sizes.h"

#include <algorithm>
#include <utility>

#include "engine/ir/format.h"

namespace sylvite {
namespace {

struct CAlgebra {
  const std::map<std::string, std::string>& names;

  static std::string number(int64_t value) { return value == INT64_MIN ? "INT64_MIN" : std::to_string(value); }
  [[nodiscard]] std::string symbol(const std::shared_ptr<const Dim::Atom>& atom) const { return names.at(atom->name); }
  static std::string add(const std::string& a, const std::string& b) { return a + " + " + b; }
  static std::string multiply(const std::string& a, const std::string& b) { return a + " * " + b; }
  static std::string apply(Dim::Kind kind, const std::string& a, const std::string& b) {
    return formatted("sylvite_{}({}, {})", name_of(kind), a, b);
  }
};

}  // namespace

std::string c_expression(const Dim& dim, const std::map<std::string, std::string>& names) {
  return "(" + dim.interpret(CAlgebra{names}) + ")";
}

HostSizes::HostSizes(const Plan& plan)
    : plan_(plan), slot_offsets_(plan.stage_of_slot.size()), stages_(plan.stages.size() + 1) {
  for (const Port& input : plan.inputs) {
    for (const Dim& size : input.type.shape) {
      const std::optional<std::string> name = size.name();
      if (!name || !names_.emplace(*name, formatted("sizes[{}]", count_)).second) continue;
      symbols.push_back(*name);
      ++count_;
    }
  }
  for (const auto& [name, stage] : plan.stages) names_[name] = bound(stage);
  count_ += plan.stages.size() + plan.stack_count;
  for (const std::vector<Port>* ports : {&plan.inputs, &plan.outputs}) {
    for (const Port& port : *ports) limited(bytes_of(port.type));
  }
  for (const Dim& extent : plan.extents) limited(extent);
  lay_out_arenas();
}

void HostSizes::lay_out_arenas() {
  const std::vector<size_t>& stage_of_slot = plan_.stage_of_slot;
  Ints fixed_bytes(stage_of_slot.size());
  std::vector<std::set<std::string>> varying_bytes(stage_of_slot.size());
  for (size_t buffer = 0; buffer < plan_.buffers.size(); ++buffer) {
    const Dim& bytes = plan_.buffers[buffer];
    const size_t slot = plan_.slot_of_buffer[buffer];
    if (slot == Plan::in_registers) continue;
    if (bytes.is_constant()) fixed_bytes[slot] = std::max(fixed_bytes[slot], bytes.value());
    if (!bytes.is_constant()) varying_bytes[slot].insert(limited(bytes));
  }
  // Slots of fixed size come first, so that their offsets are numbers.
  int64_t fixed_end = 0;
  for (size_t slot = 0; slot < stage_of_slot.size(); ++slot) {
    if (!varying_bytes[slot].empty()) continue;
    slot_offsets_[slot] = std::to_string(fixed_end);
    fixed_end += ceil_divide(fixed_bytes[slot], alignment).value() * alignment;
  }
  for (Stage& stage : stages_) stage.arena_bytes = std::to_string(std::exchange(fixed_end, 0));
  for (size_t slot = 0; slot < stage_of_slot.size(); ++slot) {
    if (varying_bytes[slot].empty()) continue;
    const size_t stage = stage_of_slot[slot];
    std::string bytes = std::to_string(fixed_bytes[slot]);
    for (const std::string& other : varying_bytes[slot])
      bytes = derive(stage, formatted("sylvite_max({}, {})", bytes, other));
    slot_offsets_[slot] = stages_[stage].arena_bytes;
    stages_[stage].arena_bytes = derive(stage, formatted("{} + sylvite_align({})", slot_offsets_[slot], bytes));
  }
}

std::string HostSizes::bound(size_t stage) const { return formatted("sizes[{}]", symbols.size() + stage - 1); }

std::string HostSizes::derive(size_t stage, const std::string& expression) {
  const auto [entry, is_new] = stages_[stage].derived.emplace(expression, formatted("sizes[{}]", count_));
  if (is_new) {
    stages_[stage].statements += formatted("  {} = {};\n", entry->second, expression);
    ++count_;
  }
  return entry->second;
}

/// A product of sums multiplies out to very many terms. Horner's form, with each part kept, has few again.
std::string HostSizes::checked(size_t stage, const Dim& dim) {
  if (dim.is_constant()) return CAlgebra::number(dim.value());
  if (const Dim::Atom* const atom = dim.as_atom()) {
    if (atom->kind == Dim::Kind::symbol) return names_.at(atom->name);
    const std::string left = checked(stage, atom->arguments[0]);
    return derive(stage, CAlgebra::apply(atom->kind, left, checked(stage, atom->arguments[1])));
  }
  std::map<std::string, std::vector<Dim::Term>> by_last_factor;
  for (Dim::Term term : dim.terms()) {
    const std::string last = checked(stage, Dim({{{term.factors.back()}, 1}}));
    term.factors.pop_back();
    by_last_factor[last].push_back(std::move(term));
  }
  std::vector<std::string> parts;
  for (const auto& [last, terms] : by_last_factor) {
    const Dim rest(terms);
    parts.push_back(rest == 1 ? last : formatted("sylvite_multiply(&overflow, {}, {})", checked(stage, rest), last));
  }
  if (dim.offset() != 0) parts.push_back(CAlgebra::number(dim.offset()));
  return derive(stage, joined(parts, std::identity(), " + "));
}

std::string HostSizes::limited(const Dim& dim) {
  std::string name = (*this)(dim);
  Stage& stage = stages_[plan_.stage_of({dim})];
  if (stage.limited.insert(name).second && !proves_at_most(dim, size_limit)) {
    stage.statements += formatted("  overflow |= {} > INT32_MAX;\n", name);
  }
  return name;
}

std::string HostSizes::operator()(const Dim& dim) {
  const auto is_counter = [&](const std::string& name) { return counters_.contains(name); };
  return std::ranges::any_of(symbols_of({dim}), is_counter) ? c_expression(dim, names_)
                                                            : checked(plan_.stage_of({dim}), dim);
}

std::string HostSizes::counter(const std::string& symbol) {
  counters_.insert(symbol);
  return names_.emplace(symbol, formatted("trip{}", counters_.size())).first->second;
}

std::string HostSizes::measure() const {
  std::string text;
  std::vector<std::string> names;
  for (const Stage& stage : stages_) {
    text += formatted(
        "static int64_t {}(int64_t* sizes) {{\n  bool overflow = false;\n{}  return overflow ? -1 : {};\n}}\n",
        names.emplace_back(formatted("measure{}", names.size())), stage.statements, stage.arena_bytes);
  }
  return text + formatted("static const sylvite_measure measure[] = {{{}}};\n", joined(names));
}

}  // namespace sylvite
