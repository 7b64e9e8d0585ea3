#include "engine/ops/window.h"

#include <algorithm>
#include <utility>

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

constexpr int64_t first_spatial = 2;

/// How a window slides along one axis.
struct Slide {
  int64_t axis, stride, dilation;
  Dim kernel, before, after;
  Dim count = 0;     ///< Of positions.
  Dim overhang = 0;  ///< How far the last window passes the padding.

  [[nodiscard]] Dim reach() const { return (kernel - 1) * dilation + 1; }
  void share_padding(const Dim& total, bool odd_at_end) {
    before = odd_at_end ? floor_divide(total, 2) : total - floor_divide(total, 2);
    after = total - before;
  }
};
using Slides = std::vector<Slide>;

template <typename List>
List or_default(List list, size_t rank, int64_t value, std::string_view what) {
  if (!list.empty() && list.size() != rank) fail("{} spatial axes cannot take the {} {}", rank, what, bracketed(list));
  list.resize(rank, value);
  return list;
}

Slides given_slides(Value x, const Shape& kernel, const Window& window) {
  const size_t rank = kernel.size();
  if (rank == 0 || x.rank() != first_spatial + std::ssize(kernel)) {
    fail("the kernel {} does not fit {}", bracketed(kernel), x.type());
  }
  const Ints strides = or_default(window.strides, rank, 1, "strides");
  const Ints dilations = or_default(window.dilations, rank, 1, "dilations");
  const Shape before = or_default(window.before, rank, 0, "pads");
  const Shape after = or_default(window.after, rank, 0, "pads");
  Slides slides;
  for (int64_t i = 0; i < std::ssize(kernel); ++i) {
    if (strides[i] < 1 || dilations[i] < 1 || proves_at_most(kernel[i], 0)) {
      fail("kernel sizes, strides and dilations must be positive");
    }
    slides.push_back({first_spatial + i, strides[i], dilations[i], kernel[i], before[i], after[i]});
  }
  return slides;
}

Slides place_windows(Value x, const Shape& kernel, const Window& window) {
  Slides slides = given_slides(x, kernel, window);
  for (Slide& slide : slides) {
    const Dim& size = x.size(slide.axis);
    if (window.padding != Padding::given) {
      slide.count = ceil_divide(size, slide.stride);
      slide.share_padding(maximum((slide.count - 1) * slide.stride + slide.reach() - size, 0),
                          window.padding == Padding::same_upper);
      continue;
    }
    const Dim room = slide.before + size + slide.after - slide.reach();
    slide.count = (window.round_up ? ceil_divide(room, slide.stride) : floor_divide(room, slide.stride)) + 1;
    if (window.round_up) {
      // A last window that would start after the data is dropped.
      slide.count = slide.count - is_less(slide.before + size - 1, (slide.count - 1) * slide.stride);
      slide.overhang = maximum((slide.count - 1) * slide.stride - room, 0);
    }
    check(x.graph(), is_less(0, slide.count),
          formatted("the window {} is larger than the padded input {}", bracketed(kernel), bracketed(x.shape())));
  }
  return slides;
}

/// The windows over `x`, with `fill` in the padding. Their axes come last.
Value windows(Value x, const Slides& slides, double fill) {
  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  Ints axes;
  Ints strides;
  Ints dilations;
  Shape counts;
  Shape kernel;
  for (const Slide& slide : slides) {
    before[slide.axis] = slide.before;
    after[slide.axis] = slide.after + slide.overhang;
    axes.push_back(slide.axis);
    strides.push_back(slide.stride);
    dilations.push_back(slide.dilation);
    counts.push_back(slide.count);
    kernel.push_back(slide.kernel);
  }
  return unfold(pad(x, before, after, fill), axes, counts, kernel, strides, dilations);
}

Value pool(Function function, Value x, const Slides& slides) {
  const Ints axes = axis_range(x.rank(), x.rank() + std::ssize(slides));
  const double fill = identity_of(function, x.element()).value().as_real();
  return squeeze(reduce(function, windows(x, slides, fill), axes), axes);
}

Shape kernel_of(Value weights, int64_t groups) {
  if (weights.rank() <= first_spatial || groups < 1 || weights.size(0).value() % groups != 0) {
    fail("{} are not the weights of a convolution in {}", weights.type(), counted(groups, "group"));
  }
  return {weights.shape().begin() + first_spatial, weights.shape().end()};
}

