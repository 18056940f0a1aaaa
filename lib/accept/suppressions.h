/* Suppression files, in ThreadSanitizer's style: one `type:pattern` a line. */
#ifndef ENVRACE_ACCEPT_SUPPRESSIONS_H
#define ENVRACE_ACCEPT_SUPPRESSIONS_H

#include "report/report.h"

struct suppressions *suppressions_new(void);
void suppressions_free(struct suppressions *suppressions);

/* Add the entries in TEXT, as text_file_read() gives it. A message names PATH and the line. */
bool suppressions_parse(struct suppressions *suppressions, const char *path, const char *text,
                        struct error *error);

/* Whether no race is left in FINDING once the parties that an entry matches are taken out. */
bool suppressions_accept(const struct suppressions *suppressions, const struct finding *finding);

/* Add a note to REPORT for each entry that matches nothing, or too little to have an effect. */
void suppressions_review(const struct suppressions *suppressions, struct report *report);

/* PATTERN is a substring with `*` for any text; `^` and `$` tie it to the ends. */
bool suppression_pattern_matches(const char *pattern, const char *text);

#endif
