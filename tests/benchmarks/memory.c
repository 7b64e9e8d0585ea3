// Prints how far a native model has raised this program's peak of resident bytes, and then the program's own pages in
// bytes, after its first call and after its last. footprint.py gives the arguments.
#include <stdio.h>
#include <stdlib.h>

#include "native/model.h"

enum { MOST_AXES = 8, MOST_INPUT_BYTES = 1 << 24 };

static long reported_bytes(const char* path, const char* format) {
  FILE* const report = fopen(path, "r");
  char line[256];
  long kilobytes = 0;
  while (fgets(line, sizeof line, report) && sscanf(line, format, &kilobytes) != 1) {
  }
  fclose(report);
  return kilobytes * 1024;
}

// This is an estimate to a few pages, and may even fall. It has the mapped weights too.
static long peak_bytes(void) { return reported_bytes("/proc/self/status", "VmHWM: %ld"); }
// This is an exact count, of all but mapped files.
static long own_bytes(void) { return reported_bytes("/proc/self/smaps_rollup", "Anonymous: %ld"); }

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
  long first = 0;
  for (int call = 0; call <= atoi(words[2]); ++call) {
    if (native_run(model, inputs, outputs)) return 1;
    if (call == 0) first = own_bytes();
  }
  const long last = own_bytes();
  printf("%ld %ld %ld\n", peak_bytes() - before, first, last);
  return 0;
}
