/* Recording reads of the folder, the umask and the whole environment.
 *
 * A suite may make millions, from many stacks. Each thread's first few stacks get a record each;
 * after that a read gets one only if its locks, its order or its value are new. */
#ifndef ENVRACE_RUNTIME_EVENTS_STATE_READS_H
#define ENVRACE_RUNTIME_EVENTS_STATE_READS_H

#include "runtime/record/thread.h"

/* SELF is busy. Reads collapse only while VERSION stays the same. */
void state_reads_record(struct thread *self, const struct caller *caller, enum access_op op,
                        const char *name, uint64_t value, uint64_t version);

#endif
