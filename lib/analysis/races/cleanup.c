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
                         const struct access *removal, bool is_leftover)
{
    const struct frame *site = names_site(removal);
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
        const struct access *previous = NULL;
        VEC_EACH (each, (*variable)->accesses) {
            const struct access *access = *each;
            if (access->kind != ACCESS_KIND_WRITE)
                continue;
            bool is_leftover = previous && previous->test != access->test &&
                               access->record->effect == EFFECT_REMOVE;
            if (access->test && access->record->op == OP_UNSETENV &&
                (is_leftover || access->record->effect == EFFECT_NONE))
                note_removal(arena, by_line, &removers, access, is_leftover);
            previous = access;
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
    for (size_t i = 0; found && i < image->accesses.count; i++) {
        struct access *access = image->accesses.items[i];
        if (access->test && access->record->op == OP_UNSETENV)
            access->sweeps =
                is_sweep(map_get(&by_line, &names_site(access)->address, sizeof(uint64_t)));
        if (!access->test || access->test->swept_at)
            continue;
        const char *function = is_general ? NULL : names_site(access)->function;
        if (is_general || (function && map_get(&sweepers, function, strlen(function))))
            access->test->swept_at = access->seq;
    }
    VEC_FREE(removers);
    map_free(&sweepers);
    map_free(&by_line);
    arena_free(&arena);
    image->has_sweeps = true;
}

bool sweeps_may_hide(const struct access *leak, const struct access *read, bool saw_it)
{
    if (!read->thread->image->has_sweeps)
        survey(read->thread->image);
    /* What a sweep removed, the reader's own sweep would have removed too. */
    if (leak->value == VALUE_UNSET ? !leak->original->sweeps : saw_it)
        return false;
    return read->test && read->test->swept_at && read->test->swept_at <= read->seq;
}
