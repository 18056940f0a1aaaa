/* Making folders, and looking for the one that holds a project. */
#ifndef ENVRACE_BASE_FOLDERS_H
#define ENVRACE_BASE_FOLDERS_H

#include "base/base.h"

/* Create each missing folder on the way to the file at PATH. */
bool folders_create_above(const char *path, struct error *error);

/* The nearest of FOLDER, an absolute path, and the folders above it that holds an entry NAME for
 * whose path FITS is true; FITS may be NULL. NULL if there is none. The top is "". */
const char *folders_find_upwards(struct arena *arena, const char *folder, const char *name,
                                 bool (*fits)(const char *path));

#endif
