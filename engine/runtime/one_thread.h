// The part of a model's library that is the same on every platform without threads.
#pragma once

typedef char sylvite_platform;
#include "library.h"

void sylvite_launch(sylvite_call* call, sylvite_task task, const int64_t* arguments, bool is_large) {
  (void)is_large;
  task(arguments, 0, 1, call->isa);
}

void SYLVITE_PUBLIC(set_threads)(model* self, int32_t count) {
  (void)self;
  (void)count;
}
