// A model's library for a device with no files and one thread. It needs only an allocator.
#include <stddef.h>

#include "one_thread.h"

void* malloc(size_t bytes);
void free(void* start);

// A block starts on a whole vector of HVX, after the pointer that frees it, and a load may pass its end.
enum { VECTOR_BYTES = 128, SPARE_BYTES = (2 * VECTOR_BYTES) + SYLVITE_OVERREAD };

char* sylvite_acquire(int64_t bytes) {
  char* const whole = (uint64_t)bytes > SIZE_MAX - SPARE_BYTES ? NULL : malloc((size_t)bytes + SPARE_BYTES);
  if (!whole) return NULL;
  char* const start = whole + VECTOR_BYTES + (-(uintptr_t)whole % VECTOR_BYTES);
  ((char**)start)[-1] = whole;
  return start;
}

void sylvite_release(char* start) {
  if (start) free(((char**)start)[-1]);
}

// Halide's kernels call the first two around their use of HVX. Holding the unit is left to the caller, for a whole
// call. The others are named by code of Halide's that never runs.
#define SYLVITE_DO_NOTHING(name) \
  __attribute__((weak)) int name(void) { return 0; }
SYLVITE_DO_NOTHING(halide_qurt_hvx_lock)
SYLVITE_DO_NOTHING(halide_qurt_hvx_unlock_as_destructor)
SYLVITE_DO_NOTHING(halide_error)
SYLVITE_DO_NOTHING(halide_string_to_string)
SYLVITE_DO_NOTHING(halide_msan_annotate_memory_is_initialized)
// For halide_gen/hexagon.cpp.
SYLVITE_DO_NOTHING(sylvite_zero)

const char* SYLVITE_PUBLIC(create)(const void* weights, size_t weights_bytes, model** result) {
  *result = NULL;
  if ((uintptr_t)weights % sizeof(int64_t) != 0) return "the weights must start at a multiple of 8 bytes";
  return sylvite_new_model(weights, weights_bytes, result);
}

void SYLVITE_PUBLIC(destroy)(model* self) {
  if (self) sylvite_free_model(self);
}
