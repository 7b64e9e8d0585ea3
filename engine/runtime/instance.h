// One instance of a compiled model, on any platform. A platform's own file supplies memory and the public functions.
#ifndef SYLVITE_INSTANCE_H
#define SYLVITE_INSTANCE_H

#include "program.h"

enum { SYLVITE_MESSAGE_BYTES = 1024 };

typedef struct sylvite_instance {
  sylvite_call call;
  int64_t* sizes;
  int64_t* output_dims;
  int64_t arena_bytes;  // For the sizes of the last call, or -1 if they must be measured again.
  size_t message_length;
  char message[SYLVITE_MESSAGE_BYTES];
} sylvite_instance;

// The memory that an instance needs besides itself and its arena.
size_t sylvite_table_bytes(void);
// Gives null, or why the weights cannot be used. `tables` is aligned.
const char* sylvite_start(sylvite_instance* instance, char* tables, const char* weights, int64_t weights_bytes);
// Gives null, or what went wrong. Without `allocate`, the outputs are in the arena until the next call.
const char* sylvite_run(sylvite_instance* instance, const sylvite_tensor* inputs, sylvite_tensor* outputs,
                        sylvite_allocate allocate, void* context);

// Parameters go by their position. These two give null, or what went wrong.
const char* sylvite_get_state(sylvite_instance* instance, int32_t index, sylvite_tensor* value);
const char* sylvite_set_state(sylvite_instance* instance, int32_t index, const sylvite_tensor* value);
void sylvite_reset_state(sylvite_instance* instance);

// From the platform: aligned memory that holds none of the inputs, or null.
char* sylvite_reserve_arena(sylvite_instance* instance, int64_t bytes, const sylvite_tensor* inputs);

#endif
