/* A baseline: the races that a team has accepted for now. */
#ifndef ENVRACE_ACCEPT_BASELINE_H
#define ENVRACE_ACCEPT_BASELINE_H

#include <stdio.h>

#include "report/report.h"

struct baseline *baseline_new(void);
void baseline_free(struct baseline *baseline);

/* Add the entries in TEXT, as text_file_read() gives it. A message names PATH. */
bool baseline_parse(struct baseline *baseline, const char *path, const char *text,
                    struct error *error);

/* Accept FINDING, with all who use its variable today. */
void baseline_add(struct baseline *baseline, const struct finding *finding);

/* Take over the entries of FROM. */
void baseline_merge(struct baseline *baseline, const struct baseline *from);

/* Whether FINDING's id is listed and none of its parties is new to that entry. */
bool baseline_accepts(const struct baseline *baseline, const struct finding *finding);

/* Add notes to REPORT on listed races that have a new party and, if the recording is complete, on
 * those that are gone. */
void baseline_review(const struct baseline *baseline, struct report *report);

/* Sorted, so that the file changes only when the races do. Returns the number of entries. */
size_t baseline_write(const struct baseline *baseline, FILE *out);

#endif
