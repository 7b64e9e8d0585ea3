// The C API of one compiled model. It needs only its library and weights.bin.
//
// SYLVITE_SIGNATURE
#ifndef SYLVITE_NAME_MODEL_H
#define SYLVITE_NAME_MODEL_H

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  SYLVITE_NAME_input_count = SYLVITE_INPUT_COUNT,
  SYLVITE_NAME_output_count = SYLVITE_OUTPUT_COUNT,
  SYLVITE_NAME_parameter_count = SYLVITE_PARAMETER_COUNT
};

// One thread at a time may use an instance. Instances share the weights' memory.
typedef struct SYLVITE_NAME_model SYLVITE_NAME_model;

// Gives null, or a message that says what went wrong.
#ifdef __hexagon__
// The bytes of weights.bin must start at a multiple of 8, or better of 128, and last as long as the instance.
const char* SYLVITE_NAME_create(const void* weights, size_t weights_bytes, SYLVITE_NAME_model** model);
#else
const char* SYLVITE_NAME_create(const char* weights_path, SYLVITE_NAME_model** model);
#endif

// The most threads that a call may use, which is 1 at first. Results do not depend on it.
void SYLVITE_NAME_set_threads(SYLVITE_NAME_model* model, int32_t count);

// Any thread may call this at any time. While it is set, a call fails at the next trip of a loop, and changes no state.
void SYLVITE_NAME_set_cancelled(SYLVITE_NAME_model* model, int32_t is_cancelled);

// Takes the inputs and fills in the outputs, in the order above. Gives null, or a message that says what went wrong.
// The message, and the outputs' dims and data, belong to the model and last until its next call, which may take the
// outputs as inputs.
const char* SYLVITE_NAME_run(SYLVITE_NAME_model* model, const sylvite_tensor* inputs, sylvite_tensor* outputs);

// The same, but each output's data goes to memory from `allocate`, which must overlap no input.
const char* SYLVITE_NAME_run_into(SYLVITE_NAME_model* model, const sylvite_tensor* inputs, sylvite_tensor* outputs,
                                  sylvite_allocate allocate, void* context);

// Parameters are state that lasts from call to call. They go by their numbers above. These two give null, or a message.
// The value that get_state fills in points at the state itself, so copy it before the next call if you need it.
const char* SYLVITE_NAME_get_state(SYLVITE_NAME_model* model, int32_t parameter, sylvite_tensor* value);
const char* SYLVITE_NAME_set_state(SYLVITE_NAME_model* model, int32_t parameter, const sylvite_tensor* value);
// Gives every parameter the value that it had when the model was compiled.
void SYLVITE_NAME_reset_state(SYLVITE_NAME_model* model);

void SYLVITE_NAME_destroy(SYLVITE_NAME_model* model);

#ifdef __cplusplus
}
#endif

#endif
