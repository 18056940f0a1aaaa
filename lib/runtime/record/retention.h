/* Which reads are kept, and which may give way to a flood. */
#ifndef ENVRACE_RUNTIME_RECORD_RETENTION_H
#define ENVRACE_RUNTIME_RECORD_RETENTION_H

#include "runtime/core/state.h"

/* SITE stands for the thread, its stack and its locks. */
enum ring_class retention_of_read(uint64_t name_hash, uint64_t site, unsigned depth);

/* Whether reads of the folder, the umask or the whole environment can afford a record for each
 * stack that they come from. */
bool retention_affords_detail(void);

/* For such a read, whose record takes about BYTES. A thread's first is always kept. */
enum ring_class retention_of_state_read(uint64_t name_hash, size_t bytes, bool is_first);

/* Keep reads of this name from now on. True if earlier ones may have cycled out. */
bool retention_note_write(uint64_t name_hash);

/* The same for a variable, which every walk reads too. */
bool retention_note_variable_write(uint64_t name_hash, enum access_op op);

#endif
