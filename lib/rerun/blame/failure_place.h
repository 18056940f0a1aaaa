/* The source line that a failure's message names. */
#ifndef ENVRACE_RERUN_BLAME_FAILURE_PLACE_H
#define ENVRACE_RERUN_BLAME_FAILURE_PLACE_H

#include "analysis/model/model.h"

/*
 * The first "FILE:LINE" in MESSAGE that is a line of IMAGE's own sources, in ARENA; or NULL. A test
 * can print anything in that shape, so nothing is taken on the message's word.
 */
const char *failure_place(struct arena *arena, const struct image *image, const char *message);

#endif
