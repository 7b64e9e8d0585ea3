// Layers of detectors, which read an image at places that the network has chosen.
#pragma once

#include "engine/ops/window.h"

namespace sylvite {

struct RegionPooling {
  Shape bins;                         ///< Down and across.
  int64_t samples = 0;                ///< Along each side of a bin. With 0, about one for each pixel.
  Function function = Function::add;  ///< A mean, or the largest of the weighted pixels.
  double least_side = -infinity;
};

/// `corners` is [regions, 4], as left, top, right and bottom in pixels, and `images` says which of the batch each is
/// in.
Value pool_regions(Value x, Value corners, Value images, const RegionPooling& pooling);

/// A convolution whose taps are moved by `offsets`, [batch, offset groups * taps * axes, places...], and scaled by the
/// optional `mask`, [batch, offset groups * taps, places...].
Value deformable_conv(Value x, Value weights, Value bias, Value offsets, Value mask, const Window& window,
                      int64_t groups, int64_t offset_groups);

}  // namespace sylvite
