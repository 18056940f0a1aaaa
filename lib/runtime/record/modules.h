/* Telling the trace which file each recorded address belongs to. */
#ifndef ENVRACE_RUNTIME_RECORD_MODULES_H
#define ENVRACE_RUNTIME_RECORD_MODULES_H

#include "runtime/record/thread.h"

/* Changes whenever a module may have been unloaded. */
extern _Atomic uint32_t modules_generation;

/* Record the module that holds ADDRESS, unless that has been done or there is none. */
void modules_note(struct thread *self, uintptr_t address);
void modules_note_frames(struct thread *self, const uint64_t *frames, unsigned count);

/*
 * Code that bypasses libc may be on no stack, and the report must know of it. After a write among
 * threads, the first records the modules that may read environ; after one OF_FILES, all modules.
 * The second adds those that were opened later, and takes the loader's lock.
 */
void modules_note_bypassers(struct thread *self, bool of_files);
void modules_note_late_bypassers(void);

void modules_forget(void);
void modules_after_fork(void);

#endif
