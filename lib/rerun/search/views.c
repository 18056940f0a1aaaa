#include "rerun/search/views.h"

enum {
    READER = 0,

    /* Many writers can take turns in very many ways, and yet give few views. */
    MOST_STEPS_PER_VIEW = 1024,
    STEPS_PER_VIEW_IF_APART = 64 /* for a reader that has met no one */
};

struct actor {
    struct script *script;
    struct position position;
    const struct move *last; /* NULL before its first */
    bool has_arrived;        /* at its next call, with the locks that it takes for that */
    bool has_ended;
    bool was_met;
    bool has_set_up;
    bool has_skipped; /* its last move was a set-up that another had made */
    size_t first_leg;
    size_t last_leg;
    uint64_t cells_at_start;
    bool has_stopped_freely; /* with no lock in the reader's way */
    uint64_t cells_at_stop;
};

/* What one resource holds. */
struct cell {
    const struct call *value;
    struct call *write; /* NULL until it is written */
    size_t writer;
    const struct call *readers_own; /* from its last write, or else from the first set-up */
    bool has_readers_own;
};

/* The part of an order's state that is passed down, and so needs no undoing. */
struct course {
    unsigned depth;
    bool is_paid_for; /* the reader's place, where writers are to move */
    uint64_t view;
    uint64_t ends;  /* since the reader's last read */
    uint64_t cells; /* equal for equal values */
    size_t reads_met;
};

struct explorer {
    const struct scripts *scripts;
    struct view_list *found;
    unsigned depth;
    size_t limit;
    size_t steps_left;
    size_t times_blocked; /* the reader */
    bool wants_meetings;
    bool starts_inside; /* no writer moves before the reader */
    bool tests_overlap;
    bool *matters; /* by resource: the reader uses it, or it steers one of WRITERS */
    script_list writers;
    struct actor actors[DEEPEST + 1];
    size_t actor_count;
    struct cell *cells;
    VEC(uint32_t) written;
    VEC(uint64_t) set_ups; /* that have been made */
    VEC(struct meeting) meetings;
    VEC(struct leg) legs;
    struct map visited; /* the least depth, plus one, by state */
    struct map by_key;  /* an index in FOUND, plus one */
};

static void explore(struct explorer *explorer, struct course course);

static const struct move *next_move(const struct actor *actor)
{
    const struct position *at = &actor->position;
    return at->next < at->path->count ? &at->path->moves[at->next] : NULL;
}

/* ---- Views ---- */

static bool is_likely(const struct explorer *explorer)
{
    VEC_EACH (meeting, explorer->meetings) {
        if (!call_touch(meeting->call, meeting->resource)->is_unlikely)
            return true;
    }
    return false;
}

static void add_view(struct explorer *explorer, struct course course, uint64_t key)
{
    struct view_list *found = explorer->found;
    if (explorer->wants_meetings ? !explorer->meetings.count
                                 : !course.reads_met || (course.depth > 1 && !is_likely(explorer)))
        return;
    size_t *index = map_count(&explorer->by_key, &key, sizeof key);
    if (*index && found->all.items[*index - 1].depth <= course.depth)
        return;
    if (!*index) {
        VEC_PUSH(found->all, (struct view){0});
        *index = found->all.count;
    }
    struct view view = {.reader = explorer->actors[READER].script,
                        .key = key,
                        .depth = course.depth,
                        .ends_at_meeting = explorer->wants_meetings,
                        .rank = *index,
                        .meeting_count = explorer->meetings.count,
                        .leg_count = explorer->legs.count};
    view.meetings = arena_copy(&found->arena, explorer->meetings.items, view.meeting_count,
                               sizeof *view.meetings);
    view.legs = arena_copy(&found->arena, explorer->legs.items, view.leg_count, sizeof *view.legs);
    view.legs[view.leg_count - 1].until = NULL;
    view.legs[view.leg_count - 1].stops_before = false;
    VEC_EACH (meeting, explorer->meetings) {
        if (!view.lock && !meeting->writer_has_ended)
            view.lock = calls_shared_lock(meeting->call, meeting->write);
    }
    found->all.items[*index - 1] = view;
    explorer->steps_left = found->all.count > explorer->limit ? 0 : explorer->steps_left;
}

