// Runs a model with one input of 64 x 256 floats, on as many threads as its argument says, and writes out the result.
#include <stdio.h>
#include <stdlib.h>

#include "wide/model.h"

int main(int count, char** arguments) {
  static float numbers[64 * 256];
  const int64_t dims[] = {64, 256};
  const sylvite_tensor input = {SYLVITE_FLOAT32, 2, dims, numbers};
  sylvite_tensor output;
  wide_model* model = NULL;
  if (count != 2 || fread(numbers, sizeof numbers, 1, stdin) != 1 || wide_create("wide/weights.bin", &model)) return 1;
  wide_set_threads(model, atoi(arguments[1]));
  if (wide_run(model, &input, &output)) return 2;
  fwrite(output.data, sizeof numbers, 1, stdout);
  wide_destroy(model);
  return 0;
}
