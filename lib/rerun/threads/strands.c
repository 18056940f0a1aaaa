#include "rerun/threads/strands.h"

enum {
    ALIKE = 2,       /* turns or threads of one place; one of two differs from any other */
    MOST_VALUES = 6, /* of one resource in one strand */
    MOST_COUPLES = 3 /* of one race */
};

struct couple {
    struct strand *strands[2];
};

struct verdict *witness_verdict(struct settler *settler, struct witness witness)
{
    bool is_childs = witness.other->access->kind == ACCESS_KIND_CHILD;
    return settler_verdict(settler, is_childs ? RACE_INHERIT : RACE_VALUE,
                           histories_find(&settler->races->histories, witness.write->name));
}

enum conflict touches_conflict(struct settler *settler, const struct touch *one,
                               const struct touch *other, struct witness *witness)
{
    bool is_first = touch_writes(one, true);
    struct witness both = {is_first ? one : other, is_first ? other : one, true};
    if (one->name != other->name || !touch_writes(both.write, true))
        return CONFLICT_NONE;
    struct pairing pairing = races_pairing(settler->races, false);
    struct pair_status status = pairs_judge(&pairing, both.write, both.other, true);
    if (status.state == PAIR_CLEAR)
        return CONFLICT_NONE;
    const struct verdict *verdict = witness_verdict(settler, both);
    bool is_open = status.state >= PAIR_DOUBTFUL && (verdict->met || verdict->met_possibly);
    bool is_apart = (status.lock || !verdict->reason) && !access_is_guessed(both.other->access) &&
                    !touch_is_set_up(both.write);
    if (verdict->failures.count || !(is_open || is_apart))
        return CONFLICT_NONE;
    *witness = both;
    return is_open ? CONFLICT_OPEN : CONFLICT_APART;
}

enum conflict strand_conflict(struct settler *settler, const struct touch *touch,
                              const struct strand *strand, struct witness *witness)
{
    enum conflict worst = CONFLICT_NONE;
    for (size_t i = 0; i < strand->touches.count && worst != CONFLICT_OPEN; i++) {
        struct witness both;
        enum conflict conflict = touches_conflict(settler, touch, strand->touches.items[i], &both);
        if (conflict > worst)
            *witness = both;
        worst = conflict > worst ? conflict : worst;
    }
    return worst;
}

static void add_touch(struct strands *strands, struct touch *touch, struct map *counts)
{
    const struct access *access = touch->access;
    struct strand *strand = map_need_of(&strands->by_thread, access->thread, sizeof *strand);
    if (!strand->thread)
        VEC_PUSH(strands->all, strand);
    strand->thread = access->thread;
    uint64_t place = hash_mix(access_signature(access), (uintptr_t)touch->name);
    uint64_t key[] = {(uintptr_t)strand, (uintptr_t)touch->name, access->value};
    bool is_new = access->kind == ACCESS_KIND_WRITE && !(*map_count(counts, key, sizeof key))++;
    if (is_new && ++*map_count(counts, key, 2 * sizeof *key) > MOST_VALUES + 1) {
        strand->is_cut = true;
        is_new = false;
    }
    key[1] = place;
    size_t turn = ++*map_count(counts, key, 2 * sizeof *key);
    if (turn > ALIKE && !is_new)
        return;
    VEC_PUSH(strand->touches, touch);
    strand->places += turn == 1 ? place : 0;
    strand->values += is_new ? hash_mix(place, access->value) : 0;
}

static void gather(struct strands *strands, struct settler *settler)
{
    struct map counts = {0};
    VEC_EACH (history, settler->races->histories.all) {
        if (!settler_wants_history(settler, *history))
            continue;
        VEC_EACH (touch, (*history)->touches) {
            const struct access *access = (*touch)->access;
            if ((*touch)->test == access->test && !(*touch)->is_unlikely &&
                !access_is_presumed(access))
                add_touch(strands, *touch, &counts);
        }
    }
    map_free(&counts);
    VEC_EACH (strand, strands->all)
        VEC_SORT((*strand)->touches, compare_touches);
}

