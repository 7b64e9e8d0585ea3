// Rules that merge views and concats.
#include <algorithm>

#include "engine/ops/core.h"
#include "engine/passes/passes.h"

namespace sylvite {
namespace {

Value merge_transposes(const Match& match) {
  const Value inner = match.root.operand();
  Ints axes;
  for (const int64_t axis : match.root.attributes().axes) axes.push_back(inner.attributes().axes[axis]);
  return transpose(inner.operand(), axes);
}

bool moves_only_unit_axes(const Match& match) {
  Ints axes = match.root.attributes().axes;
  std::erase_if(axes, [&](int64_t axis) { return match.root.operand().size(axis) == 1; });
  return std::ranges::is_sorted(axes);
}

Value merge_slices(const Match& match) {
  const Attributes& outer = match.root.attributes();
  const Value inner = match.root.operand();
  Shape starts = inner.attributes().starts;
  Ints steps = inner.attributes().steps;
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    starts[axis] = starts[axis] + outer.starts[axis] * steps[axis];
    // A step this long is never taken.
    steps[axis] = std::clamp(steps[axis] * outer.steps[axis], -size_limit, size_limit);
  }
  return slice(inner.operand(), starts, steps, outer.shape);
}

/// Applies when the slice lies within one piece, or takes whole pieces.
Value slice_pieces(const Match& match) {
  const Attributes& cut = match.root.attributes();
  const Node& whole = *match.root.operand().node;
  const int64_t axis = whole.attributes.axes[0];
  if (cut.steps[axis] != 1) return {};
  const auto part_of = [&](Value piece, const Dim& start, const Dim& count) {
    Shape starts = cut.starts;
    Shape shape = cut.shape;
    starts[axis] = start;
    shape[axis] = count;
    return slice(piece, starts, cut.steps, shape);
  };
  Dim start = cut.starts[axis];
  Dim left = cut.shape[axis];
  Values taken;
  for (const Value piece : whole.operands) {
    const Dim& size = piece.size(axis);
    if (taken.empty() && proves_at_most(0, start) && proves_at_most(start + left, size))
      return part_of(piece, start, left);
    if (start != 0) {
      start = start - size;
    } else if (left != 0) {
      taken.push_back(piece);
      left = left - size;
    }
  }
  if (left != 0 || taken.empty()) return {};
  for (Value& piece : taken) piece = part_of(piece, 0, piece.size(axis));
  return concat(taken, axis);
}

Value flatten_concat(const Match& match) {
  const Ints& axes = match.root.attributes().axes;
  Values pieces;
  for (const Value piece : match.root.node->operands) {
    if (piece.is(Op::concat) && piece.attributes().axes == axes && match.is_used_once(piece)) {
      pieces.insert(pieces.end(), piece.node->operands.begin(), piece.node->operands.end());
    } else if (piece.size(axes[0]) != 0) {
      pieces.push_back(piece);
    }
  }
  return pieces.empty() || pieces == match.root.node->operands ? Value{} : concat(pieces, axes[0]);
}

}  // namespace

std::vector<Rule> view_rules() {
  const Pattern x;
  const auto twice = [&](Op op) { return Pattern::node(op, {Pattern::node(op, {x})}); };
  const auto reshape_x = [=](const Match& m) { return reshape(m[x], m.root.shape()); };

  return {
      {"merge reshapes", twice(Op::reshape), reshape_x},
      {"merge transposes", twice(Op::transpose), merge_transposes},
      {"merge broadcasts", twice(Op::broadcast), [=](const Match& m) { return broadcast(m[x], m.root.shape()); }},
      {"merge slices", twice(Op::slice), merge_slices},
      {"transpose unit axes", Pattern::node(Op::transpose, {x}), reshape_x, moves_only_unit_axes},
      {"slice a concat", Pattern::node(Op::slice, {Pattern::any(Op::concat)}), slice_pieces},
      {"flatten concats", Pattern::any(Op::concat), flatten_concat},
  };
}

}  // namespace sylvite