Value convolve(Value x, Value weights, Value bias, const Window& window, int64_t groups) {
  const Slides slides = place_windows(x, kernel_of(weights, groups), window);
  const Dim& inputs = weights.size(1);
  const Dim outputs = floor_divide(weights.size(0), groups);
  Shape shape = x.shape();
  shape[1] = inputs * groups;
  const Value patches = windows(expect_shape(x, shape, "the input of the convolution"), slides, 0);
  const std::string places = std::string("stuvwxyz").substr(0, slides.size());
  const std::string taps = std::string("STUVWXYZ").substr(0, slides.size());
  const auto letters = [&](std::string_view left, std::string_view right, std::string_view result) {
    return formatted("n{0}{3}{4},{1}{4}->n{2}{3}", left, right, result, places, taps);
  };
  Value y;
  if (groups == 1) {
    y = contract(patches, weights, letters("c", "mc", "m"));
  } else if (inputs == 1 && outputs == 1) {
    y = contract(patches, squeeze(weights, {1}), letters("c", "c", "c"));
  } else {
    const Value grouped = regroup(patches, 1, 1, {groups, inputs});
    y = contract(grouped, regroup(weights, 0, 1, {groups, outputs}), letters("gc", "gmc", "gm"));
    y = regroup(y, 1, 2, {weights.size(0)});
  }
  return bias ? y + along_axis(expect_shape(bias, {weights.size(0)}, "the bias"), y, 1) : y;
}

/// A transposed convolution. The outputs at each remainder of the stride, or phase, see every stride-th tap of the
/// kernel. So it is one plain convolution with channels for each phase, which are then interleaved.
Value convolve_phases(Value x, Value weights, const Slides& slides, int64_t groups) {
  const Dim& outputs = weights.size(1);
  // [groups, outputs, inputs, taps...], with each axis's phases going in after the groups.
  Value parts = swap_axes(regroup(weights, 0, 1, {groups, floor_divide(weights.size(0), groups)}), 1, 2);
  Window window;
  Shape phases{groups};
  Shape starts(first_spatial, 0);
  for (const Slide& slide : slides) {
    const int64_t axis = slide.axis + std::ssize(phases);
    const int64_t spread = slide.stride == 1 ? 1 : slide.dilation;
    const Dim taps = slide.stride == 1 ? slide.kernel : ceil_divide(slide.reach(), slide.stride);
    Shape after(parts.rank(), 0);
    Ints steps(parts.rank(), 1);
    after[axis] = taps * slide.stride - (slide.kernel - 1) * spread - 1;
    steps[axis] = spread;
    parts = regroup(pad(parts, Shape(parts.rank(), 0), after, 0, steps), axis, 1, {taps, slide.stride});
    parts = move_axis(flip(parts, {axis}), axis + 1, std::ssize(phases));
    phases.emplace_back(slide.stride);
    const Dim first = floor_divide(slide.before, slide.stride);
    window.dilations.push_back(slide.dilation / spread);
    window.before.push_back((taps - 1) * window.dilations.back() - first);
    window.after.push_back(ceil_divide(slide.before + slide.count, slide.stride) - x.size(slide.axis));
    starts.push_back(slide.before - first * slide.stride);
  }
  phases.push_back(outputs);
  Value y =
      regroup(convolve(x, regroup(parts, 0, std::ssize(phases), {product(phases)}), {}, window, groups), 1, 1, phases);
  Shape shape{x.size(0), outputs * groups};
  for (const Slide& slide : slides) {
    // The phases before this one have gone, so its places are always this far from the end.
    const int64_t axis = y.rank() - 2 - (x.rank() - 1 - slide.axis);
    y = move_axis(y, 2, axis + 1);
    y = regroup(y, axis, 2, {y.size(axis) * slide.stride});
    shape.push_back(slide.count);
  }
  return slice(regroup(y, 1, 2, {shape[1]}), starts, Ints(x.rank(), 1), shape);
}

}  // namespace

Value conv(Value x, Value weights, Value bias, const Window& window, int64_t groups) {
  return composite("Conv", {x, weights, bias}, [&] { return convolve(x, weights, bias, window, groups); },
                   {.steps = window.strides, .dilations = window.dilations});
}

Value conv_transpose(Value x, Value weights, Value bias, const Window& window, int64_t groups, Shape extra,
                     const Shape& sizes) {
  const auto build = [&] {
    Slides slides = given_slides(x, kernel_of(weights, groups), window);
    extra = or_default(extra, slides.size(), 0, "output padding");
    if (!sizes.empty()) or_default(sizes, slides.size(), 0, "output shape");
    for (Slide& slide : slides) {
      const size_t i = slide.axis - first_spatial;
      const Dim whole = (x.size(slide.axis) - 1) * slide.stride + slide.reach() + extra[i];
      slide.count = whole - slide.before - slide.after;
      if (sizes.empty() && window.padding == Padding::given) continue;
      slide.count = sizes.empty() ? x.size(slide.axis) * slide.stride : sizes[i];
      slide.share_padding(maximum(whole - slide.count, 0), window.padding == Padding::same_upper);
    }
    const Value y = convolve_phases(x, weights, slides, groups);
    return bias ? y + along_axis(expect_shape(bias, {y.size(1)}, "the bias"), y, 1) : y;
  };
  return composite("ConvTranspose", {x, weights, bias}, build,
                   {.steps = window.strides, .dilations = window.dilations});
}

