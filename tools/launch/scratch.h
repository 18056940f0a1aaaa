/* A private folder for a command's plan, socket and passing traces. It never holds a value. */
#ifndef ENVRACE_TOOLS_LAUNCH_SCRATCH_H
#define ENVRACE_TOOLS_LAUNCH_SCRATCH_H

#include "base/base.h"

/* Its absolute path, short enough for a socket; NULL with the cause. */
char *scratch_create(struct error *error);

/* Remove the folders that killed runs have left beside OWN. It reads all of the temporary folder,
 * so it is best done while a command runs. */
void scratch_sweep(const char *own);

/* Remove FOLDER, which may be NULL, with all that is in it, and free the path. */
void scratch_remove(char *folder);

#endif
