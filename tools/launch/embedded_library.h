/* The copy of the library that tools built with EMBED_LIBRARY=yes carry inside them. */
#ifndef ENVRACE_TOOLS_LAUNCH_EMBEDDED_LIBRARY_H
#define ENVRACE_TOOLS_LAUNCH_EMBEDDED_LIBRARY_H

#include "base/base.h"

bool embedded_library_exists(void);

/*
 * The absolute path of a file with its bytes: in the user's cache, where it serves later runs too,
 * or in SCRATCH for a user who has none. NULL with the cause. The caller frees it.
 */
char *embedded_library_unpack(const char *scratch, struct error *error);

#endif
