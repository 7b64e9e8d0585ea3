// A model's shared library, on Linux.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): for the set of allowed processors.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "linux_isa.h"
#include "linux_threads.h"

typedef sylvite_threads sylvite_platform;
#include "library.h"

// A large block asks for huge pages, since kernels stride across more small ones than the processor keeps track of.
enum { PAGE_BYTES = 4096, LARGE_BLOCK_BYTES = 4 << 20 };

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
  sylvite_pool* const pool = &((model*)call)->platform.pool;
  if (is_large && pool->workers > 0) {
    sylvite_share(pool, task, arguments, call->isa);
  } else {
    task(arguments, 0, 1, call->isa);
  }
}

const char* SYLVITE_PUBLIC(create)(const char* weights_path, model** result) {
  *result = NULL;
  const int isa = sylvite_chosen_isa(SYLVITE_LAST_ISA) - SYLVITE_FIRST_ISA;
  if (isa < 0) return "this processor lacks AVX2; a model that is compiled with --exact needs only SSE4.2";
  const int file = open(weights_path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return "cannot open the weights file";
  struct stat status;
  const size_t bytes = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
  void* const weights = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (weights == MAP_FAILED) return "cannot read the weights file";
  const char* const failure = sylvite_new_model(weights, bytes, result);
  if (failure) munmap(weights, bytes);
  if (*result) (*result)->instance.call.isa = isa;
  return failure;
}

void SYLVITE_PUBLIC(destroy)(model* self) {
  if (!self) return;
  sylvite_resize(&self->platform, 1);
  munmap((void*)self->instance.call.weights, (size_t)sylvite_this_program.weights_bytes);
  sylvite_free_model(self);
}

void SYLVITE_PUBLIC(set_threads)(model* self, int32_t count) { sylvite_resize(&self->platform, count); }
