// What a model's generated program provides, and the helpers that it may use.
#ifndef SYLVITE_PROGRAM_H
#define SYLVITE_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

#include "interleave.h"
#include "sort.h"
#include "tensor.h"

typedef struct sylvite_port {
  const char* title;  // Such as: input "x".
  const char* shape;
  int32_t type;
  int32_t rank;
  const int64_t* dims;  // A size, or the complement of a symbol's position in `sizes`.
} sylvite_port;

typedef struct sylvite_parameter {
  sylvite_port port;
  size_t offset;          // In the state.
  size_t initial_offset;  // In the weights.
  size_t bytes;
} sylvite_parameter;

typedef struct sylvite_block {
  char* start;
  int64_t bytes;
} sylvite_block;

typedef struct sylvite_call {
  const char* weights;
  char* state;
  sylvite_block* blocks;  // Each stage's arena, then each stack.
  const sylvite_tensor* inputs;
  sylvite_tensor* outputs;
  int64_t* sizes;  // The inputs' symbols, those from data, and what `measure` derives from them.
  int isa;         // Which version of each kernel runs.
  _Atomic int32_t is_cancelled;
} sylvite_call;

// Derives a stage's sizes from the symbols. Gives its arena's bytes, or -1 if a tensor is over the limit.
typedef int64_t (*sylvite_measure)(int64_t* sizes);

typedef struct sylvite_program {
  int32_t input_count;
  int32_t output_count;
  int32_t symbol_count;
  int32_t size_count;
  int32_t output_dim_count;
  const sylvite_port* inputs;
  int32_t parameter_count;
  const sylvite_parameter* parameters;
  const char* const* symbol_names;
  // Stage 0 starts with the call, and each other one when a size has come from data.
  int32_t stage_count;
  int32_t stack_count;
  const int32_t* output_stages;  // When each output's size is known.
  const char* weights_header;    // The first bytes of the weights file that goes with this program.
  int64_t weights_bytes;
  int64_t state_bytes;
  void (*prepare)(char* weights);  // Rearranges them, once. Only a web model's need it.
  void (*warm)(int32_t trips);     // Lets each large kernel idle for so many trips. Only in WebAssembly.
  const sylvite_measure* measure;  // For each stage.
  // Fills in the outputs but for their data, keeping their sizes in `dims`.
  void (*describe)(const int64_t* sizes, sylvite_tensor* outputs, int64_t* dims);
  // Gives null, or what went wrong.
  const char* (*run)(sylvite_call* call);
} sylvite_program;

extern const sylvite_program sylvite_this_program;

typedef void (*sylvite_task)(const int64_t* arguments, int32_t part, int32_t parts, int isa);
// From the platform: runs all parts of a task, on several threads if it is large and the instance has them.
void sylvite_launch(sylvite_call* call, sylvite_task task, const int64_t* arguments, bool is_large);

// These two find the memory for a stage, and for more bytes on a stack. They give null, or what went wrong.
const char* sylvite_enter(sylvite_call* call, int32_t stage);
const char* sylvite_push(sylvite_call* call, int32_t block, int64_t* top, int64_t bytes);

// Each trip of a loop starts with this.
#define SYLVITE_POLL() \
  if (__c11_atomic_load(&call->is_cancelled, __ATOMIC_RELAXED)) return "the call was cancelled"

enum { SYLVITE_ALIGNMENT = 64, SYLVITE_HEADER_BYTES = 64 };

// Milliseconds, for profiling builds.
#ifdef __wasm__
__attribute__((import_module("env"), import_name("sylvite_now")))
#endif
double sylvite_now(void);

static inline int64_t sylvite_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t sylvite_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t sylvite_broadcast(int64_t a, int64_t b) { return a == 1 ? b : a; }
static inline int64_t sylvite_align(int64_t bytes) { return (bytes + SYLVITE_ALIGNMENT - 1) & -SYLVITE_ALIGNMENT; }

// LLVM turns a selection by a comparison into Hexagon's minimum or maximum, which treat NaN and zeros otherwise.
static inline bool sylvite_choice(bool condition) {
  int hidden = condition;
#ifdef __hexagon__
  __asm__("" : "+r"(hidden));
#endif
  return hidden != 0;
}

// Rounds down. Division by zero gives zero.
static inline int64_t sylvite_div(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return a * b;
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0));
}

// Products stay far enough inside 64 bits for their sums to fit too.
static inline int64_t sylvite_multiply(bool* overflow, int64_t a, int64_t b) {
  *overflow |= __builtin_fabs((double)a * (double)b) > 0x1p50;
  return *overflow ? 0 : a * b;
}

__attribute__((noinline, unused)) static void sylvite_interleave4(char* weights, size_t bytes) {
  sylvite_interleave(weights, bytes, 4);
}
__attribute__((noinline, unused)) static void sylvite_interleave8(char* weights, size_t bytes) {
  sylvite_interleave(weights, bytes, 8);
}

#define SYLVITE_DEFINE_FILL(bits)                                                                                 \
  __attribute__((noinline, unused)) static void sylvite_fill##bits(char* start, uint##bits##_t value, size_t run, \
                                                                   size_t count, size_t stride) {                 \
    for (uint##bits##_t* row = (uint##bits##_t*)start; count > 0; --count, row += stride) {                       \
      for (size_t i = 0; i < run; ++i) row[i] = value;                                                            \
    }                                                                                                             \
  }
SYLVITE_DEFINE_FILL(8)
SYLVITE_DEFINE_FILL(16)
SYLVITE_DEFINE_FILL(32)
SYLVITE_DEFINE_FILL(64)

#endif
