// Links two models' static libraries as a program for the vendor's SDK would, and writes out both results.
#include "double/model.h"
#include "emulated_system.h"
#include "triple/model.h"

// What the SDK has, and a model names but never calls.
void qurt_hvx_lock(void) { __builtin_trap(); }
void qurt_hvx_unlock(void) { __builtin_trap(); }
void HAP_request_VTCM(void) { __builtin_trap(); }
void HAP_release_VTCM(void) { __builtin_trap(); }

_Alignas(128) static const unsigned char double_weights[] = {
#embed "double/weights.bin"
};
_Alignas(128) static const unsigned char triple_weights[] = {
#embed "triple/weights.bin"
};

static int work(void) {
  double_model* first = NULL;
  triple_model* second = NULL;
  if (!double_create(double_weights, sizeof double_weights - 1, &first)) return 1;
  if (double_create(double_weights, sizeof double_weights, &first)) return 2;
  if (triple_create(triple_weights, sizeof triple_weights, &second)) return 3;
  int32_t numbers[200];
  for (int i = 0; i < 200; ++i) numbers[i] = i;
  const int64_t dims[] = {200};
  const sylvite_tensor input = {SYLVITE_INT32, 1, dims, numbers};
  sylvite_tensor doubled;
  sylvite_tensor tripled;
  if (double_run(first, &input, &doubled) || triple_run(second, &doubled, &tripled)) return 4;
  system_call(SYS_WRITE, 1, (long)tripled.data, sizeof numbers, 0);
  double_destroy(first);
  triple_destroy(second);
  return 0;
}

void _start(void) { system_call(SYS_EXIT, work(), 0, 0, 0); }
