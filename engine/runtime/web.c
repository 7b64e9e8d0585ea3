// The exports of a model's WebAssembly module. Memory holds, in order: the stack and data, the workers' stacks, the
// weights, the instance's tables, the inputs of a call, and its blocks. web/loader/model.js is the other side.
#include "instance.h"
#include "pool.h"
#include "web_half.h"

#define SYLVITE_EXPORT(name) __attribute__((export_name(name)))

// A long spin is a few hundred microseconds.
enum { PAGE_BYTES = 65536, LONG_SPIN = 1 << 19 };

// A browser starts a function as slow code, and uses the optimised code from its next call on. So the first call of a
// model runs each large kernel in parts.
enum { FIRST_PARTS = 32 };
// V8 optimises a function that has run through 13 MB of slow code, and a kernel has at least 1 KB.
enum { WARMING_TRIPS = 13000 };

extern char __heap_base;  // NOLINT(bugprone-reserved-identifier): the linker's name.

static sylvite_instance the_instance;
static sylvite_pool the_pool;
static int64_t free_start;
static bool has_run;

static char* aligned(size_t address) { return (char*)(size_t)sylvite_align((int64_t)address); }
static char* tables(char* weights) { return weights + sylvite_align(sylvite_this_program.weights_bytes); }

// Makes memory reach `bytes` past `start`. Gives the aligned start, or null.
SYLVITE_EXPORT("reserve") char* sylvite_reserve(size_t start, double bytes) {
  const int64_t pages = (sylvite_align((int64_t)start) + (int64_t)bytes + PAGE_BYTES - 1) / PAGE_BYTES;
  const int64_t missing = pages - (int64_t)__builtin_wasm_memory_size(0);
  if (pages > 65536 || (missing > 0 && __builtin_wasm_memory_grow(0, (size_t)missing) == SIZE_MAX)) return NULL;
  return aligned(start);
}

char* sylvite_acquire(int64_t bytes) {
  char* const start = free_start > UINT32_MAX ? NULL : sylvite_reserve((size_t)free_start, (double)bytes);
  free_start += bytes;
  return start;
}

void sylvite_release(char* start) { (void)start; }  // NOLINT(readability-non-const-parameter)

static bool sylvite_spin(int32_t turns, bool may_yield) { return !may_yield && turns > LONG_SPIN; }
static void sylvite_sleep_while_zero(_Atomic int32_t* word) { __builtin_wasm_memory_atomic_wait32((int*)word, 0, -1); }
static void sylvite_wake_all(_Atomic int32_t* word) { __builtin_wasm_memory_atomic_notify((int*)word, INT32_MAX); }

void sylvite_launch(sylvite_call* call, sylvite_task task, const int64_t* arguments, bool is_large) {
  if (is_large && the_pool.workers > 0) {
    sylvite_share(&the_pool, task, arguments, call->isa);
    return;
  }
  const int32_t parts = is_large && !has_run ? FIRST_PARTS : 1;
  for (int32_t part = 0; part < parts; ++part) task(arguments, part, parts, call->isa);
}

__attribute__((noinline)) static void serve(void) { sylvite_serve(&the_pool); }

// Each worker has an instance of the module, and so its own stack pointer.
SYLVITE_EXPORT("serve") void sylvite_web_serve(size_t stack) {
  __asm__ volatile(".globaltype __stack_pointer, i32\nlocal.get %0\nglobal.set __stack_pointer" : : "r"(stack));
  serve();
}

// The browser then optimises the kernels on another thread, while the weights arrive.
SYLVITE_EXPORT("warm") void sylvite_web_warm(void) { sylvite_this_program.warm(WARMING_TRIPS); }

SYLVITE_EXPORT("dismiss") void sylvite_web_dismiss(void) { sylvite_dismiss(&the_pool); }

SYLVITE_EXPORT("inputs") char* sylvite_inputs(char* weights) { return tables(weights) + sylvite_table_bytes(); }

// The loader has chosen the weights' place, so that their download need not wait for this module.
SYLVITE_EXPORT("start") const char* sylvite_web_start(char* weights, int32_t workers) {
  if ((size_t)&__heap_base + ((size_t)workers * PAGE_BYTES) > (size_t)weights) return "the module's data is too large";
  the_pool.workers = workers;
  sylvite_this_program.prepare(weights);
  return sylvite_start(&the_instance, tables(weights), weights, sylvite_this_program.weights_bytes);
}

// The caller's array for an output may be too small. Failing here, inside the call, leaves the state as it was.
static void* allocate_within(void* context, int32_t output, size_t bytes) {
  int32_t* const room = (int32_t*)context + output;
  if (bytes <= (size_t)*room) return sylvite_acquire(sylvite_align((int64_t)bytes));
  *room = -1;
  return NULL;
}

// `rooms` is null, or the most bytes for each output. Gives null, a message, or 1 when it has set a room to -1.
SYLVITE_EXPORT("run")
const char* sylvite_web_run(const sylvite_tensor* inputs, sylvite_tensor* outputs, int32_t* rooms, size_t end) {
  free_start = sylvite_align(end);
  for (int32_t i = 0; i < sylvite_block_count(); ++i) the_instance.call.blocks[i].bytes = 0;
  const char* const failure = sylvite_run(&the_instance, inputs, outputs, rooms ? allocate_within : NULL, rooms);
  has_run = true;
  for (int32_t i = 0; failure && rooms && i < sylvite_this_program.output_count; ++i) {
    if (rooms[i] < 0) return (const char*)1;
  }
  return failure;
}

SYLVITE_EXPORT("getState") const char* sylvite_web_get_state(int32_t index, sylvite_tensor* value) {
  return sylvite_get_state(&the_instance, index, value);
}

SYLVITE_EXPORT("setState") const char* sylvite_web_set_state(int32_t index, const sylvite_tensor* value) {
  return sylvite_set_state(&the_instance, index, value);
}

SYLVITE_EXPORT("resetState") void sylvite_web_reset_state(void) { sylvite_reset_state(&the_instance); }
