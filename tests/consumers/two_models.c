// Uses two compiled models at once, and feeds outputs back as inputs.
#include <stdio.h>

#include "affine/model.h"
#include "awkward/model.h"

static void print(const sylvite_tensor* tensor) {
  const float* const numbers = (const float*)tensor->data;
  printf("%g %g\n", numbers[0], numbers[1]);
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
  return 0;
}
