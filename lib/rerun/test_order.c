#include "rerun/test_order.h"

static void add_test(ranked_list *tests, struct map *listed, const char *name, uint32_t rank)
{
    if (name && set_add_text(listed, name))
        VEC_PUSH(*tests, (struct ranked_test){name, rank});
}

ranked_list test_order_of(const struct schedule *schedule)
{
    ranked_list tests = {0};
    struct map listed = {0};
    uint32_t rank = 0;
    /* A thread can have its turn only once its test has started it. */
    VEC_EACH (party, schedule->parties) {
        if (party->test && party->lineage && party->lineage != hash_text(party->test))
            add_test(&tests, &listed, party->test, rank);
    }
    VEC_EACH (step, schedule->steps) {
        rank++;
        VEC_EACH (party, schedule->parties) {
            if (party->group == step->group)
                add_test(&tests, &listed, party->test, rank);
        }
    }
    VEC_EACH (party, schedule->parties)
        add_test(&tests, &listed, party->test, rank + 1);
    map_free(&listed);
    return tests;
}
