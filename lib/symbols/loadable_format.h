/* The part of executable.h that each OS implements in platform/. */
#ifndef ENVRACE_SYMBOLS_LOADABLE_FORMAT_H
#define ENVRACE_SYMBOLS_LOADABLE_FORMAT_H

#include <stddef.h>

/* As executable_obstacle(), for a file that is no script, is open at FD and is mapped at BYTES. */
const char *executable_format_obstacle(const char *path, int fd, const char *bytes, size_t size);

#endif
