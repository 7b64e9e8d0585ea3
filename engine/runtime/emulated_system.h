// The little of a C library that a model needs in qemu-user, as bare system calls. So the emulator needs no other
// files.
#ifndef SYLVITE_EMULATED_SYSTEM_H
#define SYLVITE_EMULATED_SYSTEM_H

#include "pages.h"

// Both processors have Linux's generic numbers.
enum { SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT = 94, SYS_MUNMAP = 215, SYS_MMAP = 222, SYS_MPROTECT = 226 };

#ifdef __hexagon__
#define SYLVITE_ARGUMENT(position) "r" #position
#define SYLVITE_CALL_NUMBER "r6"
#define SYLVITE_TRAP "trap0(#1)"
#else
#define SYLVITE_ARGUMENT(position) "x" #position
#define SYLVITE_CALL_NUMBER "x8"
#define SYLVITE_TRAP "svc 0"
#endif

// Only mmap has more arguments: no file, and no offset.
static long system_call(long number, long first, long second, long third, long fourth) {
  register long n __asm__(SYLVITE_CALL_NUMBER) = number;
  register long a __asm__(SYLVITE_ARGUMENT(0)) = first;
  register long b __asm__(SYLVITE_ARGUMENT(1)) = second;
  register long c __asm__(SYLVITE_ARGUMENT(2)) = third;
  register long d __asm__(SYLVITE_ARGUMENT(3)) = fourth;
  register long e __asm__(SYLVITE_ARGUMENT(4)) = -1;
  register long f __asm__(SYLVITE_ARGUMENT(5)) = 0;
  __asm__ volatile(SYLVITE_TRAP : "+r"(a) : "r"(n), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f) : "memory");
  return a;
}

void* mmap(void* start, size_t bytes, int access, int flags, int file, long offset) {
  (void)file;
  (void)offset;
  const long result = system_call(SYS_MMAP, (long)start, (long)bytes, access, flags);
  const long highest_error = 4095;
  return (void*)(result < 0 && result >= -highest_error ? -1 : result);
}

int munmap(void* start, size_t bytes) { return (int)system_call(SYS_MUNMAP, (long)start, (long)bytes, 0, 0); }

int mprotect(void* start, size_t bytes, int access) {
  return (int)system_call(SYS_MPROTECT, (long)start, (long)bytes, access, 0);
}

enum { SIZE_BYTES = 16 };

void* malloc(size_t bytes) {
  char* const pages = bytes > SIZE_MAX - SIZE_BYTES ? NULL : sylvite_map(bytes + SIZE_BYTES, SYLVITE_READ_WRITE);
  if (!pages) return NULL;
  *(size_t*)pages = bytes + SIZE_BYTES;
  return pages + SIZE_BYTES;
}

void free(void* start) {
  char* const pages = (char*)start - SIZE_BYTES;
  munmap(pages, *(size_t*)pages);
}

// An emulator's times would say nothing.
double sylvite_now(void) { return 0; }

// compiler-rt has the other functions of libm that a scalar unit calls. Adding this power of two rounds to an integer.
#define SYLVITE_DEFINE_ROUND(type, name, whole)                                        \
  type name(type x) {                                                                  \
    const type size = x < 0 ? -x : x;                                                  \
    return size < (whole) ? (type)__builtin_copysign(size + (whole) - (whole), x) : x; \
  }
SYLVITE_DEFINE_ROUND(float, nearbyintf, 0x1p23F)
SYLVITE_DEFINE_ROUND(double, nearbyint, 0x1p52)

#endif
