// The scalar functions that map and reduce nodes apply, and their properties.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "engine/ir/scalar.h"

namespace sylvite {

enum class Function : uint8_t {
  none,
  cast,
  reinterpret,
  negate,
  abs,
  floor,
  round,
  sqrt,
  exp,
  decay,  ///< exp(-|x|), more cheaply.
  log,
  tanh,
  erf,
  sin,
  cos,
  logical_not,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  power,
  minimum,
  maximum,
  equal,
  less,
  less_equal,
  logical_and,
  logical_or,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  select,
};

/// The element types that a function takes.
enum class Domain : uint8_t { any, number, real, integer, boolean };

struct FunctionTraits {
  std::string_view name;
  int arity;
  Domain domain;
  int cost;  ///< Roughly, in vector instructions.
  bool commutes = false;
  bool compares = false;
};

/// In the order of the enumeration.
inline constexpr std::array<FunctionTraits, 35> function_table{{
    {"none", 0, Domain::any, 0},
    {"cast", 1, Domain::any, 2},
    {"reinterpret", 1, Domain::number, 1},
    {"negate", 1, Domain::number, 1},
    {"abs", 1, Domain::number, 1},
    {"floor", 1, Domain::real, 1},
    {"round", 1, Domain::real, 1},
    {"sqrt", 1, Domain::real, 8},
    {"exp", 1, Domain::real, 25},
    {"decay", 1, Domain::real, 20},
    {"log", 1, Domain::real, 30},
    {"tanh", 1, Domain::real, 30},
    {"erf", 1, Domain::real, 25},
    {"sin", 1, Domain::real, 200},
    {"cos", 1, Domain::real, 200},
    {"not", 1, Domain::boolean, 1},
    {"add", 2, Domain::number, 1, true},
    {"subtract", 2, Domain::number, 1},
    {"multiply", 2, Domain::number, 1, true},
    {"divide", 2, Domain::number, 6},
    {"remainder", 2, Domain::real, 150},
    {"power", 2, Domain::real, 150},
    {"minimum", 2, Domain::any, 1},
    {"maximum", 2, Domain::any, 1},
    {"equal", 2, Domain::any, 1, true, true},
    {"less", 2, Domain::number, 1, false, true},
    {"less_equal", 2, Domain::number, 1, false, true},
    {"and", 2, Domain::boolean, 1, true},
    {"or", 2, Domain::boolean, 1, true},
    {"bit_and", 2, Domain::integer, 1, true},
    {"bit_or", 2, Domain::integer, 1, true},
    {"bit_xor", 2, Domain::integer, 1, true},
    {"shift_left", 2, Domain::integer, 20},
    {"shift_right", 2, Domain::integer, 20},
    {"select", 3, Domain::any, 1},
}};

constexpr const FunctionTraits& traits(Function function) { return function_table.at(static_cast<size_t>(function)); }
constexpr std::string_view format_as(Function function) { return traits(function).name; }

constexpr bool takes(Function function, Element element) {
  switch (traits(function).domain) {
    case Domain::number: return element != Element::boolean;
    case Domain::real: return is_float(element);
    case Domain::integer: return is_integer(element);
    case Domain::boolean: return element == Element::boolean;
    default: return true;
  }
}

/// These two take the type of their result as an attribute.
constexpr bool converts(Function function) { return function == Function::cast || function == Function::reinterpret; }

constexpr std::optional<Function> function_named(std::string_view name) {
  for (size_t row = 1; row < function_table.size(); ++row) {
    if (function_table[row].name == name) return static_cast<Function>(row);
  }
  return std::nullopt;
}

/// What reducing no elements gives, for the functions that can reduce.
inline std::optional<Scalar> identity_of(Function function, Element element) {
  if (function == Function::add) return Scalar::integer(element, 0);
  if (function == Function::multiply) return Scalar::integer(element, 1);
  if (function == Function::minimum) return Scalar::highest(element);
  if (function == Function::maximum) return Scalar::lowest(element);
  return std::nullopt;
}

}  // namespace sylvite
