/* A test that ends with a resource changed runs before each test that reads it, and not at all. */
#include "analysis/races/leak.h"
#include "rerun/blame/blame.h"
#include "rerun/blame/suspicion.h"
#include "rerun/orders/needs.h"
#include "rerun/orders/orders.h"
#include "rerun/orders/rivalry.h"

enum {
    MOST_ATTEMPTS = 2
};

/* One leftover against one test that reads the resource before it sets it. */
struct legacy {
    const struct use *leaver;
    const struct use *heir;
    struct verdict *verdict;
};

/* All that one test inherits from another. */
struct heir {
    const struct party *test;
    VEC(struct legacy) legacies;
    bool writes;
    bool is_done;
    unsigned attempts;
};

struct leaver {
    const struct party *test;
    VEC(struct heir *) heirs;
};

struct succession {
    const struct leaver *leaver;
    VEC(struct heir *) heirs;
};

static struct witness witness_of(const struct legacy *legacy)
{
    return (struct witness){legacy->leaver->leftover, legacy->heir->dependence, false};
}

/* Whether nobody else wrote between the leftover and the heir's first touch. */
static bool was_passed_on(const struct use *leaver, const struct use *heir)
{
    uint32_t first = heir->touches.items[0]->access->seq;
    uint64_t value = leaver->leftover->access->value;
    VEC_EACH (touch, leaver->history->touches) {
        if ((*touch)->access->seq >= first)
            break;
        value = touch_changes(*touch) ? (*touch)->access->value : value;
    }
    return value == leaver->leftover->access->value;
}

/* False if another heir got in the way. */
static bool observe(struct settler *settler, const struct experiment *experiment,
                    const struct rerun *rerun, const struct outcome *outcomes, size_t index,
                    const struct legacy *legacy, struct suspicion **suspicion)
{
    const char *resource = legacy->verdict->resource;
    const struct use *leaver = rerun_use(rerun, &outcomes[0], resource);
    const struct use *heir = rerun_use(rerun, &outcomes[index], resource);
    struct verdict *verdict = legacy->verdict;
    enum doubt doubt = leak_doubt(legacy->leaver->leftover, legacy->heir);
    if (!leaver || !leaver->leftover) {
        if (!touch_is_possible(legacy->heir->dependence))
            verdict_leave_open(verdict, witness_of(legacy), doubt,
                               arena_format(&settler->arena,
                                            "%s left nothing behind when it was run again",
                                            legacy->leaver->test->name));
        return true;
    }
    if (heir && !was_passed_on(leaver, heir))
        return false;
    if (!heir || !heir->dependence) {
        if (heir)
            verdict_note_guard(verdict, "its readers' own reset");
        else if (!doubt)
            verdict_leave_open(verdict, witness_of(legacy), doubt,
                               arena_format(&settler->arena, "%s did not repeat its read",
                                            legacy->heir->test->name));
        return true;
    }
    bool is_sure = !doubt && !leak_doubt(leaver->leftover, heir);
    verdict->orders_tried++;
    verdict->met_possibly |= !is_sure && !legacy->heir->dependence->is_unlikely;
    if (is_sure)
        verdict_note_meeting(verdict, witness_of(legacy), &experiment->schedule);
    if (result_is_failure(outcomes[index].result)) {
        *suspicion = *suspicion ? *suspicion : suspicion_new(settler, &experiment->schedule, rerun);
        suspicion_accuse(*suspicion, legacy->heir->test->name, verdict, witness_of(legacy),
                         prior_of(settler, rerun, resource));
    }
    return true;
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct succession *succession = experiment->context;
    struct suspicion *suspicion = NULL;
    for (size_t i = 0; i < succession->heirs.count; i++) {
        struct heir *heir = succession->heirs.items[i];
        enum result result = outcomes[i + 1].result;
        bool is_clear = result != RESULT_POISONED && result != RESULT_NOT_RUN &&
                        (result != RESULT_UNENDED || succession->heirs.count == 1);
        heir->is_done = is_clear;
        for (size_t l = 0; is_clear && l < heir->legacies.count; l++)
            heir->is_done &= observe(settler, experiment, rerun, outcomes, i + 1,
                                     &heir->legacies.items[l], &suspicion);
        heir->attempts += !heir->is_done;
    }
}

