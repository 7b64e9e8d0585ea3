#include "engine/rewrite/pattern.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/core.h"
#include "engine/ops/fold.h"

namespace sylvite {
namespace {

using Goals = std::vector<std::pair<const Pattern*, Value>>;

bool fits_at_top(const Pattern::Parts& parts, Value value) {
  if (parts.number) {
    const std::optional<Scalar> uniform = uniform_value(value);
    return uniform && uniform->as_real() == *parts.number &&
           std::signbit(uniform->as_real()) == std::signbit(*parts.number);
  }
  if (!parts.op) return true;
  const Attributes& attributes = value.attributes();
  return value.is(*parts.op) && value.index == 0 &&
         (parts.function == Function::none || parts.function == attributes.function) &&
         (parts.name.empty() || parts.name == attributes.text) &&
         (!parts.operands || parts.operands->size() == value.node->operands.size());
}

/// Matches all the goals, going back over the orders of operands until the guard is content.
bool solve(Goals goals, Match& match, const Guard& guard) {
  if (goals.empty()) return !guard || guard(match);
  const auto [pattern, value] = goals.back();
  goals.pop_back();
  if (const Value earlier = match.find(*pattern)) return earlier == value && solve(goals, match, guard);
  const Pattern::Parts& parts = pattern->parts();
  if (!fits_at_top(parts, value)) return false;
  match.values.emplace_back(&parts, value);
  const size_t count = parts.operands ? parts.operands->size() : 0;
  for (size_t turn = 0; turn < (traits(parts.function).commutes ? 2U : 1U); ++turn) {
    Goals more = goals;
    for (size_t i = 0; parts.operands && i < count; ++i) {
      more.emplace_back(&(*parts.operands)[i], value.operand((i + turn) % count));
    }
    if (solve(more, match, guard)) return true;
  }
  match.values.pop_back();
  return false;
}

}  // namespace

Value Match::find(const Pattern& part) const {
  const auto found = std::ranges::find(values, &part.parts(), [](const auto& entry) { return entry.first; });
  return found == values.end() ? Value{} : found->second;
}

Value Match::operator[](const Pattern& part) const {
  const Value value = find(part);
  if (!value) throw Error("it uses a value that its pattern does not match");
  return value;
}

bool Match::is_used_once(Value value) const {
  const auto found = uses.find(value);
  return found != uses.end() && found->second == 1;
}

std::optional<Match> match(const Pattern& pattern, Value root, const ValueMap<int>& uses, const Guard& guard) {
  if (!fits_at_top(pattern.parts(), root)) return std::nullopt;
  Match found{root, uses};
  return solve({{&pattern, root}}, found, guard) ? std::optional(found) : std::nullopt;
}

Value instantiate(const Pattern& pattern, const Match& match) {
  const Pattern::Parts& parts = pattern.parts();
  if (parts.number) return scalar_like(match.root, *parts.number);
  if (match.find(pattern) || parts.op != Op::map || !parts.operands) return match[pattern];
  std::vector<Operand> operands;
  for (const Pattern& operand : *parts.operands) {
    const std::optional<double> number = operand.parts().number;
    operands.push_back(number ? Operand(*number) : Operand(instantiate(operand, match)));
  }
  return map(parts.function, operands);
}

}  // namespace sylvite