/* The reader has come as far as the order takes it. */
static void end_view(struct explorer *explorer, struct course course, bool is_whole)
{
    uint64_t key = is_whole ? view_key_after(course.view, NULL, course.ends) : course.view;
    if (explorer->wants_meetings) {
        key = 0;
        VEC_EACH (meeting, explorer->meetings)
            key += hash_pair(view_part_of_meeting(meeting),
                             hash_pair((uintptr_t)meeting->write->script, meeting->call->writes) +
                                 call_touch(meeting->call, meeting->resource)->access->kind);
    }
    add_view(explorer, course, key);
}

/* ---- One move ---- */

/* What keeps MOVER from its next call, or NULL. */
static const char *obstacle_to(const struct explorer *explorer, const struct actor *mover)
{
    const struct move *move = next_move(mover);
    for (size_t i = 0; move && !mover->has_arrived && i < explorer->actor_count; i++) {
        const struct actor *other = &explorer->actors[i];
        const struct move *next = next_move(other);
        const struct move *at = other->has_arrived ? next : other->last;
        /* After its last call the reader may drop its locks, and still use what it has read. */
        bool holds_nothing = !at || other->has_ended || (i == READER && !next);
        const char *guard =
            other == mover || holds_nothing
                ? NULL
                : scripts_obstacle(explorer->scripts, move->call, mover->position.branch, at->call,
                                   next && !other->has_arrived ? next->call : NULL);
        if (guard)
            return guard;
    }
    return NULL;
}

/* Of the waiting tests that took a lock which MOVER needs next, only the latest can still have it.
 */
static const struct script *lock_holder(const struct explorer *explorer, const struct actor *mover)
{
    const struct move *move = next_move(mover);
    const struct actor *latest = NULL;
    for (size_t i = 0; move && i < explorer->actor_count; i++) {
        const struct actor *other = &explorer->actors[i];
        if (other != mover && other->last && !other->has_ended &&
            (!latest || other->last_leg > latest->last_leg) &&
            calls_shared_lock(move->call, other->last->call))
            latest = other;
    }
    return latest ? latest->script : NULL;
}

/* Returns the leg to put back afterwards, whose script is NULL if the leg is new. */
static struct leg extend_legs(struct explorer *explorer, const struct actor *mover,
                              bool stops_before)
{
    const struct script *holder = lock_holder(explorer, mover);
    struct leg old = explorer->legs.count ? VEC_LAST(explorer->legs) : (struct leg){0};
    bool needs_another_holder = holder && old.hands_over && holder != old.hands_over && old.until &&
                                old.until->after.point != POINT_END;
    if (old.script != mover->script || needs_another_holder) {
        old = (struct leg){0};
        VEC_PUSH(explorer->legs, (struct leg){.script = mover->script});
    }
    struct leg *leg = &VEC_LAST(explorer->legs);
    leg->until = next_move(mover);
    leg->stops_before = stops_before;
    leg->has_set_up = mover->has_set_up;
    leg->hands_over = holder ? holder : leg->hands_over;
    return old;
}

static void restore_legs(struct explorer *explorer, struct leg old)
{
    if (old.script)
        VEC_LAST(explorer->legs) = old;
    else
        explorer->legs.count--;
}

static bool is_foreign(const struct cell *cell)
{
    return cell->write && cell->writer != READER &&
           value_print(cell->value) != value_print(cell->readers_own);
}

static uint64_t meet(struct explorer *explorer, struct call *call, uint32_t resource)
{
    const struct cell *cell = &explorer->cells[resource];
    struct meeting meeting = {resource, call, cell->write, cell->value,
                              explorer->actors[cell->writer].has_ended};
    VEC_PUSH(explorer->meetings, meeting);
    return view_part_of_meeting(&meeting);
}

static void go_on(struct explorer *explorer, size_t mover, struct course course)
{
    /* A reader that was paused for a meeting has now had it. */
    if (explorer->wants_meetings && mover == READER && course.depth > 1)
        end_view(explorer, course, false);
    else
        explore(explorer, course);
}

