// For tests: each step works on copies of its buffers, which lie beside pages that may not be touched. Calls take turns
// to put the copies against the page after them and the page before.
#ifndef SYLVITE_GUARD_H
#define SYLVITE_GUARD_H

#include "pages.h"
#include "program.h"

enum { SYLVITE_LARGEST_PAGE = 1 << 16, SYLVITE_MOST_GUARDS = 1024, SYLVITE_UNTOUCHED = 0xA5 };

static struct sylvite_guard {
  char *buffer, *copy, *pages;
  size_t bytes, room;
} sylvite_guards[SYLVITE_MOST_GUARDS];
static int sylvite_guard_count;
static bool sylvite_guards_end;

static void sylvite_turn_guards(void) { sylvite_guards_end = !sylvite_guards_end; }

__attribute__((noinline, unused)) static char* sylvite_guard(const char* buffer, size_t bytes) {
  for (int i = 0; i < sylvite_guard_count; ++i) {
    if (sylvite_guards[i].buffer == buffer && sylvite_guards[i].bytes == bytes) return sylvite_guards[i].copy;
  }
  const size_t page = SYLVITE_LARGEST_PAGE;
  const size_t room = (bytes + SYLVITE_OVERREAD + page) / page * page;
  char* const pages = sylvite_map(room + (2 * page), SYLVITE_NO_ACCESS);
  if (!pages || sylvite_guard_count == SYLVITE_MOST_GUARDS || mprotect(pages + page, room, SYLVITE_READ_WRITE) != 0)
    __builtin_trap();
  char* const copy = pages + page + (sylvite_guards_end ? room - bytes - SYLVITE_OVERREAD : 0);
  __builtin_memset(copy + bytes, SYLVITE_UNTOUCHED, SYLVITE_OVERREAD);
  sylvite_guards[sylvite_guard_count++] = (struct sylvite_guard){(char*)buffer, copy, pages, bytes, room};
  return __builtin_memcpy(copy, buffer, bytes);
}

__attribute__((noinline, unused)) static void sylvite_drop_guards(void) {
  while (sylvite_guard_count > 0) {
    const struct sylvite_guard guard = sylvite_guards[--sylvite_guard_count];
    for (size_t i = guard.bytes; i < guard.bytes + SYLVITE_OVERREAD; ++i) {
      if ((unsigned char)guard.copy[i] != SYLVITE_UNTOUCHED) __builtin_trap();
    }
    // Weights may not be written, even with what they hold.
    if (__builtin_memcmp(guard.buffer, guard.copy, guard.bytes) != 0)
      __builtin_memcpy(guard.buffer, guard.copy, guard.bytes);
    munmap(guard.pages, guard.room + (2 * (size_t)SYLVITE_LARGEST_PAGE));
  }
}

#endif
