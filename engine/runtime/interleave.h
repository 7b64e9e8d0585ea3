// Turns panels of 8-bit weights in which a column's products come in pairs into panels in which they come in fours.
#ifndef SYLVITE_INTERLEAVE_H
#define SYLVITE_INTERLEAVE_H

#include <stddef.h>
#include <stdint.h>

// A panel has up to 8 columns.
static inline void sylvite_interleave(void* weights, size_t bytes, size_t columns) {
  uint16_t* pairs = (uint16_t*)weights;
  for (; bytes >= 4 * columns; bytes -= 4 * columns, pairs += 2 * columns) {
    uint16_t old[16];  // NOLINT(modernize-avoid-c-arrays): this is C
    __builtin_memcpy(old, pairs, 4 * columns);
    for (size_t i = 0; i < 2 * columns; ++i) pairs[i] = old[(i % 2 * columns) + (i / 2)];
  }
}

#endif