static void make_read(struct explorer *explorer, size_t mover, struct course course)
{
    struct actor *actor = &explorer->actors[mover];
    struct call *call = actor->last->call;
    uint64_t branch = 0, view = 0;
    uint32_t newly_met = 0;
    VEC_EACH (resource, explorer->written) {
        const struct cell *cell = &explorer->cells[*resource];
        if (!call_touch(call, *resource))
            continue;
        branch += branch_part(*resource, cell->value);
        if (mover != READER || !is_foreign(cell))
            continue;
        view += meet(explorer, call, *resource);
        course.reads_met++;
        struct actor *writer = &explorer->actors[cell->writer];
        newly_met |= (uint32_t)(!writer->was_met && cell->value) << cell->writer;
        writer->was_met |= cell->value != NULL;
    }
    scripts_follow(explorer->scripts, actor->script, &actor->position,
                   branch_after(actor->position.branch, call, branch));
    if (mover == READER) {
        course.view = view_key_after(course.view, call, view + course.ends);
        course.ends = 0;
    }
    go_on(explorer, mover, course);
    for (size_t i = 0; newly_met >> i; i++)
        explorer->actors[i].was_met &= !(newly_met >> i & 1);
}

static void make_write(struct explorer *explorer, size_t mover, struct course course)
{
    const struct move *move = explorer->actors[mover].last;
    uint32_t resource = move->call->resource;
    struct cell *cell = &explorer->cells[resource], old = *cell;
    if (mover == READER && is_foreign(cell) && cell->value &&
        !explorer->actors[cell->writer].has_ended &&
        value_print(cell->value) != value_print(move->value))
        meet(explorer, move->call, resource);
    if (!old.write)
        VEC_PUSH(explorer->written, resource);
    bool is_own = mover == READER || (move->call->set_up && !old.has_readers_own);
    *cell = (struct cell){move->value, move->call, mover, is_own ? move->value : old.readers_own,
                          is_own || old.has_readers_own};
    course.cells += (move->value ? hash_pair(resource, (uintptr_t)move->value) : 0) -
                    (old.value ? hash_pair(resource, (uintptr_t)old.value) : 0);
    go_on(explorer, mover, course);
    *cell = old;
    explorer->written.count -= !old.write;
}

static void ask_for_set_up(struct explorer *explorer, size_t mover, struct course course)
{
    struct actor *actor = &explorer->actors[mover];
    uint64_t set_up = actor->last->call->set_up;
    VEC_EACH (made, explorer->set_ups)
        actor->has_skipped |= *made == set_up;
    if (actor->has_skipped) {
        explore(explorer, course);
        return;
    }
    actor->has_set_up = VEC_LAST(explorer->legs).has_set_up = true;
    VEC_PUSH(explorer->set_ups, set_up);
    make_write(explorer, mover, course);
    explorer->set_ups.count--;
}

static void end_writer(struct explorer *explorer, struct actor *writer, struct course course)
{
    bool has_no_effect =
        writer->first_leg + 1 == explorer->legs.count && writer->cells_at_start == course.cells;
    VEC_EACH (resource, explorer->written)
        has_no_effect &= !is_foreign(&explorer->cells[*resource]) ||
                         explorer->cells[*resource].write->script != writer->script;
    writer->has_ended = true;
    course.ends += writer->was_met ? view_part_of_end(writer->script) : 0;
    if (!has_no_effect)
        explore(explorer, course);
}

static void move(struct explorer *explorer, size_t mover, struct course course)
{
    struct actor *actor = &explorer->actors[mover], old = *actor;
    struct leg old_leg = extend_legs(explorer, actor, false);
    size_t meetings = explorer->meetings.count;
    actor->last_leg = explorer->legs.count - 1;
    if (next_move(actor)) {
        actor->last = next_move(actor);
        actor->position.next++;
        actor->has_arrived = actor->has_skipped = false;
        course.is_paid_for &= mover != READER;
        const struct call *call = actor->last->call;
        (call->set_up   ? ask_for_set_up
         : call->writes ? make_write
                        : make_read)(explorer, mover, course);
    } else if (mover == READER) {
        end_view(explorer, course, true);
    } else {
        end_writer(explorer, actor, course);
    }
    explorer->meetings.count = meetings;
    restore_legs(explorer, old_leg);
    *actor = old;
}

/* ---- Who may move ---- */

static bool has_change_to_show(const struct explorer *explorer)
{
    VEC_EACH (resource, explorer->written) {
        if (is_foreign(&explorer->cells[*resource]) && explorer->matters[*resource])
            return true;
    }
    return false;
}

