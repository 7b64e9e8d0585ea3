// The C API of a model's library, which model.h documents. A platform's file defines `sylvite_platform`, includes
// this, and adds the functions that create and destroy an instance.
#ifndef SYLVITE_LIBRARY_H
#define SYLVITE_LIBRARY_H

#include "instance.h"
#include "names.h"

typedef struct model {
  sylvite_instance instance;  // First, so that each can be cast to the other.
  char* tables;
  sylvite_platform platform;
  // A second set of blocks, used once an output is passed back as an input, so that the call does not overwrite it.
  sylvite_block spare[];
} model;

static char* sylvite_acquire_zeros(size_t bytes) {
  char* const start = sylvite_acquire(sylvite_align((int64_t)bytes));
  return start ? __builtin_memset(start, 0, bytes) : NULL;
}

static void sylvite_free_model(model* self) {
  for (int32_t block = 0; self->instance.call.blocks && block < sylvite_block_count(); ++block) {
    sylvite_release(self->instance.call.blocks[block].start);
    sylvite_release(self->spare[block].start);
  }
  sylvite_release(self->tables);
  sylvite_release((char*)self);
}

// Gives null, or what went wrong.
static const char* sylvite_new_model(const char* weights, size_t weights_bytes, model** result) {
  *result = NULL;
  model* const self = (model*)sylvite_acquire_zeros(sizeof(model) + (sylvite_block_count() * sizeof(sylvite_block)));
  if (!self) return "out of memory";
  self->tables = sylvite_acquire_zeros(sylvite_table_bytes());
  const char* const failure =
      self->tables ? sylvite_start(&self->instance, self->tables, weights, (int64_t)weights_bytes) : "out of memory";
  if (failure) sylvite_free_model(self);
  if (!failure) *result = self;
  return failure;
}

static void sylvite_spare_inputs(model* self, const sylvite_tensor* inputs) {
  for (int32_t block = 0; block < sylvite_block_count(); ++block) {
    const sylvite_block used = self->instance.call.blocks[block];
    for (int32_t i = 0; i < sylvite_this_program.input_count; ++i) {
      if ((uintptr_t)inputs[i].data - (uintptr_t)used.start >= (uintptr_t)used.bytes) continue;
      self->instance.call.blocks[block] = self->spare[block];
      self->spare[block] = used;
      break;
    }
  }
}

void SYLVITE_PUBLIC(set_cancelled)(model* self, int32_t is_cancelled) {
  self->instance.call.is_cancelled = is_cancelled;
}

const char* SYLVITE_PUBLIC(run_into)(model* self, const sylvite_tensor* inputs, sylvite_tensor* outputs,
                                     sylvite_allocate allocate, void* context) {
  sylvite_spare_inputs(self, inputs);
  return sylvite_run(&self->instance, inputs, outputs, allocate, context);
}

const char* SYLVITE_PUBLIC(run)(model* self, const sylvite_tensor* inputs, sylvite_tensor* outputs) {
  return SYLVITE_PUBLIC(run_into)(self, inputs, outputs, NULL, NULL);
}

const char* SYLVITE_PUBLIC(get_state)(model* self, int32_t index, sylvite_tensor* value) {
  return sylvite_get_state(&self->instance, index, value);
}

const char* SYLVITE_PUBLIC(set_state)(model* self, int32_t index, const sylvite_tensor* value) {
  return sylvite_set_state(&self->instance, index, value);
}

void SYLVITE_PUBLIC(reset_state)(model* self) { sylvite_reset_state(&self->instance); }

#endif
