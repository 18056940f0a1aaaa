/* What the library and the tools both know of Python's own files. */
#ifndef ENVRACE_TRACE_PYTHON_NAMES_H
#define ENVRACE_TRACE_PYTHON_NAMES_H

#include <stdbool.h>
#include <string.h>

/* Whether FILE defines methods of os.environ, its own or a mapping's. */
static inline bool script_file_is_of_mappings(const char *file)
{
    const char *slash = strrchr(file, '/'), *base = slash ? slash + 1 : file;
    return strcmp(base, "os.py") == 0 || strcmp(base, "_collections_abc.py") == 0 ||
           strcmp(file, "<frozen os>") == 0 || strcmp(file, "<frozen _collections_abc>") == 0;
}

#endif
