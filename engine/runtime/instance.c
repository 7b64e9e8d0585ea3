// Checks a call's inputs and runs the program. It uses no C library, since the web has none.
#include "instance.h"

static const sylvite_program* const program = &sylvite_this_program;

__attribute__((cold, noinline)) static void say(sylvite_instance* instance, const char* text) {
  while (*text != 0 && instance->message_length + 1 < SYLVITE_MESSAGE_BYTES) {
    instance->message[instance->message_length++] = *text++;
  }
  instance->message[instance->message_length] = 0;
}

__attribute__((cold, noinline)) static void say_number(sylvite_instance* instance, int64_t number) {
  char digits[24];
  char* first = &digits[sizeof digits - 1];
  *first = 0;
  uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
  do {
    *--first = (char)('0' + (rest % 10));
  } while ((rest /= 10) != 0);
  if (number < 0) *--first = '-';
  say(instance, first);
}

static const struct {
  const char* name;
  int bytes;
} types[] = {
    [SYLVITE_FLOAT16] = {"float16", 2},   [SYLVITE_FLOAT32] = {"float32", 4}, [SYLVITE_FLOAT64] = {"float64", 8},
    [SYLVITE_INT8] = {"int8", 1},         [SYLVITE_INT16] = {"int16", 2},     [SYLVITE_INT32] = {"int32", 4},
    [SYLVITE_INT64] = {"int64", 8},       [SYLVITE_UINT8] = {"uint8", 1},     [SYLVITE_UINT16] = {"uint16", 2},
    [SYLVITE_UINT32] = {"uint32", 4},     [SYLVITE_UINT64] = {"uint64", 8},   [SYLVITE_BOOL] = {"bool", 1},
    [SYLVITE_BFLOAT16] = {"bfloat16", 2},
};

__attribute__((cold, noinline)) static void say_type(sylvite_instance* instance, int32_t type) {
  say(instance, type > 0 && type <= SYLVITE_BFLOAT16 && types[type].name ? types[type].name : "of an unknown type");
}

// Ends a message with the symbols that the inputs have fixed so far.
__attribute__((cold, noinline)) static const char* say_symbols(sylvite_instance* instance, int32_t count) {
  for (int32_t i = 0; i < count; ++i) {
    say(instance, i == 0 ? ", where " : ", ");
    say(instance, program->symbol_names[i]);
    say(instance, " = ");
    say_number(instance, instance->call.sizes[i]);
  }
  return instance->message;
}

// Symbols are numbered in the order in which inputs first have them, so those below `*bound` have their values.
static bool bind_shape(sylvite_instance* instance, const sylvite_port* needed, const sylvite_tensor* given,
                       int32_t* bound) {
  if (given->rank != needed->rank) return false;
  for (int32_t axis = 0; axis < needed->rank; ++axis) {
    const int64_t dim = needed->dims[axis];
    const int64_t size = given->dims[axis];
    if (size < 0 || size > INT32_MAX) return false;
    if (~dim == *bound) {
      if (instance->call.sizes[*bound] != size) instance->arena_bytes = -1;
      instance->call.sizes[(*bound)++] = size;
    }
    if (size != (dim >= 0 ? dim : instance->call.sizes[~dim])) return false;
  }
  return true;
}

__attribute__((cold, noinline)) static const char* refuse_input(sylvite_instance* instance, const sylvite_port* needed,
                                                                const sylvite_tensor* given, int32_t bound) {
  say(instance, needed->title);
  if (given->type != needed->type) {
    say(instance, " is ");
    say_type(instance, given->type);
    say(instance, "; the model needs ");
    say_type(instance, needed->type);
    return instance->message;
  }
  say(instance, " has shape [");
  for (int32_t axis = 0; axis < given->rank; ++axis) {
    say(instance, axis == 0 ? "" : ", ");
    say_number(instance, given->dims[axis]);
  }
  say(instance, "]; the model needs ");
  say(instance, needed->shape);
  return say_symbols(instance, bound);
}

size_t sylvite_table_bytes(void) {
  const size_t tables = ((program->size_count + program->output_dim_count) * sizeof(int64_t)) +
                        (sylvite_block_count() * sizeof(sylvite_block));
  return (size_t)(sylvite_align(program->state_bytes) + sylvite_align((int64_t)tables));
}

const char* sylvite_start(sylvite_instance* instance, char* tables, const char* weights, int64_t weights_bytes) {
  for (int64_t i = 0; i < sylvite_min(weights_bytes, SYLVITE_HEADER_BYTES); ++i) {
    if (weights[i] != program->weights_header[i])
      return "weights.bin is not the file that was compiled with this model";
  }
  if (weights_bytes != program->weights_bytes) return "weights.bin has the wrong size; it may be truncated";
  int64_t* const sizes = (int64_t*)(tables + sylvite_align(program->state_bytes));
  instance->output_dims = sizes + program->size_count;
  instance->arena_bytes = -1;
  instance->call = (sylvite_call){.weights = weights,
                                  .state = tables,
                                  .blocks = (sylvite_block*)(instance->output_dims + program->output_dim_count),
                                  .sizes = sizes};
  __builtin_memset(tables, 0, sylvite_table_bytes());
  sylvite_reset_state(instance);
  return NULL;
}

