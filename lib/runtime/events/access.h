/* Recording reads and writes of the environment. Every function preserves errno. */
#ifndef ENVRACE_RUNTIME_EVENTS_ACCESS_H
#define ENVRACE_RUNTIME_EVENTS_ACCESS_H

#include "runtime/record/access_record.h"

/* Look NAME up as getenv does, and record that. */
char *access_read(const struct caller *caller, enum access_op op, const char *name, unsigned flags);

/* What libc's own getenv is sent to. */
char *access_libc_getenv(const char *name);

/* VALUE is NULL for a removal. Does nothing for a name that libc will refuse. */
void access_begin_write(struct access *access, const struct caller *caller, enum access_op op,
                        const char *name, size_t name_length, const char *value, bool overwrite);
void access_end_write(struct access *access, bool succeeded);

/* Keep writers out, for a walk of environ that the host would not have made. SELF is busy. */
bool access_exclude_writers(void); /* false if one of them is stuck */
void access_admit_writers(void);

/* Changes with every write to the environment. */
uint32_t access_latest_write(void);

/* Whether a thread is inside a write. For a forked child, in which that thread is gone. */
bool access_is_being_written(void);

/* Whether this image has changed its environment through libc. */
bool access_has_written(void);

/* Record it if the environment points at memory that is gone, or is about to go with SELF, for
 * which CALLER is NULL. SELF is busy. */
void access_check_dangling(struct thread *self, const struct caller *caller);

/* The same, once a library has been closed. */
void access_check_libraries(void);

void access_after_fork(void);

#endif
