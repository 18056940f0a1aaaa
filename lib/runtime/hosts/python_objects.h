/*
 * Reading CPython's frames and strings. Every word is copied with platform_peek() and every object
 * has its type checked, so a build with another layout yields nothing and suffers nothing.
 */
#ifndef ENVRACE_RUNTIME_HOSTS_PYTHON_OBJECTS_H
#define ENVRACE_RUNTIME_HOSTS_PYTHON_OBJECTS_H

#include "runtime/core/text.h"

struct python_frame {
    uintptr_t caller; /* the next frame outwards, or 0 */
    uintptr_t function;
    uintptr_t file;
    uintptr_t first_local;
    unsigned line; /* 0 for a frame that runs no source */
};

/* Choose the layout. Until this has succeeded, there are no frames. */
void python_objects_start(void);

/* The enum host_flag that this version adds to HOST_PYTHON. */
unsigned python_objects_flags(void);

bool python_is_free_threaded(void);

/* The calling thread's innermost frame, or 0. Only that thread changes its frames, so it need not
 * hold the interpreter's lock. */
uintptr_t python_innermost_frame(void);

bool python_read_frame(uintptr_t address, struct python_frame *frame);

/* Add the str at ADDRESS to TEXT, as UTF-8. */
bool python_read_string(uintptr_t address, struct text *text);

/* Whether FRAME runs FUNCTION, from a file whose base name is FILE. */
bool python_frame_runs(const struct python_frame *frame, const char *file, const char *function);

/* Whether FRAME runs a method that os.environ has or inherits, or the like. */
bool python_frame_is_of_mappings(const struct python_frame *frame);

/* Whether the calling thread is in a write to os.environ, whose copy changes only after libc's. */
bool python_is_storing_in_environ(void);

#endif
