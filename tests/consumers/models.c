// Uses several compiled models at once, and feeds outputs back as inputs.
#include <stdio.h>

#include "affine/model.h"
#include "awkward/model.h"
#include "counter/model.h"

static void print(const sylvite_tensor* tensor) {
  const float* const numbers = (const float*)tensor->data;
  printf("%g %g\n", numbers[0], numbers[1]);
}

static int32_t total(counter_model* counter) {
  sylvite_tensor state;
  return counter_get_state(counter, 0, &state) ? -1 : *(const int32_t*)state.data;
}

static int count(const sylvite_tensor* floats) {
  counter_model* counter = NULL;
  if (counter_create("counter/weights.bin", &counter)) return 5;
  const int32_t three = 3;
  const int64_t one = 1;
  const sylvite_tensor input = {SYLVITE_INT32, 0, NULL, &three};
  const sylvite_tensor state = {SYLVITE_INT32, 1, &one, &three};
  sylvite_tensor output;
  puts(counter_set_state(counter, 0, floats));
  if (counter_run(counter, &input, &output)) return 6;
  printf("%d ", total(counter));
  if (counter_set_state(counter, 0, &state) || counter_run(counter, &input, &output)) return 7;
  printf("%d ", total(counter));
  counter_reset_state(counter);
  printf("%d\n", total(counter));
  counter_destroy(counter);
  return 0;
}

int main(void) {
  affine_model* affine = NULL;
  awkward_model* awkward = NULL;
  if (!affine_create("awkward/weights.bin", &affine) || affine) return 1;
  if (affine_create("affine/weights.bin", &affine) || awkward_create("awkward/weights.bin", &awkward)) return 2;

  const float numbers[] = {1, 2};
  const int64_t sizes[] = {2, 1, 2};
  sylvite_tensor inputs[affine_input_count] = {{SYLVITE_FLOAT32, 2, sizes, numbers},
                                               {SYLVITE_FLOAT32, 0, NULL, numbers}};
  sylvite_tensor output;
  puts(affine_run(affine, inputs, &output));
  inputs[0].dims = sizes + 1;
  for (int call = 0; call < 2; ++call) {
    if (affine_run(affine, inputs, &output)) return 3;
    inputs[0] = output;
  }
  print(&output);

  const sylvite_tensor flat = {SYLVITE_FLOAT32, 1, sizes, output.data};
  if (awkward_run(awkward, &flat, &output)) return 4;
  print(&output);
  affine_destroy(affine);
  awkward_destroy(awkward);
  return count(&inputs[1]);
}
