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
    race->dangling_cause = record->cause;
    VEC_PUSH(races->standalone, race);
}

void find_dangling_pointers(struct races *races)
{
    const struct image *image = races->image;
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_dangling *record = (const void *)image->records[i];
        const struct access *write =
            record->head.type == RECORD_DANGLING ? image_access(image, record->write_seq) : NULL;
        if (write && write->kind == ACCESS_KIND_WRITE)
            add_race(races, record, write, next_use(image, i));
    }
}
