/* Opening, creating and mapping the trace from inside the host. */
#ifndef ENVRACE_RUNTIME_CORE_TRACE_FILE_H
#define ENVRACE_RUNTIME_CORE_TRACE_FILE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Map the trace at PATH, shared and writable. If there is none and CREATE is set, make one of SIZE
 * bytes (0: the default) with mode 0600; two processes that do so at once end up with one trace.
 *
 * Returns NULL and points CAUSE at a static phrase if that cannot be done safely. Never follows a
 * symbolic link at PATH, changes a file that is not a trace of a known version, raises a signal,
 * allocates or changes errno. Leaves no descriptor open.
 */
void *trace_file_map(const char *path, bool create, size_t size, const char **cause);

#endif
