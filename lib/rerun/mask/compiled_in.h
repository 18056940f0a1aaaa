/* Searching the files of a recorded program. */
#ifndef ENVRACE_RERUN_MASK_COMPILED_IN_H
#define ENVRACE_RERUN_MASK_COMPILED_IN_H

#include "analysis/model/model.h"

/* Whether IMAGE's executable, or a library on one of its stacks, holds TEXT. A place where SEQUEL
 * follows does not count; that may be NULL. */
bool is_compiled_in(const struct image *image, const char *text, const char *sequel);

#endif
