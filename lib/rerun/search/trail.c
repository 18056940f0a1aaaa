#include "rerun/search/trail.h"

enum {
    MOST_MOVES = 8192 /* of one path, each of which takes some of the search's stack */
};

/* The touches of one access. */
struct link {
    const struct touch *touch;
    uint32_t resource;
    struct link *next;
};

/* What one resource holds. */
struct cell {
    const struct touch *write; /* NULL until a test changes it */
    struct call *call;
    const struct call *value;
    const struct touch *set_up; /* the first, if the resource is contested */
};

/* One trail, while it is being read. */
struct walker {
    struct trail *trail;
    uint32_t runs_from; /* the seq before which it waited for its turn, or for a lock */
    uint64_t view;
    bool has_met;
    size_t next_usual; /* as far along its usual path as it is along this one, but for set-ups */
    VEC(struct sighted) running_writers; /* that it has met */

    /* Of the read in hand. */
    const struct access *access;
    uint64_t site;
    uint32_t turn;
    struct call *call;
    uint64_t branch_parts;
    uint64_t view_parts;
};

struct reading {
    struct scripts *scripts;
    struct trails *trails;
    const struct image *image;
    struct locksets *locksets;
    const struct history **histories; /* these two are by resource */
    struct cell *cells;
    VEC(struct walker *) walkers;
    VEC(struct walker *) readers; /* of the access in hand */
    struct map by_test;
    struct map counts;
    struct map values; /* by walker, resource and fingerprint: those that it has read or written */
    struct map own_writes; /* the latest, by walker and contested resource */
    struct arena arena;
};

static struct walker *walker_of(struct reading *reading, const struct party *test)
{
    void **place = map_place_of(&reading->by_test, test);
    struct script *script = *place ? NULL : scripts_of(reading->scripts, test);
    if (script) {
        struct trail *trail = must_allocate(1, sizeof *trail);
        *trail = (struct trail){.script = script, .test = test};
        VEC_PUSH(reading->trails->all, trail);
        *map_place_of(&reading->trails->by_script, script) = trail;
        *place =
            arena_copy(&reading->arena, &(struct walker){.trail = trail}, 1, sizeof(struct walker));
        VEC_PUSH(reading->walkers, *place);
    }
    return *place;
}

/* ---- Counting as the scheduler does ---- */

enum counter {
    COUNT_TURNS = POINT_KINDS,
    COUNT_SHARED,
    COUNT_CREATIONS
};

static size_t *count_of(struct reading *reading, const void *party, unsigned counter,
                        uint64_t subject)
{
    uint64_t key[] = {(uintptr_t)party, counter, subject};
    return map_count(&reading->counts, key, sizeof key);
}

static const struct party *counted_party(struct reading *reading, const struct access *access)
{
    const struct walker *walker = walker_of(reading, access->test);
    bool is_apart = access_outlives_test(access) || (walker && walker->trail->script->has_worker);
    return access_party(access, is_apart);
}

static uint64_t subject_of(const struct access *access, const char *resource)
{
    enum point point = point_of_op(access->op);
    return point == POINT_READ || point == POINT_WRITE ? hash_text(resource) : 0;
}

static void count(struct reading *reading, const struct access *access, const char *resource,
                  bool is_shared)
{
    const struct party *party = counted_party(reading, access);
    uint64_t subject = subject_of(access, resource);
    enum point point = point_of_op(access->op);
    *count_of(reading, party, point, subject) += access->op == OP_EXEC ? 0 : access->calls;
    *count_of(reading, party, COUNT_SHARED, subject + point) += is_shared ? access->calls : 0;
    *count_of(reading, party, POINT_ARRIVAL, subject) += *access->name ? access->calls : 0;
}

/* ---- Moves ---- */

static bool can_pause(const struct walker *walker, const struct access *access)
{
    const struct trail *trail = walker->trail;
    return access->test == trail->test && access->op != OP_EXEC && !access_is_presumed(access) &&
           (access_outlives_test(access)
                ? access->kind == ACCESS_KIND_WRITE
                : !trail->script->has_worker || thread_is_test(access->thread));
}

/* NULL once it has met a change, and may have gone another way. */
static const struct call *expected_call(struct walker *walker)
{
    const struct path *usual = walker->trail->script->usual;
    while (walker->next_usual < usual->count && usual->moves[walker->next_usual].call->set_up)
        walker->next_usual++;
    return walker->next_usual < usual->count && !walker->has_met
               ? usual->moves[walker->next_usual].call
               : NULL;
}

