/*
 * Noticing that the environment, or a list for a child, points at memory that is gone: a stack
 * frame, a library or a block of the heap that lent a string to putenv, or an array that libc has
 * freed.
 */
#ifndef ENVRACE_RUNTIME_RECORD_DANGLING_H
#define ENVRACE_RUNTIME_RECORD_DANGLING_H

#include "runtime/record/access_record.h"

/* Whether there is anything to watch. */
extern OWN _Atomic bool dangling_is_watched;

/* Whether dangling_check() could find something. Takes no latch. */
bool dangling_is_suspected(const struct thread *self, const struct caller *caller);

/* The rest need the writers kept out. */

/* Before the record of a call that uses the environment. CALLER is NULL if SELF is ending. */
void dangling_check(const struct thread *self, const struct caller *caller);

/* The same for the strings whose memory has been used again. It costs a system call, so it is for
 * reads and children only. */
void dangling_check_texts(const struct thread *self);

/* The same for a list that is given to a child. */
void dangling_check_list(const struct thread *self, char *const *entries);

/* After a library has been closed. */
void dangling_check_modules(const struct thread *self);

/* WRITE, a putenv from STACK, is about to put ENTRY into the environment. False if the end of
 * its memory may go unnoticed. */
bool dangling_note_loan(const struct access *write, const struct cached_stack *stack,
                        const char *entry);

/* A write is about to take ENTRY out of the environment. */
void dangling_return_loan(const char *entry);

/* After a write among threads: record it if this libc turns out to free no array. */
void dangling_examine_libc(const struct thread *self);

/* WRITE has added a variable or cleared all, and so may have freed the array. */
void dangling_after_write(const struct access *write);

void dangling_after_fork(void);

#endif
