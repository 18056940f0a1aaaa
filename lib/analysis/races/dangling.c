/* A write left a pointer to memory that is now gone. The library has seen that for itself. */
#include "analysis/model/names.h"
#include "analysis/races/finders.h"

/* The call that met the pointer, or else the next that did; NULL if none was made. */
static const struct access *next_use(const struct image *image, size_t position)
{
    enum {
        MOST_LOOKED_AT = 4096
    };
    const struct record_head *found = image->records[position];
    const struct access *any = NULL;
    for (size_t i = position + 1; i < image->record_count && i < position + MOST_LOOKED_AT; i++) {
        const struct record_head *head = image->records[i];
        const struct access *access =
            head->type == RECORD_ACCESS ? image_access(image, head->seq) : NULL;
        if (!access || !resource_is_variable(access->name) || access->op == OP_FORK)
            continue;
        if (head->thread == found->thread)
            return access;
        any = any ? any : access;
    }
    return any;
}

static const struct touch *keep_touch(struct races *races, const struct access *access)
{
    struct touch touch = touch_of_access(access);
    return arena_copy(&races->arena, &touch, 1, sizeof touch);
}

static void add_race(struct races *races, const struct record_dangling *record,
                     const struct access *write, const struct access *use)
{
    bool is_unsure = record->head.flags & DANGLING_UNSURE;
    enum doubt doubt = record->cause == DANGLING_TEXT ? DOUBT_EDITED_BUFFER : DOUBT_NEW_LIST;
    pair_list pairs = {0};
    VEC_PUSH(pairs, (struct pair){.touch = keep_touch(races, write),
                                  .partner = keep_touch(races, use ? use : write),
                                  .status = {is_unsure ? PAIR_DOUBTFUL : PAIR_RACING,
                                             is_unsure ? doubt : DOUBT_NONE, NULL},
                                  .by_thread = true,
                                  .observed = !is_unsure});
    const char *function = names_site(write)->function;
    struct race *race =
        race_make(races, RACE_DANGLING, record->cause == DANGLING_ARRAY ? "environ" : write->name,
                  &pairs, function ? function : "");
    race->history = NULL;
    race->dangling_cause = record->cause == DANGLING_OWN_FRAME ? DANGLING_FRAME : record->cause;
    VEC_PUSH(races->standalone, race);
}

static bool is_inside(const struct access *access, const char *function)
{
    size_t depth;
    const struct frame *stack = names_access_stack(access, &depth);
    for (size_t i = 0; i < depth; i++) {
        if (stack[i].function && strcmp(stack[i].function, function) == 0)
            return true;
    }
    return false;
}

/* An inlined function's buffer ends with it, which only the debug information shows. Returns the
 * thread's first use of the environment after that, unless the variable was replaced in time. */
static const struct access *use_after_inlined_call(const struct image *image,
                                                   const struct access *write)
{
    const struct module *module =
        write->depth ? image_module(image, write->frames[0] - 1, write->seq) : NULL;
    const char *owner =
        module ? symbols_frame_owner(module->file, write->frames[0] - 1 - module->record->bias)
               : NULL;
    for (size_t i = write->index + 1; owner && i < image->accesses.count; i++) {
        const struct access *use = image->accesses.items[i];
        if (use->missing != write->missing)
            break;
        if (!resource_is_variable(use->name) || use->op == OP_FORK || access_is_guessed(use))
            continue;
        if (use->thread == write->thread && use->depth < RECORD_MAX_FRAMES &&
            !is_inside(use, owner))
            return use;
        if (use->kind == ACCESS_KIND_WRITE && (!*use->name || strcmp(use->name, write->name) == 0))
            break;
    }
    return NULL;
}

void find_dangling_pointers(struct races *races)
{
    const struct image *image = races->image;
    struct map found = {0};
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_dangling *record = (const void *)image->records[i];
        const struct access *write =
            record->head.type == RECORD_DANGLING ? image_access(image, record->write_seq) : NULL;
        if (!write || write->kind != ACCESS_KIND_WRITE)
            continue;
        bool is_own = record->cause == DANGLING_OWN_FRAME;
        const struct access *use =
            is_own ? use_after_inlined_call(image, write) : next_use(image, i);
        uint64_t site = access_stack_hash(write);
        if ((is_own && !use) ||
            (record->cause != DANGLING_ARRAY && map_get(&found, &site, sizeof site)))
            continue;
        *map_place(&found, &site, sizeof site) = &found;
        add_race(races, record, write, use);
    }
    map_free(&found);
}
