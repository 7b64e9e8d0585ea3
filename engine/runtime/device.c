// A model's library for a device with no files and one thread. It needs only an allocator.
#include <stddef.h>

typedef char sylvite_platform;
#include "library.h"

void* malloc(size_t bytes);
void free(void* start);

// A block starts on a whole vector of HVX, after the pointer that frees it, and a load may pass its end by another.
enum { VECTOR_BYTES = 128, SPARE_BYTES = 3 * VECTOR_BYTES };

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

void sylvite_launch(sylvite_call* call, sylvite_task task, const int64_t* arguments, bool is_large) {
  (void)is_large;
  task(arguments, 0, 1, call->isa);
}

// Halide's kernels call these around their use of HVX. Holding the unit is left to the caller, for a whole call.
__attribute__((weak)) int halide_qurt_hvx_lock(void* context) { return (void)context, 0; }
__attribute__((weak)) void halide_qurt_hvx_unlock_as_destructor(void* context, void* object) {
  (void)context;
  (void)object;
}

const char* SYLVITE_PUBLIC(create)(const void* weights, size_t weights_bytes, model** result) {
  *result = NULL;
  if ((uintptr_t)weights % sizeof(int64_t) != 0) return "the weights must start at a multiple of 8 bytes";
  return sylvite_new_model(weights, weights_bytes, result);
}

void SYLVITE_PUBLIC(destroy)(model* self) {
  if (self) sylvite_free_model(self);
}

void SYLVITE_PUBLIC(set_threads)(model* self, int32_t count) {
  (void)self;
  (void)count;
}
