// Convolution and pooling, over tensors whose axes are batch, channels and then any number of spatial ones.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// `same` pads so that a stride of 1 keeps the size; an odd pad goes at the end (upper) or the start (lower).
enum class Padding : uint8_t { given, same_upper, same_lower };

/// Each list has an entry for each spatial axis, or is empty for the default.
struct Window {
  Ints strides{};
  Ints dilations{};
  Shape before{};
  Shape after{};
  Padding padding = Padding::given;
  bool round_up = false;  ///< For pooling: keep a last window that hangs over the end.
};

/// `weights` is [output channels, input channels / groups, kernel...]. `bias` is optional.
Value conv(Value x, Value weights, Value bias, const Window& window = {}, int64_t groups = 1);

/// `weights` is [input channels, output channels / groups, kernel...]. `extra` lengthens the result at the end of
/// each axis. `sizes`, if given, decides the padding.
Value conv_transpose(Value x, Value weights, Value bias, const Window& window = {}, int64_t groups = 1,
                     Shape extra = {}, const Shape& sizes = {});

Value max_pool(Value x, const Shape& kernel, const Window& window = {});
/// Where in the flattened `x` the first of each window's maxima is, as int32.
Value max_pool_positions(Value x, const Shape& kernel, const Window& window);
Value sum_pool(Value x, const Shape& kernel, const Window& window = {});
Value average_pool(Value x, const Shape& kernel, const Window& window = {}, bool count_padding = false);
/// The position along one spatial axis that each tap of each window reads: [taps, places...], to broadcast.
Value tap_positions(Value x, const Shape& kernel, const Window& window, int64_t axis);
/// The smallest shape that pools to that of `x`.
Shape unpooled_shape(Value x, const Shape& kernel, const Window& window);

/// Adds up overlapping windows, [batch, channels * kernel elements, windows], in a tensor of these spatial sizes.
Value add_windows(Value columns, const Shape& sizes, const Shape& kernel, const Window& window);

}  // namespace sylvite
