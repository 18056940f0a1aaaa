#include "analysis/races/inherit.h"

#include "analysis/model/children.h"

enum {
    DEEPEST_FAMILY = 64
};

/* They read their environment without calling getenv. Any other child may too, so reruns try all;
 * these are only worth a suspect already. */
static const char *const self_readers[] = {"sh",   "bash", "dash", "zsh",      "ash",   "ksh",
                                           "fish", "env",  "make", "printenv", "java",  "go",
                                           "awk",  "gawk", "mawk", "busybox",  "tclsh", "pwsh"};
static const char *const self_reader_families[] = {"python", "pypy", "perl", "php"};

bool inherit_reads_unseen(const struct image *image)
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
    VEC_EACH (access, image->wide_accesses) {
        if ((*access)->op == OP_WALK)
            return true;
    }
    return image->has_gaps || image->host & (HOST_GO | HOST_PYTHON);
}

/* No program asks for the library's own variable, unless it asks for whatever there is. */
bool inherit_asks_for_every_name(const struct image *image)
{
    return image_resource(image, "ENVRACE_RUN");
}

static bool reaches(const struct access *const *path, size_t depth, const char *name)
{
    for (size_t i = 0; i < depth; i++) {
        if (children_overrides(path[i], name))
            return false;
    }
    return true;
}

/* PATH holds the starts from the parent down. */
static void collect_reads(struct family *family, const struct access **path, size_t depth,
                          const struct access *start)
{
    const struct image *image = start->child;
    if (!image || depth == DEEPEST_FAMILY) {
        family->reads_unseen |= image || children_is_untraced(start);
        return;
    }
    path[depth++] = start;
    bool copies = inherit_asks_for_every_name(image);
    family->reads_unseen |= copies || (!image->forked_from && inherit_reads_unseen(image));
    VEC_EACH (resource, image->resources) {
        const struct access *first = (*resource)->accesses.items[0];
        if (first->kind != ACCESS_KIND_READ || !reaches(path, depth, first->name))
            continue;
        void **place =
            map_place(copies ? &family->copied : &family->reads, first->name, strlen(first->name));
        if (!*place)
            *place = (void *)(uintptr_t)first;
    }
    VEC_EACH (access, image->wide_accesses) {
        if ((*access)->kind == ACCESS_KIND_CHILD)
            collect_reads(family, path, depth, *access);
    }
}

void family_survey(struct family *family, const struct access *start)
{
    const struct access *path[DEEPEST_FAMILY];
    *family = (struct family){.start = start};
    family->never_ran = !start->child && !children_is_untraced(start);
    collect_reads(family, path, 0, start);
}

void family_free(struct family *family)
{
    map_free(&family->reads);
    map_free(&family->copied);
}

/* Rust copies environ some time before it spawns, so a write in between looks like an override. */
static bool changed_just_before(const struct access *start, const char *name)
{
    const struct resource *resource = image_resource(start->thread->image, name);
    uint32_t since = start->thread->start ? start->thread->start->head.seq : 0;
    size_t low = 0, high = resource ? resource->accesses.count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (resource->accesses.items[middle]->seq < start->seq)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && resource->accesses.items[low]->seq > since) {
        if (resource->accesses.items[low]->kind == ACCESS_KIND_WRITE)
            return resource->accesses.items[low]->thread->id != start->thread->id;
    }
    return false;
}

/* Whether the name of the program is looked up through the resource NAME. */
static bool is_found_through(const struct access *start, const char *name)
{
    if (start->flags & ACCESS_SEARCHES_PATH)
        return strcmp(name, "PATH") == 0;
    return start->op != OP_FORK && start->name[0] != '/' && strcmp(name, FOLDER_RESOURCE) == 0;
}

bool family_inherits(const struct family *family, const struct history *history,
                     struct touch *touch)
{
    const struct access *start = family->start, *final = children_final_start(start);
    const char *name = history->name;
    bool own_environment = final->flags & ACCESS_OWN_ENVIRONMENT;
    bool has_own_folder = (start->flags | final->flags) & ACCESS_OWN_FOLDER;
    if (has_own_folder && strcmp(name, FOLDER_RESOURCE) == 0)
        return false;
    touch->child_read = map_get(&family->reads, name, strlen(name));
    if (touch->child_read) {
        /* A variable that is unset on both sides may have been removed for the child on purpose,
         * and the child may have been given a folder or a umask of its own. */
        if ((own_environment && touch->child_read->value == VALUE_UNSET) ||
            final->flags & ACCESS_OVERRIDES_CUT || !resource_is_variable(name))
            touch->doubt = DOUBT_POSSIBLE_READ;
        return true;
    }
    if (is_found_through(start, name))
        return true;
    touch->doubt = DOUBT_POSSIBLE_READ;
    touch->child_read = map_get(&family->copied, name, strlen(name));
    /* A list without the library's own variable is no copy of environ, early or late. */
    if (own_environment && children_overrides(final, name))
        return !children_overrides(final, "ENVRACE_RUN") && changed_just_before(start, name);
    touch->is_unlikely = !family->reads_unseen && resource_is_variable(name);
    return !family->never_ran;
}