static struct experiment experiment_of(struct settler *settler, struct succession *succession)
{
    struct experiment experiment = {
        .resource = succession->heirs.items[0]->legacies.items[0].verdict->resource,
        .is_alone = succession->heirs.items[0]->attempts > 0,
        .conclude = conclude,
        .context = succession};
    struct schedule *schedule = &experiment.schedule;
    schedule_add_turn(schedule, succession->leaver->test);
    /* Those that only read come first, side by side; the others may undo the leftover. */
    uint32_t readers = NEW_GROUP;
    VEC_EACH (heir, succession->heirs) {
        if ((*heir)->writes)
            schedule_add_turn(schedule, (*heir)->test);
        else if (readers == NEW_GROUP)
            schedule_run_to_end(schedule,
                                readers = schedule_add_party(schedule, readers, (*heir)->test));
        else
            schedule_add_party(schedule, readers, (*heir)->test);
    }
    experiment.description = DESCRIBE_ORDER(settler, "%s ran first, and left %s changed",
                                            succession->leaver->test->name, experiment.resource);
    return experiment;
}

static bool is_answered(const struct heir *heir)
{
    VEC_EACH (legacy, heir->legacies) {
        if (!verdict_blames(legacy->verdict, heir->test->name) &&
            !(legacy->verdict->failures.count && legacy->heir->writes))
            return heir->is_done;
    }
    return true;
}

typedef VEC(struct succession *) succession_list;

static void plan_leaver(const struct leaver *leaver, succession_list *successions)
{
    struct succession *shared = NULL;
    for (int writers = 0; writers < 2; writers++) {
        VEC_EACH (each, leaver->heirs) {
            struct heir *heir = *each;
            if (heir->writes != writers || is_answered(heir) || heir->attempts >= MOST_ATTEMPTS)
                continue;
            struct succession *own = heir->attempts ? NULL : shared;
            if (!own || own->heirs.count == most_rivals_in(leaver->test->head->image)) {
                own = must_allocate(1, sizeof *own);
                own->leaver = leaver;
                VEC_PUSH(*successions, own);
            }
            shared = heir->attempts ? shared : own;
            VEC_PUSH(own->heirs, heir);
        }
    }
}

/* False if there was nothing to try. */
static bool run_round(struct settler *settler, const struct leaver *leavers, size_t count,
                      size_t most)
{
    succession_list successions = {0};
    experiment_list experiments = {0};
    for (size_t i = 0; i < count && successions.count < most; i++)
        plan_leaver(&leavers[i], &successions);
    VEC_EACH (succession, successions)
        VEC_PUSH(experiments, experiment_of(settler, *succession));
    experiments_run_and_blame(settler, &experiments);
    bool had_work = successions.count;
    VEC_EACH (succession, successions) {
        VEC_FREE((*succession)->heirs);
        free(*succession);
    }
    VEC_FREE(successions);
    return had_work;
}

static void add_legacies(struct settler *settler, struct leaver *leaver, const struct use *left,
                         struct map *heirs)
{
    VEC_EACH (each, left->history->uses) {
        const struct use *use = *each;
        if (use == left || !use->dependence || use->dependence->is_unlikely ||
            use->dependence->doubt == DOUBT_WORKER ||
            !settler_wants_tests(settler, NULL, use->test))
            continue;
        void **place = map_place(heirs, &use->test, sizeof(struct party *));
        if (!*place) {
            *place = arena_copy(&settler->arena, &(struct heir){.test = use->test}, 1,
                                sizeof(struct heir));
            VEC_PUSH(leaver->heirs, *place);
        }
        struct heir *heir = *place;
        heir->writes |= use->writes;
        VEC_PUSH(heir->legacies,
                 (struct legacy){left, use, settler_verdict(settler, RACE_LEAK, left->history)});
    }
}

