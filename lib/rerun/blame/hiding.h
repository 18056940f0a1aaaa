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
 *
 * companions.h says which changes are only hidden together.
 */
#ifndef ENVRACE_RERUN_BLAME_HIDING_H
#define ENVRACE_RERUN_BLAME_HIDING_H

#include "rerun/blame/suspicion.h"

/* Append SUSPICION's control, which hides as much of HIDES and their companions as it may. */
void hiding_append(const struct suspicion *suspicion, const bool *hides, struct schedule *schedule);

/* Whether a control may hide all that the victims, and those who read for them, could need. */
bool hiding_is_full(const struct suspicion *suspicion);

/*
 * CONTROL has not turned a victim. Look for precedents, by reruns if need be, and mark the
 * resources that some reader still had to be shown. True if the next control may hide more.
 */
bool hiding_widen(struct settler *settler, struct suspicion *suspicion, const bool *hides,
                  const struct rerun *control);

#endif
