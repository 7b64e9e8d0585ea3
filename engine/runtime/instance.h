// One instance of a compiled model, on any platform. A platform's own file supplies memory and the public functions.
#ifndef SYLVITE_INSTANCE_H
#define SYLVITE_INSTANCE_H

#include "program.h"

enum { SYLVITE_MESSAGE_BYTES = 1024 };

typedef struct sylvite_instance {
  sylvite_call call;  // First, so that each can be cast to the other.
  sylvite_allocate allocate;
  void* context;
  int64_t* output_dims;
  int64_t arena_bytes;  // For the sizes of the last call, or -1 if they must be measured again.
  size_t message_length;
  char message[SYLVITE_MESSAGE_BYTES];
} sylvite_instance;

// The memory that an instance needs besides itself and its blocks.
size_t sylvite_table_bytes(void);
static inline int32_t sylvite_block_count(void) {
  return sylvite_this_program.stage_count + sylvite_this_program.stack_count;
}
// Gives null, or why the weights cannot be used. `tables` is aligned.
const char* sylvite_start(sylvite_instance* instance, char* tables, const char* weights, int64_t weights_bytes);
// Gives null, or what went wrong. Without `allocate`, the outputs are in the blocks until the next call.
const char* sylvite_run(sylvite_instance* instance, const sylvite_tensor* inputs, sylvite_tensor* outputs,
                        sylvite_allocate allocate, void* context);

int64_t sylvite_bytes_of(const sylvite_tensor* tensor);

// Parameters go by their position. These two give null, or what went wrong.
const char* sylvite_get_state(sylvite_instance* instance, int32_t index, sylvite_tensor* value);
const char* sylvite_set_state(sylvite_instance* instance, int32_t index, const sylvite_tensor* value);
void sylvite_reset_state(sylvite_instance* instance);

// From the platform: aligned memory, or null, and the way to give it back.
char* sylvite_acquire(int64_t bytes);
void sylvite_release(char* start);

#endif
