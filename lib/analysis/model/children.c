#include "analysis/model/children.h"

enum {
    DEEPEST_FAMILY = 64,
    MOST_DOUBTFUL_COPIES = 200000
};

/* They read their environment without calling getenv. */
static const char *const self_readers[] = {"sh",   "bash", "dash", "zsh",      "ash",   "ksh",
                                           "fish", "env",  "make", "printenv", "java",  "go",
                                           "awk",  "gawk", "mawk", "busybox",  "tclsh", "pwsh"};
static const char *const self_reader_families[] = {"python", "pypy", "perl", "php"};

/* Starts that are waiting for their image, in the order they were made. */
struct pending {
    struct access *start;
    struct pending *earlier;
};

static void add_pending(struct model *model, struct map *by_pid, uint32_t pid, struct access *start)
{
    void **place = map_place(by_pid, &pid, sizeof pid);
    *place = arena_copy(&model->arena, &(struct pending){start, *place}, 1, sizeof(struct pending));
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
        struct access *start = image->forked_from
                                   ? image_access(image->forked_from, image->record->parent_seq)
                                   : take_pending(&by_child, image->record->pid, image);
        if (!start && !image->forked_from)
            start = take_pending(&by_parent, image->record->parent_pid, image);
        if (start && start->kind == ACCESS_KIND_CHILD && !start->child) {
            start->child = image;
            image->started_by = start;
        }
        VEC_EACH (access, image->accesses) {
            if ((*access)->kind == ACCESS_KIND_CHILD && (*access)->child_pid)
                add_pending(model, &by_child, (*access)->child_pid, *access);
            else if (access_flags(*access) & ACCESS_PID_UNKNOWN)
                add_pending(model, &by_parent, image->record->pid, *access);
        }
    }
    map_free(&by_child);
    map_free(&by_parent);
}

bool children_is_untraced(const struct access *start)
{
    return start->kind == ACCESS_KIND_CHILD && !start->child &&
           (start->child_pid || access_flags(start) & ACCESS_PID_UNKNOWN);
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

static bool reads_unseen(const struct image *image)
{
    const char *program = path_base(image->executable);
    for (size_t i = 0; i < COUNT_OF(self_readers); i++) {
        if (strcmp(program, self_readers[i]) == 0)
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(self_reader_families); i++) {
        if (starts_with(program, self_reader_families[i]))
            return true;
    }
    return image->has_gaps || image->host & (HOST_GO | HOST_PYTHON);
}

struct family_reads {
    const struct image *parent;
    const struct access *path[DEEPEST_FAMILY]; /* the starts from the parent down */
    access_list reads;                         /* the first of each variable that it inherited */
    struct map seen;
    bool unseen;
};

static bool reaches(const struct family_reads *family, size_t depth, const char *name)
{
    for (size_t i = 0; i < depth; i++) {
        if (children_overrides(family->path[i], name))
            return false;
    }
    return true;
}

static void collect_reads(struct family_reads *family, const struct access *start, size_t depth)
{
    const struct image *image = start->child;
    if (!image || depth == DEEPEST_FAMILY) {
        family->unseen |= image || children_is_untraced(start);
        return;
    }
    family->path[depth++] = start;
    family->unseen |= !image->forked_from && reads_unseen(image);
    VEC_EACH (variable, image->variables) {
        const struct variable *own = image_variable(family->parent, (*variable)->name);
        struct access *first = (*variable)->accesses.items[0];
        if (!own || !own->written || first->kind != ACCESS_KIND_READ ||
            !reaches(family, depth, own->name))
            continue;
        void **place = map_place(&family->seen, own->name, strlen(own->name));
        if (!*place)
            VEC_PUSH(family->reads, first);
        *place = first;
    }
    VEC_EACH (access, image->accesses) {
        if ((*access)->kind == ACCESS_KIND_CHILD)
            collect_reads(family, *access, depth);
    }
}

static void add_inheritance(struct variable *variable, struct access *start,
                            const struct access *read, bool in_doubt)
{
    struct access *copy = arena_copy(&start->thread->image->model->arena, start, 1, sizeof *copy);
    copy->name = variable->name;
    copy->child_read = read;
    copy->inherited_in_doubt = in_doubt;
    VEC_PUSH(variable->inherited, copy);
}

/* Rust copies environ some time before it spawns, so a write in between looks like an override. */
static bool changed_just_before(const struct variable *variable, const struct access *start)
{
    uint32_t since = start->thread->start ? start->thread->start->head.seq : 0;
    size_t low = 0, high = variable->accesses.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (variable->accesses.items[middle]->seq < start->seq)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && variable->accesses.items[low]->seq > since) {
        if (variable->accesses.items[low]->kind == ACCESS_KIND_WRITE)
            return variable->accesses.items[low]->thread != start->thread;
    }
    return false;
}

static void find_for_start(struct image *image, struct access *start, struct variable **written,
                           size_t written_count, size_t *doubtful_copies)
{
    struct family_reads family = {.parent = image};
    collect_reads(&family, start, 0);
    /* A variable that is unset on both sides may have been removed for the child on purpose. */
    const struct access *final = children_final_start(start);
    bool own_environment = access_flags(final) & ACCESS_OWN_ENVIRONMENT;
    VEC_EACH (read, family.reads)
        add_inheritance(image_variable(image, (*read)->name), start, *read,
                        own_environment && (*read)->value == VALUE_UNSET);

    for (size_t i = 0; i < written_count; i++) {
        const char *name = written[i]->name;
        bool searched = access_flags(start) & ACCESS_SEARCHES_PATH && strcmp(name, "PATH") == 0;
        bool overridden = own_environment && children_overrides(final, name);
        bool in_doubt = overridden ? changed_just_before(written[i], start) : family.unseen;
        if ((!searched && (!in_doubt || *doubtful_copies >= MOST_DOUBTFUL_COPIES)) ||
            map_get(&family.seen, name, strlen(name)))
            continue;
        add_inheritance(written[i], start, NULL, !searched);
        *doubtful_copies += !searched;
    }
    VEC_FREE(family.reads);
    map_free(&family.seen);
}

void children_find_inheritance(struct image *image)
{
    VEC(struct variable *) written = {0};
    access_list starts = {0};
    VEC_EACH (access, image->accesses) {
        if ((*access)->kind == ACCESS_KIND_CHILD && (*access)->seq > image->threaded)
            VEC_PUSH(starts, *access);
    }
    VEC_EACH (variable, image->variables) {
        if ((*variable)->written)
            VEC_PUSH(written, *variable);
    }
    size_t doubtful_copies = 0;
    VEC_EACH (start, starts)
        find_for_start(image, *start, written.items, written.count, &doubtful_copies);
    VEC_FREE(written);
    VEC_FREE(starts);
}
