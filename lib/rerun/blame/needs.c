#include "rerun/blame/needs.h"

#include "rerun/blame/suspicion.h"

static const struct touch *leftover_for(const struct settler *settler, const struct use *reader)
{
    /* It may have got the value while the writer was still running, or missed it and failed. */
    const struct access *read = reader->dependence->access;
    bool may_need_later_one = settler->options->command_failed ||
                              (op_is_getenv(read->op) && read->value != reader->history->initial);
    const struct touch *given = NULL;
    VEC_EACH (use, reader->history->uses) {
        const struct touch *leftover = *use == reader ? NULL : (*use)->leftover;
        bool came_first = leftover && leftover->access->seq < read->seq;
        if (came_first ? !given || given->access->seq < leftover->access->seq
                       : leftover && !given && may_need_later_one)
            given = leftover;
    }
    return given;
}

need_list needs_of(struct settler *settler, const struct party *test)
{
    need_list needs = {0};
    VEC_EACH (each, *settler_uses(settler, test)) {
        const struct use *use = *each;
        const struct touch *read = use->dependence;
        bool is_wanted = read && !read->is_unlikely && read->doubt != DOUBT_WORKER &&
                         settler_wants_history(settler, use->history) &&
                         settler_wants_tests(settler, NULL, test);
        const struct touch *given = is_wanted ? leftover_for(settler, use) : NULL;
        if (given)
            VEC_PUSH(needs, (struct need){given, use});
    }
    return needs;
}

static int compare_writers(const void *left, const void *right)
{
    const struct need *a = left, *b = right;
    int order = COMPARE(a->given->test->began, b->given->test->began);
    return order ? order : COMPARE(a->given->access->seq, b->given->access->seq);
}

void needs_accuse(struct settler *settler, const struct rerun *rerun, need_list *needs)
{
    VEC_SORT(*needs, compare_writers);
    struct suspicion *suspicion = NULL;
    VEC_EACH (need, *needs) {
        const struct party *writer = need->given->test, *reader = need->reader->test;
        const struct history *history = need->reader->history;
        if (!suspicion || need[-1].given->test != writer) {
            struct schedule forced = {0};
            schedule_add_turn(&forced, reader);
            schedule_add_turn(&forced, writer);
            suspicion = suspicion_new(settler, &forced, rerun);
            schedule_free(&forced);
            schedule_add_turn(&suspicion->harmless, writer);
            schedule_add_turn(&suspicion->harmless, reader);
        }
        suspicion_accuse(suspicion, reader->name, settler_verdict(settler, RACE_LEAK, history),
                         (struct witness){need->given, need->reader->dependence, false},
                         prior_of(settler, rerun, history->name));
    }
    VEC_FREE(*needs);
}