static void move_reader(struct explorer *explorer, struct course course)
{
    struct actor *reader = &explorer->actors[READER];
    const char *guard = obstacle_to(explorer, reader);
    bool is_last_chance =
        course.depth == explorer->depth || (explorer->wants_meetings && explorer->actor_count > 1);
    if (!guard && (!is_last_chance || explorer->meetings.count || has_change_to_show(explorer)))
        move(explorer, READER, course);
    if (!guard)
        return;
    explorer->times_blocked++;
    VEC_EACH (resource, explorer->written) {
        if (is_foreign(&explorer->cells[*resource]))
            explorer->found->guards[*resource] = guard;
    }
    /* In a rerun the lock is then handed over, and what follows is another view's. */
    struct leg old_leg = extend_legs(explorer, reader, false);
    end_view(explorer, course, false);
    restore_legs(explorer, old_leg);
}

/* A reader that had to wait may only have been passing through the lock. So it goes first. */
static void arrive(struct explorer *explorer, struct course course)
{
    struct actor *reader = &explorer->actors[READER];
    const struct move *next = next_move(reader);
    if (!next || !next->call->has_waited || next->after.point == POINT_END || reader->has_arrived ||
        obstacle_to(explorer, reader) || !explorer->tests_overlap)
        return;
    struct leg old_leg = extend_legs(explorer, reader, true);
    reader->has_arrived = true;
    explore(explorer, course);
    reader->has_arrived = false;
    restore_legs(explorer, old_leg);
}

static bool can_afford(struct explorer *explorer, struct course course)
{
    explorer->found->has_deeper |= course.depth > explorer->depth;
    return course.depth <= explorer->depth;
}

/* Whether WRITER could ever leave the reader's next call something new to find. */
static bool may_meet_next(const struct explorer *explorer, const struct script *writer)
{
    const struct call *call = next_move(&explorer->actors[READER])->call;
    if (call->resource == EVERY_RESOURCE)
        return true;
    bool has_own = !call->writes && explorer->cells[call->resource].readers_own;
    return writer->usage[call->resource] & (has_own ? USAGE_WRITES | USAGE_SETS_UP : USAGE_CHANGES);
}

/* Whether the writers so far have something to show, and are not just kept apart from the rest. */
static bool writers_interfere(const struct explorer *explorer)
{
    return explorer->actors[1].script->interferes &&
           (explorer->meetings.count || has_change_to_show(explorer));
}

/* A test that never met another may still replace what one has left, or has set up. */
static bool may_join_others(const struct explorer *explorer, const struct script *writer,
                            bool others_interfere)
{
    VEC_EACH (resource, explorer->written) {
        const struct cell *cell = &explorer->cells[*resource];
        if (cell->write->is_leftover &&
            (cell->write->set_up || (others_interfere && is_foreign(cell))) &&
            writer->usage[*resource] & (USAGE_WRITES | USAGE_SETS_UP))
            return true;
    }
    return others_interfere && writer->interferes;
}

static void begin_writers(struct explorer *explorer, struct course course)
{
    bool is_first = explorer->actor_count == 1;
    bool others_interfere = !is_first && writers_interfere(explorer);
    course.depth++;
    if (!is_first && (explorer->wants_meetings || explorer->writers.count < explorer->actor_count ||
                      !(others_interfere || explorer->set_ups.count)))
        return;
    if (!explorer->writers.count || !can_afford(explorer, course))
        return;
    struct actor *actor = &explorer->actors[explorer->actor_count];
    VEC_EACH (writer, explorer->writers) {
        bool is_free = is_first || may_join_others(explorer, *writer, others_interfere);
        if (explorer->wants_meetings && course.depth > 1 && !may_meet_next(explorer, *writer))
            continue;
        for (size_t i = 1; i < explorer->actor_count; i++)
            is_free &= explorer->actors[i].script != *writer;
        *actor = (struct actor){.script = *writer,
                                .position.path = (*writer)->usual,
                                .first_leg = explorer->legs.count,
                                .cells_at_start = course.cells};
        if (!is_free || obstacle_to(explorer, actor))
            continue;
        explorer->actor_count++;
        move(explorer, explorer->actor_count - 1, course);
        explorer->actor_count--;
    }
}

