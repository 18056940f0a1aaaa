/* Recording uses and changes of the working folder and the umask. Every function preserves errno.
 */
#ifndef ENVRACE_RUNTIME_EVENTS_FILES_H
#define ENVRACE_RUNTIME_EVENTS_FILES_H

#include "runtime/record/access_record.h"

/* A call on files, as a set of bits. */
enum file_use {
    USES_FOLDER = 1 << 0,
    USES_UMASK = 1 << 1,
    USES_SERVER = 1 << 2
};

/* USES_FOLDER if PATH, based on the descriptor BASE, starts from the working folder; else 0. PATH
 * may be anything that the kernel would refuse. */
unsigned files_use_of(int base, const char *path);

/* Set runtime.follows_files. The environment's writers are kept out. */
void files_follow(void);

/* Before a call with these USES, only where that is set. Returns what files_used() takes.
 * The thread is not busy in between, since the call may block or be cancelled. */
unsigned files_using(const struct caller *caller, unsigned uses);
void files_used(unsigned uses);

/* Around chdir and fchdir, in any host. PATH is NULL for the latter. */
void files_begin_chdir(struct access *access, const struct caller *caller, const char *path);
void files_end_chdir(struct access *access, const char *path, bool succeeded);

/* Around umask, in any host. */
void files_begin_umask(struct access *access, const struct caller *caller);
void files_end_umask(struct access *access, unsigned mask);

/* The calling thread, and those that it starts, no longer share the process's folder and umask. */
void files_unshared(void);

void files_after_fork(void);

#endif
