#include "analysis/races/leak.h"

#include "analysis/races/finders.h"

enum doubt leak_doubt(const struct touch *leftover, const struct use *reader)
{
    const struct access *read = reader->dependence->access, *write = leftover->access;
    if (touch_is_possible(reader->dependence))
        return reader->dependence->doubt;
    if (touch_is_set_up(leftover))
        return DOUBT_ONCE;
    if (reader->writes)
        return DOUBT_SAVES;
    bool saw_a_value = read->seq > write->seq && read->value == write->value && read->value;
    return reader->walks_first && !saw_a_value ? DOUBT_CLEANUP : DOUBT_NONE;
}

static struct pair pair_of(const struct touch *leftover, const struct use *reader)
{
    const struct access *read = reader->dependence->access, *write = leftover->access;
    enum doubt doubt = leak_doubt(leftover, reader);
    return (struct pair){.touch = reader->dependence,
                         .partner = leftover,
                         .status = {doubt ? PAIR_DOUBTFUL : PAIR_RACING, doubt, NULL},
                         .observed = read->kind == ACCESS_KIND_READ && read->op != OP_WALK &&
                                     read->seq > write->seq && read->value == write->value};
}

static int badness(const struct pair *pair)
{
    return pair->touch
               ? 4 * (int)pair->status.state + 2 * !touch_is_possible(pair->touch) + pair->observed
               : 0;
}

void find_leaks(struct races *races, const struct history *history)
{
    touch_list leftovers = {0};
    VEC_EACH (use, history->uses) {
        if ((*use)->leftover)
            VEC_PUSH(leftovers, (*use)->leftover);
        if ((*use)->set_up && history->resting != history->initial)
            VEC_PUSH(leftovers, (*use)->set_up);
    }
    /* Each reader's worst pair, and each leftover's. */
    struct pair *worst = must_allocate(leftovers.count, sizeof *worst);
    pair_list pairs = {0};
    VEC_EACH (use, history->uses) {
        struct pair own = {0};
        bool depends = (*use)->dependence && !(*use)->dependence->is_unlikely;
        for (size_t i = 0; depends && i < leftovers.count; i++) {
            /* A test that is only presumed to read everything casts no doubt on a set-up's
             * value. */
            bool is_presumed_user = touch_is_set_up(leftovers.items[i]) &&
                                    access_is_presumed((*use)->dependence->access);
            if (leftovers.items[i]->test == (*use)->test || is_presumed_user)
                continue;
            struct pair pair = pair_of(leftovers.items[i], *use);
            own = badness(&pair) > badness(&own) ? pair : own;
            worst[i] = badness(&pair) > badness(&worst[i]) ? pair : worst[i];
        }
        if (own.touch)
            VEC_PUSH(pairs, own);
    }
    for (size_t i = 0; i < leftovers.count; i++) {
        struct pair pair = worst[i];
        pair.touch = worst[i].partner;
        pair.partner = worst[i].touch;
        if (pair.touch)
            VEC_PUSH(pairs, pair);
    }
    races_add(races, RACE_LEAK, history->name, &pairs, NULL);
    free(worst);
    VEC_FREE(leftovers);
}
