/* What a report may say of a failure. */
#ifndef ENVRACE_RERUN_BLAME_QUOTE_H
#define ENVRACE_RERUN_BLAME_QUOTE_H

#include "rerun/outcome.h"

struct quote {
    char *text;
    bool is_withheld; /* it may hold an inherited secret, so TEXT has only the failure's place */
};

/*
 * Why TEST, or for NULL the program, failed in RERUN, which repeats the process RECORDED. The
 * caller frees the text, which is still to be masked unless it is withheld.
 */
struct quote quote_failure(const struct image *recorded, const struct rerun *rerun,
                           const char *test);

#endif
