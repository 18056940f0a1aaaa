#include "rerun/search/moments.h"

enum moment {
    MOMENT_READY,
    MOMENT_NEXT_WRITE,
    MOMENT_LAST_CREATION,
    MOMENT_USE /* and one more for each further use */
};

enum {
    MOST_USES = 4 /* each costs a rerun for each view of that writer's value */
};

/* VIEW, with its leg at INDEX ending as LEG does. */
static void add(struct view_list *found, struct view view, size_t moment, size_t index,
                struct leg leg)
{
    view.key = hash_pair(view.key, moment);
    view.is_later = true;
    view.legs = arena_copy(&found->arena, view.legs, view.leg_count, sizeof *view.legs);
    view.legs[index] = leg;
    VEC_PUSH(found->all, view);
}

/* MOVE, with its test paused at POINT of the last file that it makes before its next. */
static const struct move *at_last_creation(struct view_list *found, const struct move *move,
                                           enum point point)
{
    struct move *later = arena_copy(&found->arena, move, 1, sizeof *move);
    later->after =
        (struct step){.point = point, .ordinal = move->last_creation, .resource = UMASK_RESOURCE};
    return later;
}

/* For a view in which one writer is paused, while the reader runs from start to end. */
static void add_writers_moments(struct view_list *found, struct view view)
{
    struct leg leg = view.legs[0];
    const struct move *ready = NULL, *move = leg.until;
    size_t uses = 0;
    view.depth++;
    do {
        if (move != view.legs[0].until && call_touch(move->call, view.meetings->resource) &&
            move->after.point != POINT_END) {
            leg.until = move;
            if (leg.script->makes_files && uses < MOST_USES)
                add(found, view, MOMENT_USE + uses++, 0, leg);
            else
                ready = move;
        }
        ready = move->last_creation ? at_last_creation(found, move, POINT_READ) : ready;
    } while (!move->is_last && !(++move)->call->writes);
    leg.until = ready;
    if (ready)
        add(found, view, MOMENT_READY, 0, leg);
    bool has_next_write = move != view.legs[0].until && move->call->writes && move->arrivals;
    leg.until = move;
    leg.stops_before = true;
    if (has_next_write && leg.script->makes_files)
        add(found, view, MOMENT_NEXT_WRITE, 0, leg);
}

/* For a view that ends with a writer's end, and then the reader's. */
static void add_readers_moment(struct view_list *found, struct view view)
{
    size_t index = view.leg_count - 3;
    struct leg leg = view.legs[index];
    if (leg.script != view.reader || view.legs[index + 1].until || leg.stops_before ||
        !leg.until->is_last || !leg.until->last_creation)
        return;
    leg.until = at_last_creation(found, leg.until, POINT_ARRIVAL);
    add(found, view, MOMENT_LAST_CREATION, index, leg);
}

void moments_add(struct view_list *found, unsigned depth)
{
    for (size_t i = 0, count = found->all.count; i < count && depth > 1; i++) {
        struct view view = found->all.items[i];
        if (!view_has_sure_read(&view))
            continue;
        if (view.leg_count == 2 && view.legs[0].until)
            add_writers_moments(found, view);
        else if (view.leg_count > 2)
            add_readers_moment(found, view);
    }
}