/* For the REPEATth call of ACCESS, which has not been counted yet. */
static void add_move(struct reading *reading, struct walker *walker, const struct access *access,
                     struct move move, uint32_t repeat)
{
    struct trail *trail = walker->trail;
    struct call *call = move.call;
    if (trail->moves.count == MOST_MOVES) {
        trail->script->is_cut = true;
        return;
    }
    const char *name = call->resource == EVERY_RESOURCE
                           ? NULL
                           : scripts_history(reading->scripts, call->resource)->name;
    uint32_t ordinal = 0;
    if (can_pause(walker, access)) {
        const struct party *party = counted_party(reading, access);
        enum point point = point_of_op(access->op);
        uint64_t subject = subject_of(access, name);
        uint32_t shared = (uint32_t)*count_of(reading, party, COUNT_SHARED, subject + point);
        ordinal = (uint32_t)*count_of(reading, party, point, subject) + repeat + 1;
        move.after =
            (struct step){.point = point,
                          .ordinal = ordinal - shared,
                          .resource = name,
                          .under_std_lock = lockset_has_std_lock(reading->locksets, access)};
        if (name && *access->name)
            move.arrivals =
                (uint32_t)*count_of(reading, party, POINT_ARRIVAL, subject) + repeat + 1 - shared;
        call->shared_calls = shared ? shared : call->shared_calls;
        trail->script->needs_own_process |= shared > 0;
        if (access_outlives_test(access))
            move.thread = &call->touches[0]->access->thread->self;
    }
    if (trail->moves.count && VEC_LAST(trail->footprints).access == access && call->writes)
        VEC_LAST(trail->moves).goes_on = true; /* clearenv writes them all at once */
    if (!call->set_up && expected_call(walker))
        walker->next_usual++;
    uint64_t branch = trail->branches.count ? VEC_LAST(trail->branches) : 0;
    VEC_PUSH(trail->moves, move);
    VEC_PUSH(trail->footprints, (struct footprint){access, ordinal});
    VEC_PUSH(trail->branches,
             call->writes ? branch : branch_after(branch, call, walker->branch_parts));
}

static bool has_ended_by(const struct touch *write, uint32_t seq)
{
    return test_has_ended(write->test) && write->test->ended < seq &&
           !access_outlives_test(write->access);
}

static void **own_write_place(struct reading *reading, const struct walker *walker,
                              uint32_t resource)
{
    uint64_t key[] = {(uintptr_t)walker, resource};
    return map_place(&reading->own_writes, key, sizeof key);
}

/* The fingerprint that LINK would find if no other test interfered. */
static uint64_t expected_at(struct reading *reading, const struct walker *walker,
                            const struct link *link)
{
    if (!reading->scripts->is_contested[link->resource])
        return link->touch->expected[false];
    const struct touch *own = *own_write_place(reading, walker, link->resource);
    own = own ? own : reading->cells[link->resource].set_up;
    return own ? own->access->value : reading->histories[link->resource]->initial;
}

static bool is_foreign(struct reading *reading, const struct walker *walker,
                       const struct link *link)
{
    const struct touch *write = reading->cells[link->resource].write, *touch = link->touch;
    const struct access *access = touch->access;
    /* A read's record can come before the write that it finds. */
    bool finds_other = op_is_getenv(access->op) && write && access->value != write->access->value;
    return write && write->test != touch->test &&
           write->access->value != expected_at(reading, walker, link) && !finds_other;
}

static uint64_t meet(struct reading *reading, struct walker *walker, const struct link *link,
                     struct call *call)
{
    const struct cell *cell = &reading->cells[link->resource];
    struct sighted sighted = {{link->resource, call, cell->call, cell->value,
                               has_ended_by(cell->write, link->touch->access->seq)},
                              link->touch,
                              cell->write};
    VEC_PUSH(walker->trail->meetings, sighted);
    bool is_new = !call->writes && cell->value && !sighted.meeting.writer_has_ended;
    VEC_EACH (known, walker->running_writers)
        is_new &= known->write->test != cell->write->test;
    if (is_new)
        VEC_PUSH(walker->running_writers, sighted);
    return view_part_of_meeting(&sighted.meeting);
}

static void **value_place(struct reading *reading, const struct walker *walker, uint32_t resource,
                          uint64_t fingerprint)
{
    uint64_t key[] = {(uintptr_t)walker, resource, fingerprint};
    return map_place(&reading->values, key, sizeof key);
}

/* Once a test has met another's value, any that it writes may be made of that, unless it is the
 * very one that WRITE gives otherwise. */
