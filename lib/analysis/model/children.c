#include "analysis/model/children.h"

/* Starts that are waiting for their image, in the order they were made. */
struct pending {
    struct access *start;
    struct pending *earlier;
};

static void add_pending(struct model *model, struct map *by_pid, uint32_t pid,
                        const struct access *start)
{
    void **place = map_place(by_pid, &pid, sizeof pid);
    *place = arena_copy(&model->arena, &(struct pending){(struct access *)(uintptr_t)start, *place},
                        1, sizeof(struct pending));
}

/* The latest start under PID that came before IMAGE and has no child yet. */
static struct access *take_pending(struct map *by_pid, uint32_t pid, const struct image *image)
{
    struct pending **link = (struct pending **)map_place(by_pid, &pid, sizeof pid);
    while (*link && (*link)->start->record->head.time > image->record->head.time)
        link = &(*link)->earlier;
    struct access *start = *link ? (*link)->start : NULL;
    if (start)
        *link = (*link)->earlier;
    return start;
}

void children_link(struct model *model)
{
    struct map by_child = {0}, by_parent = {0};
    VEC_EACH (each, model->images) {
        struct image *image = *each;
        struct access *start =
            image->forked_from ? (struct access *)(uintptr_t)image_access(image->forked_from,
                                                                          image->record->parent_seq)
                               : take_pending(&by_child, image->record->pid, image);
        if (!start && !image->forked_from)
            start = take_pending(&by_parent, image->record->parent_pid, image);
        if (start && start->kind == ACCESS_KIND_CHILD && !start->child) {
            start->child = image;
            image->started_by = start;
        }
        VEC_EACH (access, image->wide_accesses) {
            if ((*access)->kind == ACCESS_KIND_CHILD && (*access)->child_pid)
                add_pending(model, &by_child, (*access)->child_pid, *access);
            else if ((*access)->flags & ACCESS_PID_UNKNOWN)
                add_pending(model, &by_parent, image->record->pid, *access);
        }
    }
    map_free(&by_child);
    map_free(&by_parent);
}

bool children_is_untraced(const struct access *start)
{
    return start->kind == ACCESS_KIND_CHILD && !start->child &&
           (start->child_pid || start->flags & ACCESS_PID_UNKNOWN);
}

bool children_overrides(const struct access *start, const char *name)
{
    const char *names = access_extra(start->record), *end = names + start->record->extra_size;
    for (; names < end; names += strlen(names) + 1) {
        if (strcmp(names, name) == 0)
            return true;
    }
    return false;
}

const struct access *children_final_start(const struct access *start)
{
    if (start->record->op == OP_FORK && start->child) {
        VEC_EACH (access, start->child->accesses) {
            if ((*access)->record->op == OP_EXEC && (*access)->child_pid)
                return *access;
        }
    }
    return start;
}

bool children_serves_test(const struct access *start)
{
    while (start && !start->test)
        start = start->thread->image->started_by;
    return start != NULL;
}

const char *children_program(const struct access *start)
{
    start = children_final_start(start);
    return start->record->op == OP_FORK ? "a forked child" : path_base(access_name(start->record));
}
