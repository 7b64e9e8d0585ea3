// ONNX's operators that resize and sample images.
#include "engine/ops/resample.h"

#include <algorithm>
#include <cmath>

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

/// In the order of the names in `import_resize`.
enum class Mapping : uint8_t { half_pixel, symmetric, pytorch, corners, asymmetric, shifted, crop };

/// How one axis changes. The scale is a fraction, so that a position that is whole comes out whole.
struct Scaling {
  int64_t axis;
  Dim above, below;
  Dim size = 0;
  Value factor{};  ///< A scale from data. The fraction then only says which way the size goes.

  [[nodiscard]] double scale() const { return static_cast<double>(above.value()) / static_cast<double>(below.value()); }
  [[nodiscard]] Value unscaled(Value position) const {
    if (factor) return position / cast(factor, Element::float64);
    return position * dim_value(position.graph(), below, Element::float64) /
           dim_value(position.graph(), above, Element::float64);
  }
};

/// A scale of 0.7f means 7/10, as it did to the exporter: 10 elements become 7, and not 6.
Scaling from_scale(Value x, int64_t axis, double scale) {
  constexpr int64_t largest_plain_denominator = 1000;
  if (std::isnan(scale) || scale < 0x1p-24 || scale > 0x1p24) fail("cannot resize by {}", scale);
  const auto numerator = [&](int64_t below) { return std::round(scale * static_cast<double>(below)); };
  int64_t below = 1;
  while (static_cast<float>(numerator(below) / static_cast<double>(below)) != static_cast<float>(scale)) {
    below = below < largest_plain_denominator ? below + 1 : below * 2;
  }
  const auto above = static_cast<int64_t>(numerator(below));
  return {axis, above, below, floor_divide(x.size(axis) * above, below)};
}

std::vector<Scaling> from_scales(const Call& call, const Ints& axes, size_t position) {
  const Value x = call[0];
  const auto scales = call.entries(position);
  if (scales.size() != axes.size()) fail("{} do not fit {} axes", counted(scales.size(), "scale"), axes.size());
  std::vector<Scaling> scalings;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Value scale = cast(element_at(flatten_all(scales[i].first), 0, scales[i].second), Element::float32);
    if (const Tensor* const known = constant_of(scale)) {
      scalings.push_back(from_scale(x, axes[i], known->at(0).as_real()));
      continue;
    }
    check(less(0, scale), "a scale must be positive");
    const Dim size = call.scope.size_from(dim_value(call.graph, x.size(axes[i]), Element::float32) * scale, 0, false);
    scalings.push_back({axes[i], size, x.size(axes[i]), size, scale});
  }
  return scalings;
}

std::vector<Scaling> from_sizes(Value x, const Ints& axes, const Shape& sizes, size_t policy) {
  if (sizes.size() != axes.size()) fail("the sizes {} do not fit {} axes", bracketed(sizes), axes.size());
  std::vector<Scaling> scalings;
  for (size_t i = 0; i < axes.size(); ++i) scalings.push_back({axes[i], sizes[i], x.size(axes[i]), sizes[i]});
  if (policy == 0 || axes.empty()) return scalings;
  const auto [least, most] = std::ranges::minmax(scalings, {}, &Scaling::scale);
  const Scaling& common = policy == 1 ? least : most;
  for (Scaling& each : scalings) {
    each = {each.axis, common.above, common.below,
            floor_divide(2 * each.below * common.above + common.below, 2 * common.below)};
  }
  return scalings;
}

/// `start` and `end` are those of the crop, from 0 to 1.
Value source_positions(Value x, const Scaling& scaling, Mapping mapping, Value start, Value end) {
  const auto real = [&](const Dim& size) { return dim_value(x.graph(), size, Element::float64); };

  const Value steps = cast(iota(x.graph(), scaling.size), Element::float64);
  const Value source = real(x.size(scaling.axis));
  const Value size = real(scaling.size);
  const Value spread = steps * (source - 1) / maximum(size - 1, 1);
  const Value centred = scaling.unscaled(steps + 0.5) - 0.5;
  switch (mapping) {
    case Mapping::symmetric: return centred + (source - scaling.unscaled(size)) * 0.5;
    case Mapping::pytorch: return select(equal(size, 1), 0, centred);
    case Mapping::corners: return spread;
    case Mapping::asymmetric: return scaling.unscaled(steps);
    case Mapping::shifted: return scaling.unscaled(steps + 0.5);
    case Mapping::crop:
      return start * (source - 1) + (end - start) * select(equal(size, 1), (source - 1) * 0.5, spread);
    default: return centred;
  }
}

/// Whether each element is just repeated a whole number of times, which a view does better than a gather.
bool only_repeats(const Scaling& scaling, Mapping mapping, const Filter& filter) {
  using Rounding = Filter::Rounding;
  const bool rounds_to_nearest = filter.rounding == Rounding::half_down || filter.rounding == Rounding::half_up;
  const bool stays_in_cell = mapping == Mapping::asymmetric ? filter.rounding == Rounding::down
                                                            : mapping <= Mapping::pytorch && rounds_to_nearest;
  return filter.kind == Filter::Kind::nearest && stays_in_cell && !scaling.factor &&
         floor_divide(scaling.above, scaling.below) * scaling.below == scaling.above;
}

