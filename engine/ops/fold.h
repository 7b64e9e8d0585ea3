// Constant folding, of numbers and of the symbolic sizes that small integer tensors hold.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// The elements of a constant, or null.
const Tensor* constant_of(Value value);
/// The elements of an integer or bool value, if they are known as numbers or in terms of sizes.
std::optional<Shape> known_dims(Value value);
/// The one number that every element of a constant, or of a view of one, equals bit for bit.
std::optional<Scalar> uniform_value(Value value);

/// An operand, or a new constant, that equals the result of a typed node. The node need not be in a region.
std::optional<Value> fold(const Node& node);

}  // namespace sylvite
