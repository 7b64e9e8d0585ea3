// Linux's calls for pages of memory, declared here because an emulated program has no headers.
#ifndef SYLVITE_PAGES_H
#define SYLVITE_PAGES_H

#include <stddef.h>
#include <stdint.h>

enum { SYLVITE_NO_ACCESS = 0, SYLVITE_READ_WRITE = 3, SYLVITE_PRIVATE_ANONYMOUS = 0x22 };

void* mmap(void* start, size_t bytes, int access, int flags, int file, long offset);
int mprotect(void* start, size_t bytes, int access);
int munmap(void* start, size_t bytes);

// Gives null if there is no room.
static inline char* sylvite_map(size_t bytes, int access) {
  char* const start = mmap(NULL, bytes, access, SYLVITE_PRIVATE_ANONYMOUS, -1, 0);
  return (intptr_t)start == -1 ? NULL : start;
}

#endif