/* Equal for couples whose threads do the same, whichever is named first. */
static uint64_t print_of(struct couple couple, bool with_values)
{
    uint64_t print = 0;
    for (size_t i = 0; i < COUNT_OF(couple.strands); i++) {
        const struct strand *strand = couple.strands[i];
        print += hash_mix(hash_mix((uintptr_t)strand->thread->test, strand->places),
                          with_values ? strand->values : 0);
    }
    return print;
}

static void pair_up(struct couple couple)
{
    VEC_PUSH(couple.strands[0]->partners, couple.strands[1]);
    VEC_PUSH(couple.strands[1]->partners, couple.strands[0]);
}

static void add_racing(struct strands *strands, struct settler *settler, const struct race *race,
                       struct map *known)
{
    size_t added = 0;
    VEC_EACH (pair, race->pairs) {
        struct couple couple = {
            {strand_of(strands, pair->touch), strand_of(strands, pair->partner)}};
        struct witness witness;
        if (!pair->by_thread || !couple.strands[0] || !couple.strands[1] ||
            !settler_wants_tests(settler, pair->touch->test, pair->partner->test) ||
            touches_conflict(settler, pair->touch, pair->partner, &witness) != CONFLICT_OPEN)
            continue;
        uint64_t prints[] = {print_of(couple, true), print_of(couple, false)};
        bool is_new = !map_get(known, prints, sizeof prints);
        bool is_left_out = is_new && added == MOST_COUPLES;
        if (is_left_out || couple.strands[0]->is_cut || couple.strands[1]->is_cut)
            verdict_leave_open(witness_verdict(settler, witness), witness, DOUBT_POSSIBLE_READ,
                               is_left_out
                                   ? "there are too many pairs of threads to try every order"
                                   : "a writer passes through too many states to try them all");
        if (!is_new || is_left_out)
            continue;
        set_add_key(known, prints, sizeof prints);
        set_add_key(known, &prints[1], sizeof *prints);
        pair_up(couple);
        added++;
    }
}

static bool strands_conflict(struct settler *settler, struct couple couple)
{
    struct witness witness;
    VEC_EACH (one, couple.strands[0]->touches) {
        if (strand_conflict(settler, *one, couple.strands[1], &witness))
            return true;
    }
    return false;
}

/* Threads of one test, or of none, that no race lists, as when they all hold one lock. */
static void add_others(struct strands *strands, struct settler *settler, struct map *known)
{
    strand_list samples = {0};
    struct map alike = {0};
    VEC_EACH (strand, strands->all) {
        const struct party *test = (*strand)->thread->test;
        uint64_t key[] = {(uintptr_t)test, (*strand)->places};
        if (++*map_count(&alike, key, sizeof key) > ALIKE ||
            !settler_wants_tests(settler, test, NULL))
            continue;
        VEC_EACH (earlier, samples) {
            struct couple couple = {{*earlier, *strand}};
            uint64_t print = (*earlier)->thread->test == test ? print_of(couple, false) : 0;
            if (print && !map_get(known, &print, sizeof print) &&
                strands_conflict(settler, couple)) {
                set_add_key(known, &print, sizeof print);
                pair_up(couple);
            }
        }
        VEC_PUSH(samples, *strand);
    }
    map_free(&alike);
    VEC_FREE(samples);
}

void strands_find(struct strands *strands, struct settler *settler)
{
    struct map known = {0};
    gather(strands, settler);
    VEC_EACH (race, settler->races->all) {
        if (race_kind_concerns_value((*race)->kind) && settler_wants_race(settler, *race))
            add_racing(strands, settler, *race, &known);
    }
    add_others(strands, settler, &known);
    map_free(&known);
}

void strands_free(struct strands *strands)
{
    VEC_EACH (strand, strands->all) {
        VEC_FREE((*strand)->touches);
        VEC_FREE((*strand)->partners);
    }
    VEC_FREE(strands->all);
    map_free(&strands->by_thread);
}
