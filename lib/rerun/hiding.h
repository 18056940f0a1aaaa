/*
 * What a control may hide from whom. No other file puts a resource in a schedule's hidden list.
 *
 * Hiding a change shows the reader the value from before it, the prior value. That may be the real
 * HOME, which no plain run shows a test that would have moved it, had another test not done so
 * first. So nothing is hidden from a party without a precedent: a run with real values in which it
 * found the prior value, and passed.
 *
 * - A party that did so wherever it reads, and wrote nothing, is shown the prior value throughout.
 * - Any other is shown it for as many reads as it has been seen to make, in this very order, at
 *   places where it has found it before. After those it gets the real value, so it is safe even if
 *   it skips a write of its own. That count grows as failed controls show its next reads.
 */
#ifndef ENVRACE_RERUN_HIDING_H
#define ENVRACE_RERUN_HIDING_H

#include "rerun/suspicion.h"

/* The prior value of RESOURCE in RERUN: its value before the first write that is no set-up. */
struct prior_value hiding_prior(const struct settler *settler, const struct rerun *rerun,
                                const char *resource);

/* Its value before the access at SEQ. */
struct prior_value hiding_prior_before(const struct settler *settler, const struct rerun *rerun,
                                       const char *resource, uint32_t seq);

/* Append SUSPICION's control, which hides as much of the resources marked in HIDES as it may. */
void hiding_append(const struct suspicion *suspicion, const bool *hides, struct schedule *schedule);

/*
 * Whether hiding the resource ONE hides OTHER with it. A test may leave a switch on only after it
 * has moved a folder or a database, so no control shows the switch beside the inherited place.
 */
bool hiding_implies(const struct suspicion *suspicion, size_t one, size_t other);

/* Whether a control may hide all that the victims, and those who read for them, could need. */
bool hiding_is_full(const struct suspicion *suspicion);

/*
 * CONTROL has not turned a victim. Look for precedents, by reruns if need be, and mark the
 * resources that some reader still had to be shown. True if the next control may hide more.
 */
bool hiding_widen(struct settler *settler, struct suspicion *suspicion, const bool *hides,
                  const struct rerun *control);

#endif
