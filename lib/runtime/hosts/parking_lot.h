/* parking_lot, and so serial_test and temp-env, park each thread on a futex of its own. */
#ifndef ENVRACE_RUNTIME_HOSTS_PARKING_LOT_H
#define ENVRACE_RUNTIME_HOSTS_PARKING_LOT_H

#include <stdint.h>

/* The lock that the calling thread waits for by sleeping on WORD, or 0 if that is no parker's. */
uintptr_t parking_lot_lock_of(uintptr_t word, uint32_t expected);

/* The same on macOS, where a parker is a mutex and a condition. */
uintptr_t parking_lot_lock_of_condition(uintptr_t condition, uintptr_t mutex);

#endif
