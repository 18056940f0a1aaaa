#include "rerun/orders/splits.h"

#include "rerun/blame/blame.h"
#include "rerun/blame/suspicion.h"
#include "rerun/orders/meeting.h"

enum {
    MOST_CUTS = 3,        /* of one test, for one resource */
    MOST_SPLITTERS = 2,   /* the writers that get in at each */
    MOST_SPLIT_TESTS = 24 /* in one order */
};

/* Each test is paused at its cut, the writer comes to its state, and then they all go on. */
struct split {
    struct scripts *scripts;
    struct script *writer;
    struct call *state;
    VEC(struct stake) stakes; /* on the side that is cut */
    VEC(struct step) cuts;
    bool closes;        /* the writer comes first instead, and ends before the others go on */
    use_list followers; /* run last, to find a stale value that the writer put back */
};

typedef VEC(struct split *) split_list;

struct call *script_fullest_state(const struct script *writer, const struct use *use)
{
    VEC_EACH (state, writer->states) {
        if (!(*state)->is_absent &&
            use_value_after(use, (*state)->touch->access->seq) != use->history->resting)
            return *state;
    }
    return NULL;
}

/* Whatever the two tests share may be why one of them failed, not only the resource of the cut. */
static void observe(struct settler *settler, const struct experiment *experiment,
                    const struct rerun *rerun, const struct stake *cut,
                    const struct outcome *const outcomes[2], struct suspicion **suspicion)
{
    const struct split *split = experiment->context;
    const struct contest *contest = scripts_contest(
        split->scripts, split->writer, scripts_of(split->scripts, stake_side(cut)->use->test));
    VEC_EACH (stake, contest->stakes) {
        const struct outcome *sides[2];
        sides[stake->side] = outcomes[0];
        sides[1 - stake->side] = outcomes[1];
        struct meeting meeting =
            meeting_observe(stake->rivalry, rerun, sides, &experiment->schedule);
        for (int side = 0; side < 2; side++) {
            if (result_is_failure(sides[side]->result) &&
                (rerun->is_whole || split->stakes.count == 1))
                meeting_accuse(settler, suspicion, &experiment->schedule, rerun, stake->rivalry,
                               meeting, side);
        }
    }
    if (*suspicion)
        (*suspicion)->seeks_new_races = true;
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct split *split = experiment->context;
    const struct outcome *writer = &outcomes[split->stakes.count];
    struct suspicion *suspicion = NULL;
    for (size_t i = 0; i < split->stakes.count; i++)
        observe(settler, experiment, rerun, &split->stakes.items[i],
                (const struct outcome *[]){writer, &outcomes[i]}, &suspicion);
    const struct rivalry *rivalry = split->stakes.items[0].rivalry;
    for (size_t i = 0; i < split->followers.count; i++) {
        if (writer[i + 1].result != RESULT_FAILED)
            continue;
        suspicion = suspicion ? suspicion : suspicion_new(settler, &experiment->schedule, rerun);
        suspicion_accuse(suspicion, split->followers.items[i]->test->name, rivalry->verdict,
                         rivalry->witness, prior_of(settler, rerun, rivalry->history->name));
    }
}

static struct experiment experiment_of(struct settler *settler, struct split *split)
{
    struct experiment experiment = {.resource = split->stakes.items[0].rivalry->history->name,
                                    .is_alone = split->state->misses > 0,
                                    .conclude = conclude,
                                    .context = split};
    struct schedule *schedule = &experiment.schedule;
    schedule->flags = PLAN_PATIENT;
    VEC_EACH (stake, split->stakes) {
        schedule_add_party(schedule, NEW_GROUP, stake_side(stake)->use->test);
        schedule->flags = stake->rivalry->status.lock ? 0 : schedule->flags;
    }
    uint32_t writer = script_enter(split->writer, split->state, schedule);
    if (split->closes)
        schedule_add_step(schedule, writer, split->state->step);
    for (uint32_t group = 0; group < writer; group++)
        schedule_add_step(schedule, group, split->cuts.items[group]);
    schedule_add_step(schedule, writer,
                      split->closes ? (struct step){.point = POINT_END} : split->state->step);
    for (uint32_t group = 0; group < writer + !split->closes; group++)
        schedule_run_to_end(schedule, group);
    uint32_t followers = NEW_GROUP;
    VEC_EACH (use, split->followers)
        followers = schedule_add_party(schedule, followers, (*use)->test);
    if (split->followers.count)
        schedule_run_to_end(schedule, followers);
    experiment.description = DESCRIBE_ORDER(
        settler, "%s wrote %s in the middle of %s%s", split->writer->test->name,
        experiment.resource,
        split->stakes.count == 1 ? stake_side(split->stakes.items)->use->test->name : "its rivals",
        split->followers.count ? ", and the readers followed" : "");
    return experiment;
}

