// The program that runs a model in qemu-user, through the C API of device.c. native/load/emulated_model.cpp is the
// other side, and emulated_protocol.h says what they exchange.
#include "emulated_protocol.h"
#include "emulated_system.h"
#include "instance.h"
#include "names.h"

typedef struct model model;
const char* SYLVITE_PUBLIC(create)(const void* weights, size_t weights_bytes, model** result);
const char* SYLVITE_PUBLIC(run)(model* self, const sylvite_tensor* inputs, sylvite_tensor* outputs);

static void transfer(long call, long file, const void* start, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const long more = system_call(call, file, (long)((const char*)start + done), (long)(bytes - done), 0);
    if (more <= 0) system_call(SYS_EXIT, 0, 0, 0, 0);
    done += (size_t)more;
  }
}

static void send_number(int64_t number) { transfer(SYS_WRITE, 1, &number, sizeof number); }

static void send_bytes(const void* start, size_t bytes) {
  send_number((int64_t)bytes);
  transfer(SYS_WRITE, 1, start, bytes);
}

static int64_t receive_number(void) {
  int64_t number = 0;
  transfer(SYS_READ, 0, &number, sizeof number);
  return number;
}

static void* allocate(size_t bytes) {
  void* const start = malloc(bytes);
  if (!start) system_call(SYS_EXIT, 1, 0, 0, 0);
  return start;
}

static void* receive_bytes(size_t* bytes) {
  *bytes = (size_t)receive_number();
  void* const start = allocate(*bytes);
  transfer(SYS_READ, 0, start, *bytes);
  return start;
}

static void reply(const char* failure, const sylvite_tensor* tensors, int32_t count) {
  size_t length = 0;
  while (failure && failure[length] != 0) ++length;
  send_bytes(failure, length);
  send_number(failure ? 0 : count);
  for (int32_t i = 0; !failure && i < count; ++i) {
    send_number(tensors[i].type);
    send_bytes(tensors[i].dims, tensors[i].rank * sizeof(int64_t));
    send_bytes(tensors[i].data, (size_t)sylvite_bytes_of(&tensors[i]));
  }
}

static void answer(model* self, sylvite_tensor* inputs, sylvite_tensor* outputs) {
  sylvite_instance* const instance = (sylvite_instance*)self;
  const int64_t action = receive_number();
  const int32_t parameter = (int32_t)receive_number();
  const int64_t count = receive_number();
  for (int64_t i = 0; i < count; ++i) {
    size_t bytes = 0;
    inputs[i].type = (int32_t)receive_number();
    inputs[i].dims = receive_bytes(&bytes);
    inputs[i].rank = (int32_t)(bytes / sizeof(int64_t));
    inputs[i].data = receive_bytes(&bytes);
  }
  switch (action) {
    case SYLVITE_CALL:
      reply(SYLVITE_PUBLIC(run)(self, inputs, outputs), outputs, sylvite_this_program.output_count);
      break;
    case SYLVITE_GET_STATE: reply(sylvite_get_state(instance, parameter, outputs), outputs, 1); break;
    case SYLVITE_SET_STATE: reply(sylvite_set_state(instance, parameter, inputs), NULL, 0); break;
    default: sylvite_reset_state(instance); reply(NULL, NULL, 0);
  }
  for (int64_t i = 0; i < count; ++i) {
    free((void*)inputs[i].dims);
    free((void*)inputs[i].data);
  }
}

// An emulator's times would say nothing.
double sylvite_now(void) { return 0; }

void _start(void) {  // NOLINT(bugprone-reserved-identifier): the linker's name.
  const int64_t last_isa = sylvite_min(receive_number(), SYLVITE_LAST_ISA);
  size_t bytes = 0;
  const void* const weights = receive_bytes(&bytes);
  model* self = NULL;
  reply(SYLVITE_PUBLIC(create)(weights, bytes, &self), NULL, 0);
  if (!self) system_call(SYS_EXIT, 1, 0, 0, 0);
  ((sylvite_call*)self)->isa = (int)sylvite_max(last_isa - SYLVITE_FIRST_ISA, 0);
  sylvite_tensor* const inputs = allocate((sylvite_this_program.input_count + 1) * sizeof(sylvite_tensor));
  sylvite_tensor* const outputs = allocate((sylvite_this_program.output_count + 1) * sizeof(sylvite_tensor));
  for (;;) answer(self, inputs, outputs);
}
