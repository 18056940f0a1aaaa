/* What a report may say of a failure. */
#ifndef ENVRACE_RERUN_QUOTE_H
#define ENVRACE_RERUN_QUOTE_H

#include "rerun/outcome.h"

/*
 * Why TEST, or for NULL the program, failed in RERUN, which repeats the process RECORDED. The
 * result is still to be masked, and the caller frees it.
 */
char *quote_failure(const struct image *recorded, const struct rerun *rerun, const char *test);

#endif