Value max_pool(Value x, const Shape& kernel, const Window& window) {
  return composite("MaxPool", {x}, [&] { return pool(Function::maximum, x, place_windows(x, kernel, window)); },
                   {.steps = window.strides, .dilations = window.dilations, .shape = kernel});
}

Value max_pool_positions(Value x, const Shape& kernel, const Window& window) {
  const Slides slides = place_windows(x, kernel, window);
  const Ints axes = axis_range(x.rank(), x.rank() + std::ssize(slides));
  const Value seen = windows(x, slides, Scalar::lowest(x.element()).as_real());
  const Value positions =
      windows(reshape(cast(iota(x.graph(), product(x.shape())), Element::int32), x.shape()), slides, size_limit);
  const Value is_largest = logical_or(equal(seen, reduce_max(seen, axes)), is_nan(seen));
  return squeeze(reduce_min(select(is_largest, positions, size_limit), axes), axes);
}

Value tap_positions(Value x, const Shape& kernel, const Window& window, int64_t axis) {
  const Slide slide = place_windows(x, kernel, window).at(axis);
  const auto line = [&](const Dim& count, int64_t step) {
    const Value steps = iota(x.graph(), count) * dim_value(x.graph(), step);
    return with_rank(unsqueeze(steps, axis_range(1, std::ssize(kernel) - axis)), std::ssize(kernel));
  };
  const Value taps = flatten_all(broadcast(line(slide.kernel, slide.dilation), kernel));
  return unsqueeze(taps, axis_range(1, std::ssize(kernel) + 1)) + line(slide.count, slide.stride) -
         dim_value(x.graph(), slide.before);
}

Value sum_pool(Value x, const Shape& kernel, const Window& window) {
  return pool(Function::add, x, place_windows(x, kernel, window));
}

Shape unpooled_shape(Value x, const Shape& kernel, const Window& window) {
  Shape shape = x.shape();
  for (const Slide& slide : given_slides(x, kernel, window)) {
    shape[slide.axis] = (shape[slide.axis] - 1) * slide.stride + slide.reach() - slide.before - slide.after;
  }
  return shape;
}

Value add_windows(Value columns, const Shape& sizes, const Shape& kernel, const Window& window) {
  // The windows over a tensor of positions say where each element goes. The padding goes to a spare first place.
  Graph& graph = columns.graph();
  const Dim area = product(sizes);
  const Value numbered = with_rank(reshape(iota(graph, area) + 1, sizes), first_spatial + std::ssize(sizes));
  const Value places = flatten(windows(numbered, place_windows(numbered, kernel, window), 0), numbered.rank());
  const Dim channels = floor_divide(columns.size(1), product(kernel));
  const Value rows =
      expect_shape(columns, {columns.size(0), channels * product(kernel), places.size(0)}, "the columns");
  const Value updates = transpose(regroup(rows, 1, 1, {channels, product(kernel)}), {3, 2, 0, 1});
  const Value empty = zeros(graph, {columns.element(), {area + 1, columns.size(0), channels}});
  const Value sums = narrow(scatter(empty, unsqueeze(places, {-1}), updates, Function::add), 0, 1, area);
  return regroup(move_axis(sums, 0, 2), 2, 1, sizes);
}

Value average_pool(Value x, const Shape& kernel, const Window& window, bool count_padding) {
  const auto build = [&] {
    const Slides slides = place_windows(x, kernel, window);
    // Without dilations, onnxruntime agrees with PyTorch, where such models come from.
    const bool is_disputed =
        count_padding && std::ranges::any_of(slides, [](const Slide& slide) { return slide.dilation > 1; });
    // The number of elements in each window, as a product over the axes. An overhang never counts.
    Value count = scalar_like(x, 1);
    for (Slide slide : slides) {
      if (is_disputed) {
        check(x.graph(), is_less(slide.overhang, 1),
              "a dilated window hangs over the end, which ONNX counts as padding and onnxruntime does not; "
              "give pads that cover it, or count_include_pad = 0");
      }
      Shape line(x.rank(), 1);
      line[slide.axis] = x.size(slide.axis);
      if (count_padding)
        line[slide.axis] = line[slide.axis] + std::exchange(slide.before, 0) + std::exchange(slide.after, 0);
      const bool is_whole = slide.before == 0 && slide.after == 0 && slide.overhang == 0;
      count = count * (is_whole ? dim_value(x.graph(), slide.kernel, x.element())
                                : pool(Function::add, broadcast(scalar_like(x, 1), line), {slide}));
    }
    return pool(Function::add, x, slides) / count;
  };
  return composite("AveragePool", {x}, build,
                   {.steps = window.strides, .dilations = window.dilations, .shape = kernel});
}

}  // namespace sylvite
