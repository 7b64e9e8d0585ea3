// Patterns over the graph, and the matcher.
#pragma once

#include <memory>
#include <optional>

#include "engine/ir/graph.h"

namespace sylvite {

/// A tree of nodes to look for. Copies of a pattern are the same pattern: used twice, it must match the same value,
/// and a Match tells which value that was.
class Pattern {
 public:
  struct Parts {
    std::optional<Op> op{};
    Function function = Function::none;
    std::string name{};
    std::optional<std::vector<Pattern>> operands{};  ///< Without them, any operands match.
    std::optional<double> number{};
  };

  /// Matches any value.
  Pattern() : Pattern(Parts{}) {}
  /// Matches a constant that has this number in every element.
  Pattern(double number) : Pattern(Parts{.number = number}) {}  // NOLINT(misc-explicit-constructor)

  /// Matches any node of a kind.
  static Pattern any(Op op) { return Pattern(Parts{.op = op}); }
  static Pattern node(Op op, std::vector<Pattern> operands) { return Pattern(Parts{.op = op, .operands = operands}); }
  /// Tries both orders of operands if the function commutes.
  static Pattern map(Function function, std::vector<Pattern> operands) {
    return Pattern(Parts{.op = Op::map, .function = function, .operands = operands});
  }
  /// Matches the first result of a composite, such as "ReLU".
  static Pattern call(std::string name, std::vector<Pattern> operands) {
    return Pattern(Parts{.op = Op::call, .name = std::move(name), .operands = operands});
  }

  [[nodiscard]] const Parts& parts() const { return *parts_; }

 private:
  explicit Pattern(Parts parts) : parts_(std::make_shared<const Parts>(std::move(parts))) {}
  std::shared_ptr<const Parts> parts_;
};

inline Pattern operator-(const Pattern& x) { return Pattern::map(Function::negate, {x}); }
inline Pattern operator+(const Pattern& a, const Pattern& b) { return Pattern::map(Function::add, {a, b}); }
inline Pattern operator-(const Pattern& a, const Pattern& b) { return Pattern::map(Function::subtract, {a, b}); }
inline Pattern operator*(const Pattern& a, const Pattern& b) { return Pattern::map(Function::multiply, {a, b}); }
inline Pattern operator/(const Pattern& a, const Pattern& b) { return Pattern::map(Function::divide, {a, b}); }

struct Match {
  Value root;
  const ValueMap<int>& uses;
  std::vector<std::pair<const Pattern::Parts*, Value>> values{};

  /// The value that a part of the pattern matched, or no value if it is not a part.
  [[nodiscard]] Value find(const Pattern& part) const;
  Value operator[](const Pattern& part) const;
  /// Whether nothing else needs the value, so that a rewrite removes it.
  [[nodiscard]] bool is_used_once(Value value) const;
};

using Guard = std::function<bool(const Match&)>;

/// The first way in which the pattern matches `root` and the guard, if there is one, agrees.
std::optional<Match> match(const Pattern& pattern, Value root, const ValueMap<int>& uses, const Guard& guard = {});

/// Builds what a pattern describes, from the values of a match. A view or a call has attributes that a pattern does
/// not give, so only maps can be built.
Value instantiate(const Pattern& pattern, const Match& match);

}  // namespace sylvite
