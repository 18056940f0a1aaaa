/* Recording reads and writes of the environment. Every function preserves errno. */
#ifndef ENVRACE_RUNTIME_EVENTS_ACCESS_H
#define ENVRACE_RUNTIME_EVENTS_ACCESS_H

#include "runtime/record/thread.h"

/* Look NAME up as getenv does, and record that. */
char *access_read(const struct caller *caller, enum access_op op, const char *name, unsigned flags);

/* What libc's own getenv is sent to. */
char *access_libc_getenv(const char *name);

/* An access whose record is committed while the call is still to come. */
struct access {
    struct thread *self; /* NULL if the call is not being recorded */
    enum access_op op;
    enum access_effect effect;
    unsigned flags;
    const char *name;
    size_t name_length;
    const char *extra;
    size_t extra_size;
    uint64_t old_value;
    uint64_t value;
    uint32_t seq;
    struct draft draft;
    struct access_result *result; /* NULL if there was no room */
};

/* VALUE is NULL for a removal. Does nothing for a name that libc will refuse. */
void access_begin_write(struct access *access, const struct caller *caller, enum access_op op,
                        const char *name, size_t name_length, const char *value, bool overwrite);
void access_end_write(struct access *access, bool succeeded);

/* Commit the record of ACCESS, whose self is busy and whose description is filled in. */
void access_open(struct access *access, const struct caller *caller, enum ring_class kind);
void access_close(struct access *access);

/* Keep writers out, for a walk of environ that the host would not have made. SELF is busy. */
bool access_exclude_writers(void); /* false if one of them is stuck */
void access_admit_writers(void);

/* Whether this image has changed its environment through libc. */
bool access_has_written(void);

void access_after_fork(void);

#endif
