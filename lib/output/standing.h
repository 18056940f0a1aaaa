/* Wording for what the reruns showed, of one race and of the whole report. As in labels.h, the
 * strings are not yet inert. */
#ifndef ENVRACE_OUTPUT_STANDING_H
#define ENVRACE_OUTPUT_STANDING_H

#include "output/labels.h"

/* FINDING's failing tests. A trace from before there were controls has one, without counts. */
const struct failing_test *labels_failing_tests(struct labels *labels,
                                                const struct finding *finding, size_t *count);

/* "5 of 5 runs; 0 of 5 controls" */
const char *labels_trials(struct labels *labels, const struct trials *trials);

/* "delete a and b, and change c", or NULL if there is none. */
const char *damage_words(struct arena *arena, struct damaged_files damage);

/* Why a race that was rerun fails no test: it is latent, or may be worse. Else NULL. */
const char *labels_standing(struct labels *labels, const struct finding *finding);

/* "failing", "can crash", "unproven" or "latent". */
const char *labels_severity(enum severity severity);

/* NULL unless FINDING is one of report.findings. */
const struct cause *labels_cause_of(const struct labels *labels, const struct finding *finding);

/* "lock: a_test  src/a.rs:3", for each change that CAUSE needs. */
struct texts labels_sites(struct labels *labels, const struct cause *cause);

/* "3 causes: 1 failing, 2 latent" */
const char *labels_causes(struct labels *labels);

/* Suspects with equal keys are listed and counted as one. */
const char *labels_suspect_key(struct labels *labels, const struct finding *suspect);

/* "1 race; 4 variables guarded; 268 tests, 3 processes, no events lost" */
const char *labels_summary(struct labels *labels);

/* ", to depth 2", or nothing for 0. */
const char *labels_depth(struct labels *labels, unsigned depth);

#endif
