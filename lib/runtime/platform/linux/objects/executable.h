/* The main executable's sections, which its file lists and its image in memory does not. */
#ifndef ENVRACE_RUNTIME_PLATFORM_EXECUTABLE_H
#define ENVRACE_RUNTIME_PLATFORM_EXECUTABLE_H

#include <stddef.h>
#include <stdint.h>

/* Where the section called NAME is loaded, or NULL. */
const uint8_t *executable_section(const char *name, size_t *size);

#endif