static void move_writers(struct explorer *explorer, struct course course)
{
    const struct actor *reader = &explorer->actors[READER];
    bool can_pause = !reader->last || reader->has_arrived ||
                     (explorer->tests_overlap && reader->last->after.point != POINT_END &&
                      !reader->has_skipped &&
                      (!next_move(reader) || next_move(reader)->call != reader->last->call));
    if (!can_pause || (explorer->starts_inside && !reader->last) ||
        (explorer->wants_meetings && !course.is_paid_for && explorer->actor_count > 1))
        return;
    course.depth += !course.is_paid_for;
    course.is_paid_for = true;
    for (size_t i = 1; i < explorer->actor_count; i++) {
        const struct actor *writer = &explorer->actors[i];
        if (!writer->has_ended && !obstacle_to(explorer, writer) && can_afford(explorer, course))
            move(explorer, i, course);
    }
    if (next_move(reader))
        begin_writers(explorer, course);
}

/* After a call that bears on the reader, or one after which it may let go of a lock. */
static bool is_worth_a_stop(const struct explorer *explorer, const struct actor *writer,
                            struct course course)
{
    const struct move *last = writer->last, *next = next_move(writer);
    const struct call *call = last->call;
    if (!explorer->tests_overlap || writer->has_skipped || last->goes_on ||
        last->after.point == POINT_END)
        return false;
    /* One that will not move again has shown the reader these values already. */
    if ((explorer->depth == 1 || explorer->wants_meetings) && writer->has_stopped_freely &&
        writer->cells_at_stop == course.cells)
        return false;
    if (call->resource != EVERY_RESOURCE && explorer->matters[call->resource] &&
        call->script->usage[call->resource] & (USAGE_WRITES | USAGE_SETS_UP | USAGE_STEERED))
        return true;
    return next && call_may_let_go(call, next->call);
}

/* The writer that has just moved, if it cannot usefully stop there; else READER. */
static size_t must_move(const struct explorer *explorer, struct course course)
{
    for (size_t i = 1; i < explorer->actor_count; i++) {
        const struct actor *writer = &explorer->actors[i];
        if (writer->script == VEC_LAST(explorer->legs).script && !writer->has_ended &&
            !is_worth_a_stop(explorer, writer, course) && !obstacle_to(explorer, writer))
            return i;
    }
    return READER;
}

static bool is_new_state(struct explorer *explorer, struct course course)
{
    uint64_t state =
        hash_pair(hash_pair(course.view + course.is_paid_for, course.ends), course.cells);
    for (size_t i = 0; i < explorer->actor_count; i++) {
        const struct actor *actor = &explorer->actors[i];
        state += hash_pair(hash_pair((uintptr_t)actor->script, actor->position.branch),
                           8 * actor->position.next + 4 * (size_t)actor->has_set_up +
                               2 * (size_t)actor->has_ended + actor->has_arrived);
    }
    size_t *least = map_count(&explorer->visited, &state, sizeof state);
    bool is_new = !*least || course.depth + 1 < *least;
    *least = is_new ? course.depth + 1 : *least;
    return is_new;
}

static void move_reader_first(struct explorer *explorer, struct course course)
{
    size_t times_blocked = explorer->times_blocked;
    move_reader(explorer, course);
    struct actor *writer = &explorer->actors[explorer->actor_count - 1];
    if (writer->script != VEC_LAST(explorer->legs).script)
        return;
    writer->has_stopped_freely = explorer->times_blocked == times_blocked;
    writer->cells_at_stop = course.cells;
}

static void explore(struct explorer *explorer, struct course course)
{
    if (!explorer->steps_left)
        return;
    explorer->steps_left--;
    size_t bound = must_move(explorer, course);
    if (bound != READER) {
        move(explorer, bound, course);
        return;
    }
    bool paths_can_join = explorer->depth > 1 && !explorer->wants_meetings;
    if (paths_can_join && !is_new_state(explorer, course))
        return;
    /* It arrives early only for a writer's sake. */
    const struct actor *reader = &explorer->actors[READER];
    bool may_read = !reader->has_arrived || VEC_LAST(explorer->legs).script != reader->script;
    /* The first order that is found for a view is kept. One that stops early shows the most of a
     * lock. */
    if (may_read && explorer->actor_count > 1)
        move_reader_first(explorer, course);
    move_writers(explorer, course);
    arrive(explorer, course);
    if (may_read && explorer->actor_count == 1)
        move_reader(explorer, course);
}

/* ---- Starting ---- */