static bool is_new_value(const struct reading *reading, const struct walker *walker,
                         struct call *write, uint64_t fingerprint)
{
    struct runner *runner = reading->scripts->settler->runner;
    if (!walker->has_met && write->digest)
        return false;
    uint64_t digest = fingerprint == VALUE_UNSET ? UINT64_MAX : runner->digest(runner, fingerprint);
    write->digest = walker->has_met ? write->digest : digest;
    return walker->has_met && (!digest || digest != write->digest);
}

/* A write that puts back a saved value, or a set-up's, is a copy of that. */
static const struct call *value_of(struct reading *reading, const struct walker *walker,
                                   const struct link *link, struct call *call)
{
    const struct history *history = reading->histories[link->resource];
    uint64_t fingerprint = link->touch->access->value;
    if (fingerprint ==
        (reading->scripts->is_contested[link->resource] ? history->initial : history->resting))
        return NULL;
    void **shared = value_place(reading, NULL, link->resource, fingerprint);
    if (!*shared && call->set_up)
        *shared = (void *)(uintptr_t)scripts_set_up_value(reading->scripts, call);
    void **known = *shared ? shared : value_place(reading, walker, link->resource, fingerprint);
    if (!*known && is_new_value(reading, walker, call, fingerprint))
        *known = (void *)(uintptr_t)scripts_steered_value(reading->scripts, call,
                                                          VEC_LAST(walker->trail->branches));
    return *known = *known ? *known : call;
}

static void take_write(struct reading *reading, struct walker *walker, const struct link *link,
                       struct call *call)
{
    const struct touch *touch = link->touch;
    struct cell *cell = &reading->cells[link->resource];
    if (is_foreign(reading, walker, link) && cell->value &&
        cell->write->access->value != touch->access->value &&
        !has_ended_by(cell->write, touch->access->seq))
        meet(reading, walker, link, call);
    const struct call *value = value_of(reading, walker, link, call);
    add_move(reading, walker, touch->access, (struct move){.call = call, .value = value}, 0);
    /* setenv without overwrite may have found a value, and left it. */
    if (touch->access->flags & ACCESS_KEEPS_OLD)
        return;
    bool is_first_set_up = call->set_up && (!cell->set_up || cell->set_up->test == touch->test);
    *cell = (struct cell){touch, call, value, is_first_set_up ? touch : cell->set_up};
    if (reading->scripts->is_contested[link->resource])
        *own_write_place(reading, walker, link->resource) = (void *)(uintptr_t)touch;
}

static void take_read(struct reading *reading, struct walker *walker, const struct link *link,
                      struct call *call)
{
    const struct cell *cell = &reading->cells[link->resource];
    if (!walker->call)
        VEC_PUSH(reading->readers, walker);
    walker->call = call;
    walker->branch_parts += branch_part(link->resource, cell->value);
    if (!is_foreign(reading, walker, link))
        return;
    walker->view_parts += meet(reading, walker, link, call);
    walker->has_met = true;
    void **known = value_place(reading, walker, link->resource, cell->write->access->value);
    *known = *known ? *known : (void *)(uintptr_t)cell->value;
}

static void extend_view(struct walker *walker, const struct call *read, uint32_t seq)
{
    size_t running = 0;
    uint64_t parts = walker->view_parts;
    VEC_EACH (met, walker->running_writers) {
        if (has_ended_by(met->write, seq))
            parts += view_part_of_end(met->meeting.write->script);
        else
            walker->running_writers.items[running++] = *met;
    }
    walker->running_writers.count = running;
    walker->view = view_key_after(walker->view, read, parts);
    VEC_PUSH(walker->trail->views, walker->view);
}

/* Of the calls that share one record, the first and the last stand for all. */
static void end_read(struct reading *reading, struct walker *walker, const struct link *links)
{
    const struct access *access = walker->access;
    struct trail *trail = walker->trail;
    add_move(reading, walker, access, (struct move){.call = walker->call}, 0);
    extend_view(walker, walker->call, access->seq);
    struct call *last = NULL;
    for (const struct link *link = links; access->calls > 1 && link; link = link->next) {
        struct call *call =
            link->touch->test == trail->test
                ? scripts_call(reading->scripts, trail->script, link->touch, link->resource,
                               walker->site, walker->turn + access->calls - 1)
                : NULL;
        last = call ? call : last;
    }
    if (last) {
        add_move(reading, walker, access, (struct move){.call = last}, access->calls - 1);
        extend_view(walker, last, access->seq);
    }
    trail->is_inexact |= access->calls > 1 || access->flags & ACCESS_READS_CYCLED;
    walker->call = NULL;
    walker->branch_parts = walker->view_parts = 0;
}

