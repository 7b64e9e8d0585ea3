// The C API of a model's shared library, on x86-64 Linux. model.h documents it.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): for the set of allowed processors.
#include <cpuid.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "instance.h"
#include "linux_threads.h"

// The compile driver defines SYLVITE_NAME.
#define SYLVITE_JOIN(name, suffix) name##_##suffix
#define SYLVITE_EXPAND(name, suffix) SYLVITE_JOIN(name, suffix)
#define SYLVITE_PUBLIC(suffix) SYLVITE_EXPAND(SYLVITE_NAME, suffix)

// A large block asks for huge pages, since kernels stride across more small ones than the processor keeps track of.
enum { PAGE_BYTES = 4096, LARGE_BLOCK_BYTES = 4 << 20 };

typedef struct model {
  sylvite_instance instance;  // First, so that each can be cast to the other.
  char* tables;
  sylvite_threads threads;
  void* weights;
  size_t weights_bytes;
  // A second set of blocks, used once an output is passed back as an input, so that the call does not overwrite it.
  sylvite_block spare[];
} model;

// The position in the driver's list of instruction sets (AVX2, AVX-512, VNNI), or -1.
static int best_isa(void) {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  const unsigned basics = bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C;
  if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basics) != basics || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) return -1;
  unsigned saved = 0;  // The registers that the operating system saves.
  __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  const unsigned avx2 = bit_AVX2 | bit_BMI | bit_BMI2;
  const unsigned avx512 = bit_AVX512F | bit_AVX512CD | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
  if ((saved & 0x6) != 0x6 || (b & avx2) != avx2) return -1;
  if ((saved & 0xE0) != 0xE0 || (b & avx512) != avx512) return 0;
  const unsigned vnni = bit_AVX512VNNI | bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512BITALG;
  return (c & vnni) == vnni ? 2 : 1;
}

static int chosen_isa(void) {
  const char* const most = getenv("SYLVITE_MAX_ISA");
  const int limit = most && strcmp(most, "avx2") == 0 ? 0 : most && strcmp(most, "avx512") == 0 ? 1 : 2;
  return (int)sylvite_min(best_isa(), limit);
}

double sylvite_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((double)now.tv_sec * 1e3) + ((double)now.tv_nsec * 1e-6);
}

char* sylvite_acquire(int64_t bytes) {
  char* const start = aligned_alloc(SYLVITE_ALIGNMENT, (size_t)bytes);
  const size_t lead = -(uintptr_t)start % PAGE_BYTES;
  if (start && bytes >= LARGE_BLOCK_BYTES) madvise(start + lead, (size_t)bytes - lead, MADV_HUGEPAGE);
  return start;
}

void sylvite_release(char* start) { free(start); }

void sylvite_launch(sylvite_call* call, sylvite_task task, const int64_t* arguments, bool is_large) {
  sylvite_pool* const pool = &((model*)call)->threads.pool;
  if (is_large && pool->workers > 0) {
    sylvite_share(pool, task, arguments, call->isa);
  } else {
    task(arguments, 0, 1, call->isa);
  }
}

static void spare_inputs(model* self, const sylvite_tensor* inputs) {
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

static const char* map_weights(model* self, const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return "cannot open the weights file";
  struct stat status;
  void* const mapped =
      fstat(file, &status) == 0 ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  if (mapped == MAP_FAILED) return "cannot read the weights file";
  self->weights = mapped;
  self->weights_bytes = (size_t)status.st_size;
  return NULL;
}

void SYLVITE_PUBLIC(destroy)(model* self) {
  if (!self) return;
  sylvite_resize(&self->threads, 1);
  if (self->weights) munmap(self->weights, self->weights_bytes);
  for (int32_t block = 0; self->instance.call.blocks && block < sylvite_block_count(); ++block) {
    free(self->instance.call.blocks[block].start);
    free(self->spare[block].start);
  }
  free(self->tables);
  free(self);
}

const char* SYLVITE_PUBLIC(create)(const char* weights_path, model** result) {
  *result = NULL;
  const int isa = chosen_isa();
  if (isa < 0) return "this processor lacks AVX2";
  model* const self = calloc(1, sizeof(model) + (sylvite_block_count() * sizeof(sylvite_block)));
  if (self) self->tables = aligned_alloc(SYLVITE_ALIGNMENT, sylvite_table_bytes());
  const char* failure = self && self->tables ? map_weights(self, weights_path) : "out of memory";
  if (!failure) failure = sylvite_start(&self->instance, self->tables, self->weights, (int64_t)self->weights_bytes);
  if (failure) {
    SYLVITE_PUBLIC(destroy)(self);
    return failure;
  }
  self->instance.call.isa = isa;
  *result = self;
  return NULL;
}

void SYLVITE_PUBLIC(set_threads)(model* self, int32_t count) { sylvite_resize(&self->threads, count); }

void SYLVITE_PUBLIC(set_cancelled)(model* self, int32_t is_cancelled) {
  self->instance.call.is_cancelled = is_cancelled;
}

const char* SYLVITE_PUBLIC(run_into)(model* self, const sylvite_tensor* inputs, sylvite_tensor* outputs,
                                     sylvite_allocate allocate, void* context) {
  spare_inputs(self, inputs);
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
