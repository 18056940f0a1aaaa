/* Ruling on findings and suspects by directed reruns. */
#ifndef ENVRACE_TOOLS_SETTLE_H
#define ENVRACE_TOOLS_SETTLE_H

#include "launch/runner.h"

/* Give each of the COUNT FILES a ruling. */
void settle_cases(struct rerunner *runner, struct race **races, size_t count);

/* Run the tests whose locks are in doubt one at a time, where a held lock can only be their own. */
void settle_owners(struct rerunner *runner, struct race **races, size_t count);

/* RACE is confirmed between ONE's and OTHER's parties, or would be if a test failed: look for an
 * order that makes one fail, and put it in RULING. */
void settle_failure(struct rerunner *runner, const struct race *race, const matchup_list *matchups,
                    struct access *one, struct access *other, bool by_thread,
                    struct ruling *ruling);

#endif