/* Equal whichever test calls the Once, and for all that is set up by hand. */
static uint64_t place_in_once(struct locksets *locksets, const struct access *write)
{
    struct access inside = *write;
    for (inside.depth = 1; inside.depth <= write->depth; inside.depth++) {
        if (traits_of_stack(locksets_traits(locksets), &write->frames[inside.depth - 1], 1,
                            write->seq) &
            TRAIT_ONCE)
            return access_signature(&inside);
    }
    return 0;
}

static void take_touch(struct reading *reading, const struct link *link)
{
    const struct touch *touch = link->touch;
    const struct access *access = touch->access;
    struct walker *walker = walker_of(reading, touch->test);
    bool is_left_out = touch_is_set_up(touch) && !reading->scripts->is_contested[link->resource];
    if (is_left_out && touch_writes(touch, false))
        reading->cells[link->resource] = (struct cell){0};
    /* A shared thread may work for any test that is running, but not for one that waits. */
    if (!walker || is_left_out || touch->doubt == DOUBT_CACHED ||
        (touch->test != access->test && access->seq < walker->runs_from) ||
        (access->kind == ACCESS_KIND_WRITE && !touch_writes(touch, false)))
        return;
    if (walker->access != access) {
        walker->site =
            scripts_site(reading->scripts, walker->trail->script, access, expected_call(walker));
        size_t *turns = count_of(reading, walker, COUNT_TURNS, walker->site);
        walker->access = access;
        walker->turn = (uint32_t)*turns;
        *turns += access->calls;
    }
    struct call *call = scripts_call(reading->scripts, walker->trail->script, touch, link->resource,
                                     walker->site, walker->turn);
    if (call && touch_is_set_up(touch))
        call->set_up = hash_pair(link->resource, place_in_once(reading->locksets, access));
    if (call)
        (call->writes ? take_write : take_read)(reading, walker, link, call);
}

/* Making a file or a folder reads the umask, which is a move only if some test changes that. */
static void note_creation(struct reading *reading, const struct access *access)
{
    struct walker *walker = walker_of(reading, access->test);
    if (!walker)
        return;
    walker->trail->script->makes_files = true;
    size_t *made = count_of(reading, walker, COUNT_CREATIONS, 0);
    *made += access->calls;
    if (walker->trail->moves.count && !walker->trail->script->has_worker &&
        can_pause(walker, access))
        VEC_LAST(walker->trail->moves).last_creation = (uint32_t)*made;
}

static void take_access(struct reading *reading, const struct access *access,
                        const struct link *links)
{
    if (access->test && !links && strcmp(access->name, UMASK_RESOURCE) == 0)
        note_creation(reading, access);
    reading->readers.count = 0;
    for (const struct link *link = links; link; link = link->next)
        take_touch(reading, link);
    VEC_EACH (reader, reading->readers)
        end_read(reading, *reader, links);
    bool is_shared =
        links && (touch_is_set_up(links->touch) || links->touch->doubt == DOUBT_CACHED);
    for (const struct link *link = links; access->op == OP_CLEARENV && link; link = link->next)
        count(reading, access, link->touch->name, is_shared);
    if (access->test && access->op != OP_CLEARENV && (links || !subject_of(access, "")))
        count(reading, access, access->name, is_shared);
}

static void note_unrecorded_writes(struct reading *reading, const struct history *unrecorded)
{
    VEC_EACH (touch, unrecorded->touches) {
        struct walker *walker = touch_changes(*touch) ? walker_of(reading, (*touch)->test) : NULL;
        if (walker)
            walker->trail->writes_unrecorded = true;
    }
}

static struct link **link_touches(struct reading *reading, const struct histories *histories)
{
    struct link **links =
        arena_allocate(&reading->arena, reading->image->accesses.count, sizeof(struct link *));
    VEC_EACH (history, histories->all) {
        uint32_t resource;
        if (!scripts_resource(reading->scripts, (*history)->name, &resource)) {
            note_unrecorded_writes(reading, *history);
            continue;
        }
        reading->histories[resource] = *history;
        VEC_EACH (touch, (*history)->touches) {
            struct link **first = &links[(*touch)->access->index];
            *first = arena_copy(&reading->arena, &(struct link){*touch, resource, *first}, 1,
                                sizeof(struct link));
        }
    }
    return links;
}

