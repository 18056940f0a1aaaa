#include "analysis/races/cleanup.h"

#include "analysis/model/names.h"

/* A line that calls unsetenv. */
struct remover {
    const char *function;
    const char *leftover; /* a variable that it removed after another test had set it */
    bool several_leftovers;
    bool unconditional; /* it also removed what was not set */
};

typedef VEC(struct remover *) remover_list;

static void note_removal(struct arena *arena, struct map *by_line, remover_list *removers,
                         const struct event *removal, bool is_leftover)
{
    const struct frame *site = naming_site(removal);
    void **place = map_place(by_line, &site->address, sizeof site->address);
    if (!*place) {
        *place = arena_copy(arena, &(struct remover){.function = site->function}, 1,
                            sizeof(struct remover));
        VEC_PUSH(*removers, *place);
    }
    struct remover *remover = *place;
    remover->unconditional |= removal->record->effect == EFFECT_NONE;
    if (is_leftover) {
        remover->several_leftovers |=
            remover->leftover && strcmp(remover->leftover, removal->name) != 0;
        remover->leftover = removal->name;
    }
}

static remover_list find_removers(struct image *image, struct arena *arena, struct map *by_line)
{
    remover_list removers = {0};
    VEC_EACH (variable, image->variables) {
        const struct event *previous = NULL;
        VEC_EACH (each, (*variable)->events) {
            const struct event *event = *each;
            if (event->kind != EVENT_WRITE)
                continue;
            bool is_leftover =
                previous && previous->test != event->test && event->record->effect == EFFECT_REMOVE;
            if (event->test && event->record->op == OP_UNSETENV &&
                (is_leftover || event->record->effect == EFFECT_NONE))
                note_removal(arena, by_line, &removers, event, is_leftover);
            previous = event;
        }
    }
    return removers;
}

static bool is_sweep(const struct remover *remover)
{
    return remover && remover->leftover && !remover->unconditional;
}

/* Sets swept_at on the tests that pass through a sweep, or on all if that cannot be told. */
static void survey(struct image *image)
{
    struct arena arena = {0};
    struct map sweepers = {0}, by_line = {0};
    remover_list removers = find_removers(image, &arena, &by_line);
    bool found = false, is_general = false;
    VEC_EACH (remover, removers) {
        if (!is_sweep(*remover))
            continue;
        is_general |= (*remover)->several_leftovers;
        if ((*remover)->function)
            *map_place(&sweepers, (*remover)->function, strlen((*remover)->function)) = &sweepers;
        found = true;
    }
    for (size_t i = 0; found && i < image->events.count; i++) {
        struct event *event = image->events.items[i];
        if (event->test && event->record->op == OP_UNSETENV)
            event->sweeps =
                is_sweep(map_get(&by_line, &naming_site(event)->address, sizeof(uint64_t)));
        if (!event->test || event->test->swept_at)
            continue;
        const char *function = is_general ? NULL : naming_site(event)->function;
        if (is_general || (function && map_get(&sweepers, function, strlen(function))))
            event->test->swept_at = event->seq;
    }
    VEC_FREE(removers);
    map_free(&sweepers);
    map_free(&by_line);
    arena_free(&arena);
    image->has_sweeps = true;
}

bool sweeps_may_hide(const struct event *leak, const struct event *read, bool saw_it)
{
    if (!read->thread->image->has_sweeps)
        survey(read->thread->image);
    /* What a sweep removed, the reader's own sweep would have removed too. */
    if (leak->value == VALUE_UNSET ? !leak->original->sweeps : saw_it)
        return false;
    return read->test && read->test->swept_at && read->test->swept_at <= read->seq;
}