Value resize_axis(Value x, const Scaling& scaling, Mapping mapping, const Filter& filter) {
  if (scaling.above == scaling.below) return x;
  if (only_repeats(scaling, mapping, filter))
    return repeat_each(x, scaling.axis, floor_divide(scaling.above, scaling.below));
  return resample(x, scaling.axis, source_positions(x, scaling, mapping, {}, {}), filter);
}

/// Upsample, and Resize in opset 10.
Value import_upsample(Call& call) {
  Value x = call[0];
  if (const AttributeProto* listed = call.attribute("scales")) {
    const std::vector<float> scales(listed->reals.begin(), listed->reals.end());
    call.data = {x, constant(call.graph, Tensor::of({std::ssize(scales)}, scales))};
  }
  const auto kind = static_cast<Filter::Kind>(call.choice("mode", {"nearest", "linear"}));
  for (const Scaling& each : from_scales(call, axis_range(0, x.rank()), 1)) {
    // Upsample cannot shrink.
    const bool shrinks = kind == Filter::Kind::nearest && call.node.op_type == "Resize" && each.scale() < 1;
    const Filter filter{kind, shrinks ? Filter::Rounding::up : Filter::Rounding::down};
    x = resize_axis(x, each, Mapping::asymmetric, filter);
  }
  return x;
}

Value import_resize(Call& call) {
  if (call.opset < 11) return import_upsample(call);
  Value x = call[0];
  Filter filter{static_cast<Filter::Kind>(call.choice("mode", {"nearest", "linear", "cubic"})),
                static_cast<Filter::Rounding>(
                    call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
                call.real("cubic_coeff_a", Filter{}.cubic_slope)};
  filter.skips_outside = call.flag("exclude_outside");
  const auto mapping = static_cast<Mapping>(call.choice(
      "coordinate_transformation_mode", {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                         "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
  const bool antialias = call.flag("antialias") && filter.kind != Filter::Kind::nearest;
  const double outside = call.real("extrapolation_value", 0);
  const size_t policy = call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const Ints axes = call.axes_or_all(x);
  const bool has_sizes = call.optional(3) && product(call[3].shape()) != 0;
  const std::vector<Scaling> scalings =
      has_sizes ? from_sizes(x, axes, call.sizes(3), policy) : from_scales(call, axes, 2);
  const Value crop =
      mapping == Mapping::crop ? cast(reshape(call[1], {2 * std::ssize(axes)}), Element::float64) : Value{};

  Value is_outside = truth(call.graph, false);
  // Later axes first: a pass over the innermost axis is the slowest for each element, and images usually grow.
  for (int64_t i = std::ssize(scalings) - 1; i >= 0; --i) {
    const Scaling& each = scalings[i];
    filter.stretch = antialias && each.above != each.below && each.size != 0 ? std::max(1 / each.scale(), 1.0) : 1;
    if (!crop) {
      x = resize_axis(x, each, mapping, filter);
      continue;
    }
    const Value positions =
        source_positions(x, each, mapping, element_at(crop, 0, i), element_at(crop, 0, std::ssize(axes) + i));
    const Value last = dim_value(call.graph, x.size(each.axis) - 1, Element::float64);
    is_outside =
        logical_or(is_outside, along_axis(logical_or(less(positions, 0), less(last, positions)), x, each.axis));
    x = resample(x, each.axis, positions, filter);
  }
  return crop ? select(is_outside, cast(full(call.graph, {}, Scalar::real(Element::float64, outside)), x.element()), x)
              : x;
}

Value import_grid_sample(Call& call) {
  constexpr std::array kinds{Filter::Kind::linear, Filter::Kind::nearest, Filter::Kind::cubic};
  const size_t mode = call.choice("mode", {"linear", "nearest", "cubic", "bilinear", "nearest", "bicubic"});
  const auto outside = static_cast<Outside>(call.choice("padding_mode", {"zeros", "border", "reflection"}));
  return grid_sample(call[0], call[1], {kinds.at(mode % kinds.size())}, outside,
                     call.flag("align_corners") ? Coordinates::centres : Coordinates::edges);
}

Value import_affine_grid(Call& call) {
  const Shape shape = call.sizes(1);
  if (shape.size() < 3) fail("{} is not the shape of an image", bracketed(shape));
  return affine_grid(call[0], {shape.begin() + 2, shape.end()}, call.flag("align_corners"));
}

Value import_center_crop_pad(Call& call) {
  const Value x = call[0];
  const Ints axes = call.axes_or_all(x);
  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  for (const Scaling& each : from_sizes(x, axes, call.sizes(1), 0)) {
    const Dim growth = each.size - x.size(each.axis);
    before[each.axis] = floor_divide(maximum(growth, 0), 2) - floor_divide(maximum(-growth, 0), 2);
    after[each.axis] = growth - before[each.axis];
  }
  return pad(x, before, after, 0);
}

}  // namespace

Operators resample_operators() {
  return {
      {"Resize", {import_resize, "With `antialias` or a kept aspect ratio, the scales must be known when compiling."}},
      {"Upsample", import_upsample},
      {"GridSample", {import_grid_sample, "Up to 4 spatial axes."}},
      {"AffineGrid", import_affine_grid},
      {"CenterCropPad", import_center_crop_pad},
  };
}

}  // namespace sylvite::onnx
