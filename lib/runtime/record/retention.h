/* Which reads are kept, and which may give way to a flood. */
#ifndef ENVRACE_RUNTIME_RECORD_RETENTION_H
#define ENVRACE_RUNTIME_RECORD_RETENTION_H

#include "runtime/core/state.h"

/* SITE stands for the thread, its stack and its locks. */
enum ring_class retention_of_read(uint64_t name_hash, uint64_t site, unsigned depth);

/* Keep reads of this name from now on. True if earlier ones may have cycled out. */
bool retention_note_write(uint64_t name_hash, enum access_op op);

#endif
