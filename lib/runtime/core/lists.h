/* Checking a list of variables that the host made, before the library walks it for its own ends.
 * The kernel answers a bad one with EFAULT, and a host that never reads it is not harmed by it. */
#ifndef ENVRACE_RUNTIME_CORE_LISTS_H
#define ENVRACE_RUNTIME_CORE_LISTS_H

enum list_state {
    LIST_UNREADABLE,
    LIST_MALFORMED, /* it can be walked, but holds something other than NAME=VALUE */
    LIST_SOUND
};

/* ENTRIES may be NULL. The answer holds only while nobody changes it. */
enum list_state list_check(char *const *entries);

#endif
