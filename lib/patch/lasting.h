/*
 * A guard puts back one resource. A process of its own undoes all that a test changes, and temp-env
 * all that it is given. So those need to know of every leftover of a writer, racing or not.
 */
#ifndef ENVRACE_PATCH_LASTING_H
#define ENVRACE_PATCH_LASTING_H

#include "patch/leftovers.h"

/* Whether a writer is yet to be examined, and the patch may come to need that. */
bool lasting_is_due(const struct needs *needs);

/* Fill in `lasting` and `uses_inherited` for those writers. */
void lasting_examine(struct needs *needs, const struct suite_records *records);

#endif
