/* What the libc that this process runs on does, found by trying it. */
#ifndef ENVRACE_BASE_OWN_LIBC_H
#define ENVRACE_BASE_OWN_LIBC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the library with this build ID is loaded here. */
bool own_libc_has_id(const uint8_t *id, size_t size);

/* Whether setenv leaves the arrays that it outgrows in place, for readers that are still there. */
bool own_libc_keeps_arrays(void);

#endif
