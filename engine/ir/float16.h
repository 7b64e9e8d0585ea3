// How float16 differs from float32, for code that converts one by its bits.
#pragma once

#include <cstdint>

namespace sylvite::float16 {

inline constexpr int mantissa_bits = 10;
inline constexpr int dropped_bits = 23 - mantissa_bits;
inline constexpr int extra_bias = 127 - 15;  ///< Of float32's exponent.
inline constexpr int exponent_bits = 0x7C00;

}  // namespace sylvite::float16
