// A model's library for a program that Emscripten links. It is compiled with another C library's headers, so it calls
// only functions whose types are the same in every one.
#include <stdio.h>
#include <stdlib.h>

#include "one_thread.h"

char* sylvite_acquire(int64_t bytes) {
  return bytes > UINT32_MAX ? NULL : aligned_alloc(SYLVITE_ALIGNMENT, (size_t)bytes);
}

void sylvite_release(char* start) { free(start); }

const char* SYLVITE_PUBLIC(create)(const char* weights_path, model** result) {
  *result = NULL;
  FILE* const file = fopen(weights_path, "rb");
  if (!file) return "cannot open the weights file";
  // One more byte shows a file that is too long.
  const int64_t room = sylvite_align(sylvite_this_program.weights_bytes + 1);
  char* const weights = sylvite_acquire(room);
  const char* const failure =
      weights ? sylvite_new_model(weights, fread(weights, 1, (size_t)room, file), result) : "out of memory";
  fclose(file);
  if (failure) free(weights);
  return failure;
}

void SYLVITE_PUBLIC(destroy)(model* self) {
  if (!self) return;
  free((void*)self->instance.call.weights);
  sylvite_free_model(self);
}
