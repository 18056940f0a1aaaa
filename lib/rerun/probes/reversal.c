#include "rerun/probes/reversal.h"

void reversal_add(struct settler *settler, experiment_list *experiments, struct experiment like,
                  const struct map *tests)
{
    VEC(uint32_t) last_began = {0}; /* beside the new experiments; 0 for one that is full */
    size_t earlier = experiments->count, first = 0;
    for (size_t i = settler->image->tests.count; i-- > 0;) {
        const struct party *test = settler->image->tests.items[i];
        if (!map_get_of(tests, test))
            continue;
        size_t at = first;
        while (at < last_began.count &&
               (!test_has_ended(test) || test->ended > last_began.items[at]))
            at++;
        if (at == last_began.count) {
            VEC_PUSH(*experiments, like);
            VEC_PUSH(last_began, 0);
        }
        struct schedule *schedule = &experiments->items[earlier + at].schedule;
        schedule_add_turn(schedule, test);
        last_began.items[at] = turns_are_enough(settler, schedule) ? 0 : test->began;
        while (first < last_began.count && !last_began.items[first])
            first++;
    }
    VEC_FREE(last_began);
}