struct splits {
    struct scripts *scripts;
    split_list planned;
    struct map splitters; /* by use: how many writers have got in */
    struct map open;      /* by state and cut number: the split that takes more readers */
    struct map reread;    /* uses */
    struct map undone;    /* uses */
    struct map followed;  /* uses */
    struct map cut;       /* rivalries */
};

static struct split *new_split(struct splits *splits, struct script *writer, struct call *state)
{
    struct split *split = must_allocate(1, sizeof *split);
    *split = (struct split){.scripts = splits->scripts, .writer = writer, .state = state};
    VEC_PUSH(splits->planned, split);
    return split;
}

/* A test that is paused with a lock would keep another that needs it from its own cut. */
static bool can_join(const struct splits *splits, const struct split *split, const struct use *use)
{
    struct locksets *locksets = splits->scripts->settler->races->locksets;
    VEC_EACH (stake, split->stakes) {
        const struct use *other = stake_side(stake)->use;
        if (other->test == use->test ||
            locksets_exclude(lockset_of(locksets, use->touches.items[0]->access),
                             lockset_of(locksets, other->touches.items[0]->access), false, false)
                    .exclusion != EXCLUDES_NOT)
            return false;
    }
    return split->stakes.count < MOST_SPLIT_TESTS;
}

static void add_cut(struct splits *splits, struct stake stake, struct script *writer,
                    struct call *state, struct step cut, size_t number)
{
    const struct party *test = stake_side(&stake)->use->test;
    bool only_reads =
        !scripts_of(splits->scripts, test)->states.count && !stake.rivalry->status.lock;
    void **open =
        map_place(&splits->open, (uintptr_t[]){(uintptr_t)state, number}, 2 * sizeof(uintptr_t));
    struct split *split = *open;
    if (!only_reads || !split || !can_join(splits, split, stake_side(&stake)->use))
        split = new_split(splits, writer, state);
    *open = only_reads ? split : *open;
    split->closes = number >= MOST_CUTS;
    VEC_PUSH(split->stakes, stake);
    VEC_PUSH(split->cuts, cut);
}

/* The tests that a stale value would reach, although they never meet its writer. */
static void add_followers(struct split *split, const struct rivalry *rivalry, const struct map *met)
{
    VEC_EACH (each, rivalry->history->uses) {
        const struct use *use = *each;
        if (use->dependence && !use->dependence->is_unlikely && !use->writes &&
            !map_get(met, each, sizeof(struct use *)) && split->followers.count < MOST_RIVALS)
            VEC_PUSH(split->followers, use);
    }
}

/* The writer saves what STAKE's test has set, and puts that back once the test has ended. */
static void plan_stale_value(struct splits *splits, struct stake stake, struct script *writer,
                             struct call *state, const struct map *met)
{
    const struct side *side = stake_side(&stake), *other = &stake.rivalry->sides[1 - stake.side];
    void **is_followed = map_place(&splits->followed, &side->use, sizeof(struct use *));
    struct call *own =
        script_fullest_state(scripts_of(splits->scripts, side->use->test), side->use);
    if (*is_followed || !own || !side->was_shown || !other->use->dependence)
        return;
    *is_followed = splits;
    struct split found = {0};
    add_followers(&found, stake.rivalry, met);
    if (!found.followers.count)
        return;
    struct split *split = new_split(splits, writer, state);
    split->followers = found.followers;
    VEC_PUSH(split->stakes, stake);
    VEC_PUSH(split->cuts, own->step);
}

