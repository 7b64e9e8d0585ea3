// The `sort` node: the positions of the smallest keys of each row, in order. Equal keys keep their order.
#ifndef SYLVITE_SORT_H
#define SYLVITE_SORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct sylvite_entry {
  int64_t key;
  int64_t position;
} sylvite_entry;

// Up to this many entries, comparing all pairs is quicker than counting digits.
enum { SYLVITE_FEW_ENTRIES = 48, SYLVITE_DIGITS = 256, SYLVITE_RUN = 16 };

// Gives whichever of the two arrays then holds the entries in order.
static inline sylvite_entry* sylvite_order(sylvite_entry* from, sylvite_entry* to, size_t count) {
  if (count <= SYLVITE_FEW_ENTRIES) {
    for (size_t i = 0; i < count; ++i) {
      size_t rank = 0;
      for (size_t j = 0; j < i; ++j) rank += from[j].key <= from[i].key;
      for (size_t j = i + 1; j < count; ++j) rank += from[j].key < from[i].key;
      to[rank] = from[i];
    }
    return to;
  }
  int64_t least = from[0].key;
  uint64_t spread = 0;
  for (size_t i = 0; i < count; ++i) least = from[i].key < least ? from[i].key : least;
  for (size_t i = 0; i < count; ++i) spread |= (uint64_t)from[i].key - (uint64_t)least;
  for (int shift = 0; shift < 64 && spread >> shift != 0; shift += 8) {
    uint32_t starts[SYLVITE_DIGITS + 1] = {0};
    for (size_t i = 0; i < count; ++i) ++starts[(uint8_t)(((uint64_t)from[i].key - (uint64_t)least) >> shift) + 1];
    for (int digit = 1; digit < SYLVITE_DIGITS; ++digit) starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; ++i)
      to[starts[(uint8_t)(((uint64_t)from[i].key - (uint64_t)least) >> shift)]++] = from[i];
    sylvite_entry* const done = to;
    to = from;
    from = done;
  }
  return from;
}

// A row is dealt into twice as many groups as keys are wanted. No wanted key is above the middle one of the groups'
// minima, which leaves few to sort. `scratch` holds twice `length` entries.
#define SYLVITE_DEFINE_SORT(bits)                                                                                 \
  __attribute__((noinline, unused)) static void sylvite_sort##bits(void* result, const void* data, void* scratch, \
                                                                   size_t rows, size_t length, size_t wanted) {   \
    sylvite_entry* const entries = scratch;                                                                       \
    const size_t groups = (2 * wanted + SYLVITE_RUN - 1) / SYLVITE_RUN * SYLVITE_RUN;                             \
    for (size_t row = 0; row < rows; ++row) {                                                                     \
      const int##bits##_t* const keys = (const int##bits##_t*)data + (row * length);                              \
      int##bits##_t bound = INT##bits##_MAX;                                                                      \
      if (2 * groups <= length) {                                                                                 \
        int##bits##_t* const minima = (int##bits##_t*)(entries + length);                                         \
        for (size_t i = 0; i < groups; ++i) minima[i] = keys[i];                                                  \
        for (const int##bits##_t* next = keys + groups; next + groups <= keys + length; next += groups) {         \
          for (size_t i = 0; i < groups; ++i) minima[i] = next[i] < minima[i] ? next[i] : minima[i];              \
        }                                                                                                         \
        for (size_t i = 0; i < groups; ++i) entries[i].key = minima[i];                                           \
        bound = (int##bits##_t)sylvite_order(entries, entries + length, groups)[wanted - 1].key;                  \
      }                                                                                                           \
      size_t count = 0;                                                                                           \
      bool is_full = false;                                                                                       \
      for (size_t start = 0; start < length; start += SYLVITE_RUN) {                                              \
        const size_t end = start + SYLVITE_RUN < length ? start + SYLVITE_RUN : length;                           \
        /* With enough keys at or below the bound, a later one must be below it. */                               \
        if (!is_full && count >= wanted && bound > INT##bits##_MIN) is_full = true, --bound;                      \
        int##bits##_t hits = end == length;                                                                       \
        if (!hits) {                                                                                              \
          for (size_t i = 0; i < SYLVITE_RUN; ++i) hits |= -(int##bits##_t)(keys[start + i] <= bound);            \
        }                                                                                                         \
        for (size_t i = start; hits && i < end; ++i) {                                                            \
          entries[count] = (sylvite_entry){keys[i], (int64_t)i};                                                  \
          count += keys[i] <= bound;                                                                              \
        }                                                                                                         \
      }                                                                                                           \
      const sylvite_entry* const sorted = sylvite_order(entries, entries + length, count);                        \
      for (size_t i = 0; i < wanted; ++i) ((int32_t*)result)[(row * wanted) + i] = (int32_t)sorted[i].position;   \
    }                                                                                                             \
  }
SYLVITE_DEFINE_SORT(32)
SYLVITE_DEFINE_SORT(64)

#endif
