// ONNX's operators on signals: Fourier transforms, and the windows and filters that go with them.
#include <numbers>

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/fourier.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/ops/transcendental.h"

namespace sylvite::onnx {
namespace {

/// The last axis of `x` holds one part or two, and the one before it is cut or padded to `length`.
Complex parts_of(Value x, const Dim& length) {
  if (x.rank() < 2 || (x.size(-1) != 1 && x.size(-1) != 2)) fail("{} is not a real or a complex signal", x.type());
  Shape after(x.rank(), 0);
  after[x.axis(-2)] = length - x.size(-2);
  const Value fitted = pad(x, Shape(x.rank(), 0), after, 0);
  return {element_at(fitted, -1, 0), x.size(-1) == 2 ? element_at(fitted, -1, 1) : Value{}};
}

Value transform(Value x, const Dim& length, bool one_sided, bool inverse) {
  return in_working_type(x, [&](Value wide) {
    const Dim count = one_sided && !inverse ? floor_divide(length, 2) + 1 : length;
    const auto [real, imaginary] = fourier(parts_of(wide, length), count, inverse);
    const Value pairs = stack({real, imaginary}, -1);
    return inverse ? pairs / dim_value(x.graph(), length, wide.element()) : pairs;
  });
}

/// The real signal whose spectrum starts with `x`. A frequency that has a mirror image counts twice.
Value inverse_of_half(Value x, const Dim& length) {
  const Value twice = unsqueeze(iota(x.graph(), x.size(-2)), {1}) * 2;
  const Value size = dim_value(x.graph(), length);
  const Value copies = select(equal(twice, 0), 1, sign(size - twice) + 1);
  return narrow(transform(x * cast(copies, x.element()), length, false, true), -1, 0, 1);
}

Value import_dft(Call& call) {
  const int64_t axis = call.opset < 20 ? call.integer("axis", 1) : call.optional(2) ? call.offset(2).value() : -2;
  const Value x = move_axis(call[0], axis, -2);
  const bool inverse = call.flag("inverse");
  const bool one_sided = call.flag("onesided");
  const Dim length = call.optional(1) ? call.size(1) : inverse && one_sided ? 2 * (x.size(-2) - 1) : x.size(-2);
  return move_axis(inverse && one_sided ? inverse_of_half(x, length) : transform(x, length, one_sided, inverse), -2,
                   axis);
}

Value import_stft(Call& call) {
  const Value x = call[0].rank() == 2 ? unsqueeze(call[0], {-1}) : call[0];
  const int64_t step = call.size(1).value();
  const Dim length = call.optional(3) ? call.size(3) : call.optional(2) ? call[2].size(0) : x.size(1);
  const Value frames = unfold(x, {1}, {floor_divide(x.size(1) - length, step) + 1}, {length}, {step}, {1});
  const Value shaped = call.optional(2) ? frames * expect_shape(call[2], {length}, "the window") : frames;
  return transform(swap_axes(shaped, -1, -2), length, call.flag("onesided", true), false);
}

/// A sum of cosines, of 0, 1, ... turns over the window.
Value cosine_window(Call& call, const std::vector<double>& factors) {
  const Dim size = call.size(0);
  const Value period = dim_value(call.graph, call.flag("periodic", true) ? size : size - 1, Element::float64);
  const Value angles = cast(iota(call.graph, size), Element::float64) * (2 * std::numbers::pi) / period;
  Value sum = scalar_like(angles, 0);
  double turns = 0;
  for (const double factor : factors) sum = sum + cos(angles * turns++) * factor;
  return cast(sum, call.element("output_datatype", Element::float32));
}

Value import_hamming_window(Call& call) {
  if (call.opset < 29) return cosine_window(call, {25.0 / 46, -21.0 / 46});
  return cosine_window(call, {call.real("alpha", 0.54), -call.real("beta", 0.46)});
}

/// Triangles whose corners are evenly spaced in log(1 + hertz / 700), and rounded down to whole bins.
Value import_mel_weights(Call& call) {
  constexpr double knee = 700;
  const Dim bands = call.size(0);
  const auto real = [&](size_t position) { return cast(reshape(call[position], {}), Element::float64); };
  const Value low = log1p(real(3) / knee);
  const Value step = (log1p(real(4) / knee) - low) / (real(0) + 2);
  const Value hertz = expm1(cast(iota(call.graph, bands + 2), Element::float64) * step + low) * knee;
  const Value corners = floor((real(1) + 1) * hertz / real(2));
  const Value peak = narrow(corners, 0, 1, bands);
  const Value bins = unsqueeze(cast(iota(call.graph, floor_divide(call.size(1), 2) + 1), Element::float64), {1});
  const Value foot = select(less(bins, peak), narrow(corners, 0, 0, bands), narrow(corners, 0, 2, bands));
  const Value weights = select(equal(bins, peak), 1, maximum(1 - abs(bins - peak) / abs(foot - peak), 0));
  return cast(weights, call.element("output_datatype", Element::float32));
}

}  // namespace

Operators signal_operators() {
  return {
      {"DFT", import_dft},
      {"STFT", import_stft},
      {"HannWindow", [](Call& call) { return cosine_window(call, {0.5, -0.5}); }},
      {"BlackmanWindow", [](Call& call) { return cosine_window(call, {0.42, -0.5, 0.08}); }},
      {"HammingWindow", import_hamming_window},
      {"MelWeightMatrix", import_mel_weights},
  };
}

}  // namespace sylvite::onnx