void trails_read(struct trails *trails, struct scripts *scripts, const struct rerun *rerun)
{
    const struct races *recorded = scripts->settler->races;
    struct reading reading = {.scripts = scripts,
                              .trails = trails,
                              .image = rerun ? rerun->image : recorded->image,
                              .locksets = rerun ? rerun->locksets : recorded->locksets};
    if (!reading.image)
        return;
    size_t resources = scripts->resource_count;
    reading.histories = arena_allocate(&reading.arena, resources, sizeof(struct history *));
    reading.cells = arena_allocate(&reading.arena, resources, sizeof(struct cell));
    for (size_t i = 0; rerun && i < rerun->schedule->parties.count; i++) {
        const struct outcome *outcome = &rerun->outcomes[i];
        struct walker *walker = walker_of(&reading, outcome_test(outcome));
        if (walker)
            walker->runs_from =
                outcome->waking.waker ? outcome->waking.wake->head.seq : outcome->first_turn;
    }
    struct link **links = link_touches(&reading, rerun ? &rerun->histories : &recorded->histories);
    VEC_EACH (access, reading.image->accesses)
        take_access(&reading, *access, links[(*access)->index]);
    VEC_EACH (walker, reading.walkers) {
        const struct party *test = (*walker)->trail->test;
        extend_view(*walker, NULL, test_has_ended(test) ? test->ended : UINT32_MAX);
        VEC_FREE((*walker)->running_writers);
    }
    VEC_FREE(reading.walkers);
    VEC_FREE(reading.readers);
    map_free(&reading.by_test);
    map_free(&reading.counts);
    map_free(&reading.values);
    map_free(&reading.own_writes);
    arena_free(&reading.arena);
}

void trails_free(struct trails *trails)
{
    VEC_EACH (each, trails->all) {
        struct trail *trail = *each;
        VEC_FREE(trail->moves);
        VEC_FREE(trail->footprints);
        VEC_FREE(trail->branches);
        VEC_FREE(trail->meetings);
        VEC_FREE(trail->views);
        free(trail);
    }
    VEC_FREE(trails->all);
    map_free(&trails->by_script);
    *trails = (struct trails){0};
}

struct trail *trails_of(const struct trails *trails, const struct script *script)
{
    return map_get_of(&trails->by_script, script);
}

const struct footprint *trail_footprint(const struct trail *trail, const struct call *call)
{
    for (size_t i = 0; trail && i < trail->moves.count; i++) {
        if (trail->moves.items[i].call == call)
            return &trail->footprints.items[i];
    }
    return NULL;
}

static size_t *count_like(struct map *counts, const struct call *call)
{
    uint32_t key[] = {call->resource, call->writes};
    return map_count(counts, key, sizeof key);
}

/* A read that is made only at times must not drop out of the script. Places are not compared, since
 * a compiler may give one line two. */
static bool has_usual_calls(const struct trail *trail)
{
    struct map counts = {0};
    VEC_EACH (move, trail->moves)
        ++*count_like(&counts, move->call);
    const struct path *usual = trail->script->usual;
    bool has_all = true;
    for (size_t i = 0; has_all && i < usual->count; i++)
        has_all = (*count_like(&counts, usual->moves[i].call))-- > 0;
    map_free(&counts);
    return has_all;
}

/* Equal for paths that write the same to all but RESOURCE. */
static uint64_t other_writes(struct path path, uint32_t resource)
{
    uint64_t print = 0;
    for (const struct move *move = path.moves; move < path.moves + path.count; move++) {
        if (move->call->writes && move->call->resource != resource)
            print = hash_pair(hash_pair(print, move->call->resource), value_print(move->value));
    }
    return print;
}

static void note_steering(const struct trail *trail, struct path path)
{
    struct script *script = trail->script;
    struct map noted = {0};
    VEC_EACH (sighted, trail->meetings) {
        uint32_t resource = sighted->meeting.resource;
        if (sighted->meeting.call->writes || !set_add_key(&noted, &resource, sizeof resource))
            continue;
        script->usage[resource] |= trail->writes_unrecorded ? USAGE_STEERED_OFF : 0;
        if (other_writes(path, resource) != other_writes(*script->usual, resource))
            script->usage[resource] |= USAGE_STEERED;
    }
    map_free(&noted);
}

void trail_extend_script(struct scripts *scripts, const struct trail *trail, bool is_usual)
{
    struct script *script = trail->script;
    bool tells_more = !script->was_rerun || trail->moves.count > script->usual->count;
    is_usual = is_usual || (!trail->meetings.count && tells_more && has_usual_calls(trail));
    struct path path = {trail->moves.items, trail->moves.count};
    scripts_add_path(scripts, script, path, trail->branches.items, is_usual);
    note_steering(trail, path);
    if (!is_usual)
        return;
    script->was_rerun = true;
    script->is_inexact = script->is_unusual = false;
}
