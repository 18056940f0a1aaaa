/* The value that a control shows in place of the changes that it hides. */
#ifndef ENVRACE_RERUN_BLAME_PRIOR_H
#define ENVRACE_RERUN_BLAME_PRIOR_H

#include "rerun/settler.h"

struct prior_value {
    uint32_t shared_writes; /* the resource's first writes, which lead to it */
    uint64_t source;
    bool is_unset;

    /* The signatures of the reads by which threads outside the order would be shown it too. */
    const uint64_t *bystanders;
    size_t bystander_count;
};

#define NO_WRITE 0

/* The prior value of RESOURCE in RERUN, for a reader that found the write at the seq MET: its value
 * before the first change since the last set-up that came earlier. */
struct prior_value prior_of_write(const struct settler *settler, const struct rerun *rerun,
                                  const char *resource, uint32_t met);

/* Its value before the first write that is no set-up. */
static inline struct prior_value prior_of(const struct settler *settler, const struct rerun *rerun,
                                          const char *resource)
{
    return prior_of_write(settler, rerun, resource, NO_WRITE);
}

/* Its value before the access at SEQ. */
struct prior_value prior_before(const struct settler *settler, const struct rerun *rerun,
                                const char *resource, uint32_t seq);

#endif
