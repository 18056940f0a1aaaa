/* Opening the trace from inside a host. */
#ifndef ENVRACE_RUNTIME_CORE_TRACE_FILE_H
#define ENVRACE_RUNTIME_CORE_TRACE_FILE_H

#include "trace/layout.h"

/*
 * Map the trace at PATH, ready for ring_start_run() or ring_join_run(). A missing file is made, of
 * SIZE bytes (0: the default) with mode 0600, and a shrunk one is made whole; two processes that do
 * so at once end up with one trace.
 *
 * Returns NULL and points CAUSE at a static phrase if that cannot be done safely. Never follows a
 * symbolic link at PATH, changes a file that is not a trace of a known version, raises a signal,
 * allocates or changes errno. Leaves no descriptor open.
 */
void *trace_file_map(const char *path, size_t size, const char **cause);

/* False once the process has become a user whose children could not map the trace. */
bool trace_file_is_own(void);

/* For a run that has just started. If true, start it again in the file that now has the name. */
bool trace_file_unmap_if_replaced(const struct ring *ring);

#endif