/* An heir need not inherit the same values twice. */
static void drop_repeats(struct leaver *leaver, struct map *inherited)
{
    VEC_EACH (heir, leaver->heirs) {
        uint64_t key = (uintptr_t)(*heir)->test;
        VEC_EACH (legacy, (*heir)->legacies)
            key += hash_mix((uintptr_t)legacy->verdict, legacy->leaver->leftover->access->value);
        void **place = map_place(inherited, &key, sizeof key);
        (*heir)->is_done = *place;
        *place = leaver;
    }
}

static void finish_leaver(struct settler *settler, struct leaver *leaver)
{
    VEC_EACH (heir, leaver->heirs) {
        for (size_t i = 0; !is_answered(*heir) && i < (*heir)->legacies.count; i++) {
            const struct legacy *legacy = &(*heir)->legacies.items[i];
            enum doubt doubt = leak_doubt(legacy->leaver->leftover, legacy->heir);
            if (settler->stop != RUN_MADE)
                settler_leave_untried(settler, legacy->verdict, witness_of(legacy), doubt);
            else
                verdict_leave_open(legacy->verdict, witness_of(legacy), doubt,
                                   arena_format(&settler->arena, "%s could not be run after %s",
                                                (*heir)->test->name, leaver->test->name));
        }
        VEC_FREE((*heir)->legacies);
    }
    VEC_FREE(leaver->heirs);
}

/* The readers that got a leftover in the recording may pass only because of it. */
static void find_needs(struct settler *settler, const struct history *history, need_list *needs)
{
    const struct use *any = NULL;
    VEC_EACH (use, history->uses)
        any = (*use)->leftover ? *use : any;
    for (size_t i = 0; any && i < history->uses.count; i++) {
        const struct use *heir = history->uses.items[i], *giver = NULL;
        if (!heir->dependence || heir->dependence->is_unlikely ||
            heir->dependence->doubt == DOUBT_WORKER)
            continue;
        /* It may have got the value while the giver was still running, or missed it and failed. */
        const struct access *read = heir->dependence->access;
        bool may_need_later_one = settler->options->command_failed ||
                                  (op_is_getenv(read->op) && read->value != history->initial);
        VEC_EACH (use, history->uses) {
            const struct touch *leftover = *use == heir ? NULL : (*use)->leftover;
            bool came_first = leftover && leftover->access->seq < heir->dependence->access->seq;
            if (came_first ? !giver || giver->leftover->access->seq < leftover->access->seq
                           : leftover && !giver && may_need_later_one)
                giver = *use;
        }
        if (giver && settler_wants_tests(settler, NULL, heir->test))
            VEC_PUSH(*needs, (struct need){giver->leftover, heir, false});
    }
}

void settle_leaks(struct settler *settler)
{
    VEC(struct leaver) leavers = {0};
    struct map inherited = {0};
    VEC_EACH (test, settler->image->tests) {
        struct leaver leaver = {.test = *test};
        struct map heirs = {0};
        VEC_EACH (use, *settler_uses(settler, *test)) {
            if ((*use)->leftover && settler_wants_history(settler, (*use)->history))
                add_legacies(settler, &leaver, *use, &heirs);
        }
        map_free(&heirs);
        drop_repeats(&leaver, &inherited);
        if (leaver.heirs.count)
            VEC_PUSH(leavers, leaver);
    }
    for (size_t most = 1;
         settler->stop == RUN_MADE && run_round(settler, leavers.items, leavers.count, most);)
        most = most < MOST_RIVALS * leavers.count ? 4 * most : most;
    VEC_EACH (leaver, leavers)
        finish_leaver(settler, leaver);
    VEC_FREE(leavers);
    map_free(&inherited);

    need_list needs = {0};
    VEC_EACH (history, settler->races->histories.all) {
        if (settler_wants_history(settler, *history))
            find_needs(settler, *history, &needs);
    }
    needs_try(settler, &needs);
}
