/* Fetching a debug file by its build id, as libdw's own tools do. */
#ifndef ENVRACE_SYMBOLS_DEBUGINFOD_H
#define ENVRACE_SYMBOLS_DEBUGINFOD_H

#include <stddef.h>

/* The path of the cached copy, which the caller frees. NULL unless DEBUGINFOD_URLS names a server
 * that has it, and elfutils' client is installed. */
char *debuginfod_fetch(const unsigned char *build_id, size_t size);

#endif