int64_t sylvite_bytes_of(const sylvite_tensor* tensor) {
  int64_t bytes = types[tensor->type].bytes;
  for (int32_t axis = 0; axis < tensor->rank; ++axis) bytes *= sylvite_max(tensor->dims[axis], 0);
  return bytes;
}

static const char* const too_large = "a tensor would be over the limit of 2 GiB";
static const char* const out_of_memory = "out of memory";

// Keeps the first `kept` bytes. A block that has been too small once is likely to be again, and gets room to spare.
static bool reserve(sylvite_block* block, int64_t bytes, int64_t kept) {
  if (bytes < block->bytes) return true;
  const sylvite_block old = *block;
  if (kept == 0) sylvite_release(old.start);
  block->bytes = sylvite_align(bytes + 1 + (old.bytes > 0 ? bytes / 2 : 0));
  block->start = sylvite_acquire(block->bytes);
  if (block->start && kept > 0) __builtin_memcpy(block->start, old.start, (size_t)kept);
  if (kept > 0) sylvite_release(old.start);
  if (!block->start) block->bytes = 0;
  return block->start != NULL;
}

const char* sylvite_push(sylvite_call* call, int32_t block, int64_t* top, int64_t bytes) {
  const int64_t kept = *top;
  *top += bytes;
  return *top > INT32_MAX ? too_large : reserve(&call->blocks[block], *top, kept) ? NULL : out_of_memory;
}

const char* sylvite_enter(sylvite_call* call, int32_t stage) {
  sylvite_instance* const instance = (sylvite_instance*)call;
  sylvite_tensor* const outputs = call->outputs;
  int64_t end = stage == 0 && instance->arena_bytes >= 0 ? instance->arena_bytes : program->measure[stage](call->sizes);
  if (stage == 0) instance->arena_bytes = end;
  if (end < 0) return too_large;
  program->describe(call->sizes, outputs, instance->output_dims);
  for (int32_t i = 0; !instance->allocate && i < program->output_count; ++i) {
    if (program->output_stages[i] == stage) end += sylvite_align(sylvite_bytes_of(&outputs[i]));
  }
  if (!reserve(&call->blocks[stage], end, 0)) return out_of_memory;
  for (int32_t i = 0; i < program->output_count; ++i) {
    if (program->output_stages[i] != stage) continue;
    const int64_t bytes = sylvite_bytes_of(&outputs[i]);
    outputs[i].data = instance->allocate ? instance->allocate(instance->context, i, (size_t)bytes)
                                         : call->blocks[stage].start + (end -= sylvite_align(bytes));
    if (!outputs[i].data) return out_of_memory;
  }
  return NULL;
}

const char* sylvite_run(sylvite_instance* instance, const sylvite_tensor* inputs, sylvite_tensor* outputs,
                        sylvite_allocate allocate, void* context) {
  instance->message_length = 0;
  int32_t bound = 0;
  for (int32_t i = 0; i < program->input_count; ++i) {
    const sylvite_port* needed = &program->inputs[i];
    const int32_t bound_before = bound;
    if (inputs[i].type != needed->type || !bind_shape(instance, needed, &inputs[i], &bound)) {
      return refuse_input(instance, needed, &inputs[i], bound_before);
    }
  }
  instance->call.inputs = inputs;
  instance->call.outputs = outputs;
  instance->allocate = allocate;
  instance->context = context;
  const char* failure = sylvite_enter(&instance->call, 0);
  if (!failure) failure = program->run(&instance->call);
  if (!failure) return NULL;
  say(instance, failure);
  return say_symbols(instance, bound);
}

static const char* const no_parameter = "there is no parameter with that number";

const char* sylvite_get_state(sylvite_instance* instance, int32_t index, sylvite_tensor* value) {
  if (index < 0 || index >= program->parameter_count) return no_parameter;
  const sylvite_parameter* const parameter = &program->parameters[index];
  *value = (sylvite_tensor){parameter->port.type, parameter->port.rank, parameter->port.dims,
                            instance->call.state + parameter->offset};
  return NULL;
}

const char* sylvite_set_state(sylvite_instance* instance, int32_t index, const sylvite_tensor* value) {
  if (index < 0 || index >= program->parameter_count) return no_parameter;
  const sylvite_parameter* const parameter = &program->parameters[index];
  instance->message_length = 0;
  int32_t bound = 0;
  if (value->type != parameter->port.type || !bind_shape(instance, &parameter->port, value, &bound)) {
    return refuse_input(instance, &parameter->port, value, 0);
  }
  __builtin_memmove(instance->call.state + parameter->offset, value->data, parameter->bytes);
  return NULL;
}

void sylvite_reset_state(sylvite_instance* instance) {
  for (int32_t i = 0; i < program->parameter_count; ++i) {
    const sylvite_parameter* const parameter = &program->parameters[i];
    __builtin_memcpy(instance->call.state + parameter->offset, instance->call.weights + parameter->initial_offset,
                     parameter->bytes);
  }
}
