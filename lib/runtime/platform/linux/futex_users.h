/* C++ that orders threads through futexes, which make no call unless a thread has to sleep. */
#ifndef ENVRACE_RUNTIME_PLATFORM_FUTEX_USERS_H
#define ENVRACE_RUNTIME_PLATFORM_FUTEX_USERS_H

#include <stdbool.h>

/* Whether the executable, or a library of its own that was loaded with it, imports what it takes.
 */
bool futex_users_are_loaded(void);

#endif
