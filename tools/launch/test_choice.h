/* What a harness needs, beside the plan, to run a schedule's tests in its order. */
#ifndef ENVRACE_TOOLS_LAUNCH_TEST_CHOICE_H
#define ENVRACE_TOOLS_LAUNCH_TEST_CHOICE_H

#include "launch/environment.h"
#include "rerun/schedule.h"

/* Complete PLAN, and ENVIRONMENT, for running IMAGE's program under SCHEDULE. */
bool test_choice_arrange(struct plan *plan, struct environment *environment, const char *scratch,
                         const struct image *image, const struct schedule *schedule,
                         struct error *error);

/*
 * What to start IMAGE's program with in place of GIVEN, so that the library need not start it again
 * to choose PLAN's tests; or NULL. The caller frees it.
 */
char **test_choice_arguments(const struct plan *plan, struct environment *environment,
                             const struct image *image, char *const *given);

#endif
