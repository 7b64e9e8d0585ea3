// Threads that share the parts of one kernel at a time. The calling thread never sleeps, since a browser's main thread
// may not, and it takes any part that no other has started.
#ifndef SYLVITE_POOL_H
#define SYLVITE_POOL_H

#include <stdatomic.h>

#include "program.h"

enum { SYLVITE_MOST_THREADS = 64 };

// Zeros are a pool with only the calling thread.
typedef struct sylvite_pool {
  _Atomic int32_t unclaimed;  // The parts from 1 to this have not been started. Negative tells the workers to end.
  _Atomic int32_t unfinished;
  _Atomic int32_t sleepers;
  int32_t workers;
  sylvite_task task;
  const int64_t* arguments;
  int isa;
} sylvite_pool;

// From the platform: one turn of a busy wait, which says whether it has gone on for long, and a futex.
static bool sylvite_spin(int32_t turns, bool may_yield);
static void sylvite_sleep_while_zero(_Atomic int32_t* word);
static void sylvite_wake_all(_Atomic int32_t* word);

// Gives whether there was a part to run.
static inline bool sylvite_run_part(sylvite_pool* pool) {
  int32_t part = pool->unclaimed;
  while (part > 0 && !atomic_compare_exchange_weak(&pool->unclaimed, &part, part - 1)) {
  }
  if (part <= 0) return false;
  pool->task(pool->arguments, part, pool->workers + 1, pool->isa);
  --pool->unfinished;
  return true;
}

static inline void sylvite_share(sylvite_pool* pool, sylvite_task task, const int64_t* arguments, int isa) {
  pool->task = task;
  pool->arguments = arguments;
  pool->isa = isa;
  atomic_store_explicit(&pool->unfinished, pool->workers, memory_order_relaxed);
  pool->unclaimed = pool->workers;
  if (pool->sleepers > 0) sylvite_wake_all(&pool->unclaimed);
  task(arguments, 0, pool->workers + 1, isa);
  while (sylvite_run_part(pool)) {
  }
  for (int32_t turns = 0; pool->unfinished > 0; ++turns) sylvite_spin(turns, true);
}

// A worker's whole life. It stays awake between the kernels of a call, and sleeps between calls.
static inline void sylvite_serve(sylvite_pool* pool) {
  for (int32_t turns = 0; pool->unclaimed >= 0; ++turns) {
    if (sylvite_run_part(pool)) turns = 0;
    if (!sylvite_spin(turns, false)) continue;
    ++pool->sleepers;
    sylvite_sleep_while_zero(&pool->unclaimed);
    --pool->sleepers;
    turns = 0;
  }
}

static inline void sylvite_dismiss(sylvite_pool* pool) {
  pool->unclaimed = -1;
  sylvite_wake_all(&pool->unclaimed);
}

#endif
