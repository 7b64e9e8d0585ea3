// The discrete Fourier transform, as matrix products.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

struct Complex {
  Value real;
  Value imaginary;  ///< Optional, in an operand.
};

/// The first `count` frequencies of the last axis. The inverse is not scaled.
Complex fourier(const Complex& signal, const Dim& count, bool inverse);

}  // namespace sylvite
