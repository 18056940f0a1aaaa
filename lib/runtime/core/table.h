/* A lock-free table of counters by key, for the runtime's own bookkeeping. Nothing is removed. */
#ifndef ENVRACE_RUNTIME_CORE_TABLE_H
#define ENVRACE_RUNTIME_CORE_TABLE_H

#include "runtime/platform/platform.h"

/* Zero-initialise it. Its memory is mapped when the first key is added. */
struct table {
    struct table_entry *_Atomic entries;
};

/* The counter of KEY, which is not 0. NULL if it has not been added. */
_Atomic uint32_t *table_find(struct table *table, uint64_t key);

/* The same, but adds KEY with the count 0. NULL if there is no room. */
_Atomic uint32_t *table_add(struct table *table, uint64_t key);

/* Add KEY, and count one more use. True for its first, and for every one if there is no room. */
bool table_is_first_use(struct table *table, uint64_t key);

#endif