/* Take in the writers of RESOURCE, and of whatever steers them. */
static void add_writers(struct explorer *explorer, const struct script *reader, size_t resource,
                        struct map *added)
{
    if (explorer->matters[resource])
        return;
    explorer->matters[resource] = true;
    VEC_EACH (each, explorer->scripts->writers[resource]) {
        struct script *writer = *each;
        if (writer == reader || !writer->usual->count || !set_add(added, writer))
            continue;
        VEC_PUSH(explorer->writers, writer);
        bool may_be_steered = writer->interferes && !explorer->wants_meetings;
        for (size_t i = 0; may_be_steered && i < explorer->scripts->resource_count; i++) {
            if (writer->usage[i] & USAGE_STEERED)
                add_writers(explorer, reader, i, added);
        }
    }
}

static void find_writers(struct explorer *explorer, const struct script *reader)
{
    struct map added = {0};
    explorer->matters = must_allocate(explorer->scripts->resource_count, sizeof(bool));
    for (size_t resource = 0; resource < explorer->scripts->resource_count; resource++) {
        if (reader->usage[resource])
            add_writers(explorer, reader, resource, &added);
    }
    VEC_SORT(explorer->writers, compare_scripts);
    map_free(&added);
}

static int compare_views(const void *left, const void *right)
{
    const struct view *a = left, *b = right;
    int order = COMPARE(a->depth, b->depth);
    order = order ? order : COMPARE(a->leg_count, b->leg_count);
    order = order ? order : COMPARE(b->meeting_count, a->meeting_count);
    return order ? order : COMPARE(a->rank, b->rank);
}

static bool find(struct explorer explorer, struct script *reader)
{
    const struct scripts *scripts = explorer.scripts;
    struct view_list *found = explorer.found;
    size_t first = found->all.count;
    if (!found->guards)
        found->guards = arena_allocate(&found->arena, scripts->resource_count, sizeof(char *));
    explorer.tests_overlap = scripts->settler->races->tests_overlap;
    find_writers(&explorer, reader);
    explorer.cells = must_allocate(scripts->resource_count, sizeof(struct cell));
    explorer.actors[explorer.actor_count++] =
        (struct actor){.script = reader, .position.path = reader->usual};
    explore(&explorer, (struct course){.is_paid_for = true});
    if (found->all.count > first)
        vec_sort(found->all.items + first, found->all.count - first, sizeof(struct view),
                 compare_views);
    free(explorer.cells);
    free(explorer.matters);
    VEC_FREE(explorer.writers);
    VEC_FREE(explorer.written);
    VEC_FREE(explorer.set_ups);
    VEC_FREE(explorer.meetings);
    VEC_FREE(explorer.legs);
    map_free(&explorer.visited);
    map_free(&explorer.by_key);
    return explorer.steps_left;
}

bool views_find(const struct scripts *scripts, struct script *reader, unsigned depth, size_t limit,
                struct view_list *found)
{
    size_t each = reader->interferes ? MOST_STEPS_PER_VIEW : STEPS_PER_VIEW_IF_APART;
    size_t steps = limit < SIZE_MAX / each ? limit * each : SIZE_MAX;
    return find((struct explorer){.scripts = scripts,
                                  .found = found,
                                  .depth = depth,
                                  .limit = limit,
                                  .steps_left = steps},
                reader);
}

void views_find_meetings(const struct scripts *scripts, struct script *reader,
                         struct view_list *found)
{
    find((struct explorer){.scripts = scripts,
                           .found = found,
                           .depth = 2,
                           .limit = SIZE_MAX,
                           .steps_left = SIZE_MAX,
                           .wants_meetings = true},
         reader);
}

void views_find_simplest(const struct scripts *scripts, struct script *reader, size_t limit,
                         struct view_list *found)
{
    find((struct explorer){.scripts = scripts,
                           .found = found,
                           .depth = 2,
                           .limit = limit - 1,
                           .steps_left = limit * MOST_STEPS_PER_VIEW,
                           .starts_inside = true},
         reader);
}

void views_find_usual(struct script *reader, struct view_list *found)
{
    struct leg leg = {.script = reader};
    VEC_PUSH(found->all, (struct view){.reader = reader,
                                       .legs = arena_copy(&found->arena, &leg, 1, sizeof leg),
                                       .leg_count = 1});
}

void views_free(struct view_list *found)
{
    VEC_FREE(found->all);
    arena_free(&found->arena);
    *found = (struct view_list){0};
}
