#include "rerun/threads/thread_pair.h"

#include "rerun/guard_name.h"

/* The touches of a rerun that bear on RACE. The caller frees the items. */
static touch_list touches_in(const struct rerun *rerun, const struct race *race,
                             struct arena *arena)
{
    touch_list touches = {0};
    const struct history *history = histories_find(&rerun->histories, race->name);
    for (size_t i = 0; race->kind != RACE_MEMORY && history && i < history->touches.count; i++) {
        struct touch *touch = history->touches.items[i];
        if (touch->test == touch->access->test)
            VEC_PUSH(touches, touch);
    }
    for (size_t i = 0; race->kind == RACE_MEMORY && i < rerun->image->accesses.count; i++) {
        const struct access *access = rerun->image->accesses.items[i];
        struct touch touch = touch_of_access(access);
        if (access->kind == ACCESS_KIND_WRITE
                ? access_moves(access)
                : access->kind == ACCESS_KIND_CHILD || strcmp(touch.name, race->name) == 0)
            VEC_PUSH(touches, arena_copy(arena, &touch, 1, sizeof touch));
    }
    return touches;
}

static bool conflict(const struct race *race, const struct access *a, const struct access *b)
{
    bool both_write = a->kind == ACCESS_KIND_WRITE && b->kind == ACCESS_KIND_WRITE;
    bool has_child = a->kind == ACCESS_KIND_CHILD || b->kind == ACCESS_KIND_CHILD;
    if (a->kind != ACCESS_KIND_WRITE && b->kind != ACCESS_KIND_WRITE)
        return false;
    if (race->kind == RACE_MEMORY)
        return !both_write || a->thread->image->record->libc == LIBC_MUSL;
    return has_child == (race->kind == RACE_INHERIT) && (!both_write || a->value != b->value);
}

static bool is_made_by(const struct access *access, const struct outcome *outcome)
{
    const struct party *party = outcome->party;
    return party && (party->is_test ? access->test == party : access->thread == party->head);
}

static bool falls_in_pause(const struct race *race, const struct pause *pause,
                           const struct access *access)
{
    return pause_holds(pause, access) && conflict(race, pause->point, access) &&
           (race->kind != RACE_MEMORY || access->seq < pause->inside_until);
}

static bool is_possible(const touch_list *touches, const struct access *access)
{
    VEC_EACH (touch, *touches) {
        if ((*touch)->access == access)
            return (*touch)->doubt == DOUBT_POSSIBLE_READ;
    }
    return false;
}

static void keep_meeting(struct thread_pair *shown, const touch_list *touches,
                         const struct access *point, const struct access *access)
{
    enum thread_pair_kind kind = is_possible(touches, point) || is_possible(touches, access)
                                     ? THREADS_MET_POSSIBLY
                                     : THREADS_MET;
    if (kind > shown->kind)
        *shown = (struct thread_pair){
            .kind = kind, .write_seq = point->kind == ACCESS_KIND_WRITE ? point->seq : access->seq};
}

/* FIRST is the running's first conflicting access after the pause began, or NULL. */
static struct thread_pair judge_waiting(const struct rerun *rerun, const struct outcome *paused,
                                        const struct outcome *running, const struct access *first)
{
    const struct waking *waking = &running->waking;
    if (first && waking->waker == paused && waking->wake->head.seq < first->seq)
        return (struct thread_pair){.kind = THREADS_GUARDED,
                                    .guard = guard_name(rerun, waking->wake, paused->pause.point),
                                    .is_one_way = guard_is_one_way(rerun, waking)};
    if (!first || !paused->pause.release)
        return (struct thread_pair){.kind = THREADS_RUNNING_ABSENT};
    return (struct thread_pair){.kind = rerun_was_stuck(rerun, &paused->pause, first)
                                            ? THREADS_STUCK
                                            : THREADS_UNEXPLAINED};
}

struct thread_pair thread_pair_judge(const struct rerun *rerun, const struct race *race,
                                     const struct outcome *paused, const struct outcome *running)
{
    struct thread_pair shown = {.kind = THREADS_PAUSED_ABSENT};
    if (!paused->pause.point && !running->pause.point)
        return shown;
    struct arena arena = {0};
    touch_list touches = touches_in(rerun, race, &arena);
    const struct access *first = NULL;
    VEC_EACH (touch, touches) {
        const struct access *access = (*touch)->access;
        const struct outcome *host = is_made_by(access, running)  ? paused
                                     : is_made_by(access, paused) ? running
                                                                  : NULL;
        if (host && falls_in_pause(race, &host->pause, access))
            keep_meeting(&shown, &touches, host->pause.point, access);
        if (!first && host == paused && paused->pause.point && access->seq > paused->pause.from &&
            conflict(race, paused->pause.point, access))
            first = access;
    }
    VEC_FREE(touches);
    arena_free(&arena);
    return shown.kind || !paused->pause.point ? shown
                                              : judge_waiting(rerun, paused, running, first);
}