static bool is_named_read(const struct touch *touch)
{
    return touch && touch->access->kind == ACCESS_KIND_READ && *touch->access->name;
}

static struct step arrival_at(const struct splits *splits, struct site read)
{
    const struct access *access = read.touch->access;
    struct step step = step_before(access, false);
    step.ordinal += read.repeat;
    step.under_std_lock = lockset_has_std_lock(splits->scripts->settler->races->locksets, access);
    return step;
}

/* The writer puts back what it saved just after STAKE's test has set its own value, so that test
 * goes on with the value that it meant to replace. */
static void plan_undoing(struct splits *splits, struct stake stake, struct script *writer,
                         struct call *state, const struct touch *write)
{
    void **is_planned = map_place(&splits->undone, &stake_side(&stake)->use, sizeof(struct use *));
    if (*is_planned || stake.rivalry->sides[1 - stake.side].use->leftover)
        return;
    *is_planned = splits;
    add_cut(splits, stake, writer, state, scripts_call(splits->scripts, write, 0)->step, MOST_CUTS);
}

static void plan_cuts(struct splits *splits, struct stake stake, struct script *writer,
                      struct call *state)
{
    const struct rivalry *rivalry = stake.rivalry;
    const struct use *use = stake_side(&stake)->use;
    bool is_unshown = !rivalry->sides[1 - stake.side].was_shown;
    /* Reading a variable twice seldom matters, but a relative path is used to find a file again. */
    bool is_plain = !use->writes && !is_unshown && resource_is_variable(rivalry->history->name);
    void **splitters = map_place(&splits->splitters, &use, sizeof(struct use *));
    if (!is_unshown && (uintptr_t)*splitters >= (use->writes ? MOST_SPLITTERS : 1))
        return;
    *splitters = (void *)((uintptr_t)*splitters + 1);
    size_t cuts = 0;
    const struct touch *last = NULL;
    struct site exposed = stake_side(&stake)->exposed;
    if (is_unshown && is_named_read(exposed.touch))
        add_cut(splits, stake, writer, state, arrival_at(splits, exposed), cuts++);
    VEC_EACH (each, use->touches) {
        const struct touch *touch = *each;
        if (!touch_is_own(touch))
            continue;
        bool reads = touch->access->kind != ACCESS_KIND_WRITE &&
                     rivalry_counts(rivalry->kind, touch) &&
                     !(is_plain && touch_is_possible(touch));
        const struct touch *cut = !reads                     ? NULL
                                  : last                     ? last
                                  : touch->access->calls > 1 ? touch
                                                             : NULL;
        last = touch;
        if (cuts == (is_plain ? 1 : MOST_CUTS))
            break;
        if (cut && touch_changes(cut) && cut->access->value != use->history->resting)
            plan_undoing(splits, stake, writer, state, cut);
        if (cut)
            add_cut(splits, stake, writer, state, scripts_call(splits->scripts, cut, 0)->step,
                    cuts++);
        else if (reads && is_unshown && is_named_read(touch) && touch != exposed.touch)
            add_cut(splits, stake, writer, state, arrival_at(splits, (struct site){.touch = touch}),
                    cuts++);
    }
}

static void plan_rereads(struct splits *splits, struct stake stake, struct script *writer,
                         struct call *state)
{
    const struct side *side = stake_side(&stake);
    void **is_planned =
        side->rereads[0] ? map_place(&splits->reread, &side->use, sizeof(struct use *)) : NULL;
    if (!is_planned || *is_planned)
        return;
    *is_planned = splits;
    const struct access *read =
        (side->use->dependence ? side->use->dependence : side->use->touches.items[0])->access;
    for (size_t i = 0; i < COUNT_OF(side->rereads) && side->rereads[i]; i++)
        add_cut(splits, stake, writer, state,
                (struct step){.point = POINT_READ,
                              .ordinal = side->rereads[i],
                              .resource = stake.rivalry->history->name,
                              .under_std_lock = lockset_has_std_lock(
                                  splits->scripts->settler->races->locksets, read)},
                MOST_CUTS + i);
}

