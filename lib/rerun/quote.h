/* What a report may say of a failure. */
#ifndef ENVRACE_RERUN_QUOTE_H
#define ENVRACE_RERUN_QUOTE_H

#include "rerun/outcome.h"

/*
 * Why TEST, or for NULL the program, failed in RERUN, which repeats the process RECORDED. The
 * caller frees it. If the message may hold an inherited secret, IS_WITHHELD is set and the result
 * has only the place of the failure. Otherwise it is still to be masked.
 */
char *quote_failure(const struct image *recorded, const struct rerun *rerun, const char *test,
                    bool *is_withheld);

#endif
