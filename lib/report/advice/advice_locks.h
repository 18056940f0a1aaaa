/* How to take a lock, in the words of its style. */
#ifndef ENVRACE_REPORT_ADVICE_LOCKS_H
#define ENVRACE_REPORT_ADVICE_LOCKS_H

#include "report/advice/phrases.h"

/* "hold ENV_LOCK in a and b", "mark a #[serial]"; NULL if no site has a need. */
const char *advice_locking(const struct advice *advice);

/* The fix's serial_test lock, for a reader if SHARED. */
const char *advice_attribute(const struct advice *advice, bool shared);

/* What a test calls the fix's lock. */
const char *advice_lock_name(const struct advice *advice);

#endif