struct splits *splits_new(struct scripts *scripts)
{
    struct splits *splits = must_allocate(1, sizeof *splits);
    splits->scripts = scripts;
    return splits;
}

void splits_free(struct splits *splits)
{
    map_free(&splits->splitters);
    map_free(&splits->followed);
    map_free(&splits->reread);
    map_free(&splits->undone);
    map_free(&splits->cut);
    free(splits);
}

static bool is_wanted(const struct rivalry *rivalry)
{
    return rivalry->state == RIVALRY_MET && !rivalry->is_unlikely &&
           !rivalry->verdict->failures.count;
}

/* MET holds the uses that have seen a writer's value; without it, only the cuts are planned. */
static void plan(struct splits *splits, struct rivalry *rivalry, const struct map *met)
{
    bool was_cut = map_get(&splits->cut, &rivalry, sizeof(struct rivalry *));
    if (!met)
        *map_place(&splits->cut, &rivalry, sizeof(struct rivalry *)) = splits;
    for (int side = 0; side < 2; side++) {
        const struct side *other = &rivalry->sides[1 - side];
        struct script *writer = scripts_of(splits->scripts, other->use->test);
        struct call *state = other->has_window ? script_fullest_state(writer, other->use) : NULL;
        if (state && !was_cut)
            plan_cuts(splits, (struct stake){rivalry, side}, writer, state);
        if (!state || !met)
            continue;
        plan_rereads(splits, (struct stake){rivalry, side}, writer, state);
        plan_stale_value(splits, (struct stake){rivalry, side}, writer, state, met);
    }
}

static void run_planned(struct splits *splits)
{
    struct settler *settler = splits->scripts->settler;
    experiment_list experiments = {0};
    VEC_EACH (split, splits->planned)
        VEC_PUSH(experiments, experiment_of(settler, *split));
    experiments_run_and_blame(settler, &experiments);
    VEC_EACH (each, splits->planned) {
        struct split *split = *each;
        for (size_t i = 0; settler->stop != RUN_MADE && i < split->stakes.count; i++) {
            const struct rivalry *rivalry = split->stakes.items[i].rivalry;
            settler_leave_untried(settler, rivalry->verdict, rivalry->witness,
                                  rivalry->status.doubt);
        }
        VEC_FREE(split->stakes);
        VEC_FREE(split->cuts);
        VEC_FREE(split->followers);
        free(split);
    }
    VEC_FREE(splits->planned);
    map_free(&splits->open);
}

static bool has_shown_all(struct scripts *scripts, const struct rivalry *rivalry, int side)
{
    const struct side *sides = rivalry->sides;
    return !sides[side].has_window ||
           (sides[side].was_shown &&
            !contest_next_state(scripts,
                                scripts_contest(scripts, scripts_of(scripts, sides[side].use->test),
                                                scripts_of(scripts, sides[1 - side].use->test))));
}

void splits_run_between_writers(struct splits *splits)
{
    VEC_EACH (each, *splits->scripts->rivalries) {
        struct rivalry *rivalry = *each;
        if (is_wanted(rivalry) && rivalry->sides[1].use->writes &&
            has_shown_all(splits->scripts, rivalry, 0) &&
            has_shown_all(splits->scripts, rivalry, 1))
            plan(splits, rivalry, NULL);
    }
    run_planned(splits);
}

void splits_run_rest(struct splits *splits)
{
    struct map met = {0};
    VEC_EACH (rivalry, *splits->scripts->rivalries) {
        if ((*rivalry)->state == RIVALRY_MET && (*rivalry)->sides[0].was_shown)
            *map_place(&met, &(*rivalry)->sides[1].use, sizeof(struct use *)) = &met;
    }
    VEC_EACH (rivalry, *splits->scripts->rivalries) {
        if (is_wanted(*rivalry))
            plan(splits, *rivalry, &met);
    }
    run_planned(splits);
    map_free(&met);
}
