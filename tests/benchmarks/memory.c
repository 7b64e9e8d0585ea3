// Prints how far a native model has raised this program's peak of resident bytes, after its first call and after its
// last. footprint.py gives the arguments.
#include <stdio.h>
#include <stdlib.h>

#include "native/model.h"

enum { MOST_AXES = 8, MOST_INPUT_BYTES = 1 << 24 };

static long peak_bytes(void) {
  FILE* const status = fopen("/proc/self/status", "r");
  char line[256];
  long kilobytes = 0;
  while (fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &kilobytes) != 1) {
  }
  fclose(status);
  return kilobytes * 1024;
}

int main(int count, char** words) {
  const long before = peak_bytes();
  native_model* model = NULL;
  char path[4096];
  snprintf(path, sizeof path, "%s/weights.bin", words[1]);
  if (count < 3 || native_create(path, &model)) return 1;
  sylvite_tensor inputs[native_input_count];
  sylvite_tensor outputs[native_output_count];
  int64_t dims[native_input_count][MOST_AXES];
  char** next = words + 3;
  for (int i = 0; i < native_input_count; ++i) {
    void* const data = malloc(MOST_INPUT_BYTES);
    inputs[i] = (sylvite_tensor){atoi(next[0]), atoi(next[1]), dims[i], data};
    next += 2;
    for (int axis = 0; axis < inputs[i].rank; ++axis) dims[i][axis] = atoi(*next++);
    if (fread(data, 1, MOST_INPUT_BYTES, fopen(*next++, "rb")) == 0) return 1;
  }
  long peaks[2] = {0};
  for (int call = 0; call <= atoi(words[2]); ++call) {
    if (native_run(model, inputs, outputs)) return 1;
    if (call == 0) peaks[0] = peak_bytes() - before;
  }
  peaks[1] = peak_bytes() - before;
  printf("%ld %ld\n", peaks[0], peaks[1]);
  return 0;
}
