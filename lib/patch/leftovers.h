/*
 * Whether the patch may undo what a test leaves behind. A guard that puts a resource back changes
 * what every later reader finds, and a lock can let a reader overtake the test that it came after.
 *
 * So each reader must have passed with the value that it will get, at a terminal and without one.
 * If the recordings do not show that, the patched tests may: a trial. A reader that would get an
 * inherited variable, such as the real HOME, has no trial, since it could do harm and still pass.
 * For that reason a reader loses its trial if it has anything of the user's to fall back on.
 */
#ifndef ENVRACE_PATCH_LEFTOVERS_H
#define ENVRACE_PATCH_LEFTOVERS_H

#include "patch/needs.h"
#include "rerun/recording.h"

/* One recorded run of the command. */
struct suite_record {
    const struct recording
        *recording; /* this and the report are NULL if the run hung or was not made */
    const struct report *report;
    struct texts failures; /* tests; "" for a failure that names none */
    bool at_terminal;
};

/* The same sources, with a terminal and without. Only the first has been settled by reruns. */
struct suite_records {
    struct suite_record both[2];
};

/* Zero-initialise it. */
struct leftovers {
    VEC(struct leftover *) all; /* one for each resource that has been judged */
    bool are_for_advice;        /* which says what to change, and not how to take `fix` further */
    struct arena arena;
};

/* Whether NEEDS has a resource that is not judged yet. */
bool leftovers_are_due(const struct leftovers *leftovers, const struct needs *needs);

/* Judge those resources by RECORDS, of sources that do not put them back. */
void leftovers_judge(struct leftovers *leftovers, const struct needs *needs,
                     const struct suite_records *records, bool allows_trials);

/* Whether what is left in RESOURCE may be undone in NEED's program, without a trial. */
bool leftovers_may_undo(const struct need *need, const char *resource,
                        const struct suite_records *records);

/* A new dependency gives a test binary a new name. */
void leftovers_rename(struct leftovers *leftovers, const char *program, const char *successor);

bool leftovers_are_on_trial(const struct leftovers *leftovers);

/* Judge the trials by one RECORD of the patched tests. Returns why one has failed, or NULL. */
const char *leftovers_try(struct leftovers *leftovers, const struct suite_record *record);

/* Take out of NEEDS whatever would disturb a leftover that has to stay. */
void leftovers_protect(const struct leftovers *leftovers, struct needs *needs);

void leftovers_free(struct leftovers *leftovers);

#endif
