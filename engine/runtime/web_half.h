// LLVM keeps a float16 in a float between the blocks of a WebAssembly kernel, and calls these two to convert it.
// The linker drops them from a module that does not.
#include <stdint.h>

typedef union {
  float real;
  uint32_t bits;
} sylvite_float;

// NOLINTBEGIN(bugprone-reserved-identifier): LLVM's names.
float __extendhfsf2(uint32_t half) {
  sylvite_float wide = {.bits = (half & 0x7FFF) << 13};
  wide.real *= 0x1p112F;
  wide.bits |= ((half & 0x7C00) == 0x7C00 ? 0x7F800000 : 0) | (half & 0x8000) << 16;
  return wide.real;
}

uint32_t __truncsfhf2(float value) {
  const uint32_t sign = (sylvite_float){value}.bits >> 16 & 0x8000;
  const sylvite_float size = {__builtin_fabsf(value)};
  if (!(size.real < 65520)) return sign | (__builtin_isnan(value) ? 0x7E00 : 0x7C00);
  // Adding a half rounds to a whole number of denormal steps.
  if (size.real < 0x1p-14F) return sign | ((sylvite_float){size.real + 0.5F}.bits & 0x7FF);
  return sign | (size.bits - (112U << 23) + 0xFFF + (size.bits >> 13 & 1)) >> 13;
}
// NOLINTEND(bugprone-reserved-identifier)
