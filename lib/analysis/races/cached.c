/* A variable is read once for the whole process, and some test changes it. No lock helps. */
#include "analysis/races/finders.h"

void find_cached_values(struct races *races, const struct history *history)
{
    pair_list pairs = {0};
    VEC_EACH (read, history->touches) {
        if ((*read)->doubt != DOUBT_CACHED || (*read)->is_unlikely)
            continue;
        /* A write by the reader's own test counts too: another test may fill the cache first. */
        VEC_EACH (write, history->touches) {
            if ((*write)->test && touch_writes(*write, false) && !touch_is_set_up(*write) &&
                (*write)->access->value != history->resting)
                VEC_PUSH(pairs, (struct pair){.touch = *read,
                                              .partner = *write,
                                              .status = {PAIR_DOUBTFUL, DOUBT_CACHED, NULL}});
        }
    }
    races_add(races, RACE_CACHED, history->name, &pairs, NULL);
}
