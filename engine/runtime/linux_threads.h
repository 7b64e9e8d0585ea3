// A pool's threads on Linux.
#ifndef SYLVITE_LINUX_THREADS_H
#define SYLVITE_LINUX_THREADS_H

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pool.h"

// A few hundred microseconds.
enum { SYLVITE_LONG_SPIN = 1 << 13 };

typedef struct sylvite_threads {
  sylvite_pool pool;
  pid_t owner;  // After a fork the workers are gone, and the calling thread runs every part.
  pthread_t workers[SYLVITE_MOST_THREADS];
} sylvite_threads;

static bool sylvite_spin(int32_t turns, bool may_yield) {
#ifdef __aarch64__
  __asm__ volatile("isb");
#else
  __builtin_ia32_pause();
#endif
  if (may_yield && turns > SYLVITE_LONG_SPIN) sched_yield();
  return turns > SYLVITE_LONG_SPIN;
}

static void sylvite_sleep_while_zero(_Atomic int32_t* word) { syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 0, NULL); }
static void sylvite_wake_all(_Atomic int32_t* word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX); }

static void* sylvite_work(void* pool) {
  sylvite_serve(pool);
  return NULL;
}

// Starts no more threads than there are processors for, or than the system allows.
static void sylvite_resize(sylvite_threads* threads, int32_t count) {
  sylvite_pool* const pool = &threads->pool;
  if (pool->workers > 0) sylvite_dismiss(pool);
  for (int32_t i = 0; i < pool->workers && threads->owner == getpid(); ++i) pthread_join(threads->workers[i], NULL);
  *threads = (sylvite_threads){.owner = getpid()};
  cpu_set_t allowed;
  if (count < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  const int64_t most = sylvite_min(sylvite_min(count, CPU_COUNT(&allowed)), SYLVITE_MOST_THREADS);
  // Signals are for the program's own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  while (pool->workers + 1 < most && pthread_create(&threads->workers[pool->workers], NULL, sylvite_work, pool) == 0) {
    ++pool->workers;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

#endif
