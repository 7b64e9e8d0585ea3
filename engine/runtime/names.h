// The names in a model's library. The compile driver defines SYLVITE_NAME, and includes this before all else.
#ifndef SYLVITE_NAMES_H
#define SYLVITE_NAMES_H

#define SYLVITE_JOIN(name, suffix) name##_##suffix
#define SYLVITE_EXPAND(name, suffix) SYLVITE_JOIN(name, suffix)
#define SYLVITE_PUBLIC(suffix) SYLVITE_EXPAND(SYLVITE_NAME, suffix)

// A static library cannot hide what its files share, and two models must link into one program.
#define sylvite_this_program SYLVITE_PUBLIC(own_program)
#define sylvite_table_bytes SYLVITE_PUBLIC(own_table_bytes)
#define sylvite_bytes_of SYLVITE_PUBLIC(own_bytes_of)
#define sylvite_start SYLVITE_PUBLIC(own_start)
#define sylvite_run SYLVITE_PUBLIC(own_run)
#define sylvite_enter SYLVITE_PUBLIC(own_enter)
#define sylvite_push SYLVITE_PUBLIC(own_push)
#define sylvite_launch SYLVITE_PUBLIC(own_launch)
#define sylvite_get_state SYLVITE_PUBLIC(own_get_state)
#define sylvite_set_state SYLVITE_PUBLIC(own_set_state)
#define sylvite_reset_state SYLVITE_PUBLIC(own_reset_state)
#define sylvite_acquire SYLVITE_PUBLIC(own_acquire)
#define sylvite_release SYLVITE_PUBLIC(own_release)

#endif
