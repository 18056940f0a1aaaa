#include "report/advice/serial_keys.h"

#include "report/advice/fix.h"
#include "report/advice/sources.h"

static const char NAME_LETTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

typedef VEC(struct lock_ref) lock_list;

struct search {
    struct arena *arena;
    struct map sources; /* by path: the text, "" if it cannot be read */
    struct arena scratch;
};

static const char *source_of(struct search *search, const char *path)
{
    void **place = map_place(&search->sources, path, strlen(path));
    if (!*place)
        *place = sources_read_rust(&search->scratch, path);
    return *place;
}

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\n");
}

/* The source from FRAME's place on. Code that an attribute generates is placed at its '#'. */
static const char *source_at(struct search *search, const struct frame *frame)
{
    const char *text = source_of(search, frame->file);
    for (unsigned line = 1; text && line < frame->line; line++) {
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    if (!text)
        return "";
    return frame->column && frame->column <= strcspn(text, "\n") ? text + frame->column - 1
                                                                 : skip_space(text);
}

static bool take(const char **text, const char *prefix)
{
    bool found = starts_with(*text, prefix);
    *text += found ? strlen(prefix) : 0;
    return found;
}

static void add_lock(lock_list *locks, const struct lock_ref *lock)
{
    if (!fix_find_lock(&(struct lock_refs){locks->items, locks->count}, lock))
        VEC_PUSH(*locks, *lock);
}

/* Add the keys of the attribute at TEXT. One with more than keys, such as a path, is passed over.
 */
static void read_attribute(struct arena *arena, const char *text, struct lock_ref lock,
                           lock_list *locks)
{
    if (!take(&text, "#["))
        return;
    take(&text, "::");
    take(&text, "serial_test::");
    lock.is_file_serial = take(&text, "file_");
    lock.shared = take(&text, "parallel");
    if (!lock.shared && !take(&text, "serial"))
        return;
    if (*text == ']' || starts_with(text, "()")) {
        lock.key = "";
        add_lock(locks, &lock);
        return;
    }
    size_t before = locks->count;
    while (*text == '(' || *text == ',') {
        text = skip_space(text + 1);
        int length = (int)strspn(text, NAME_LETTERS);
        lock.key = arena_format(arena, "%.*s", length, text);
        if (length)
            add_lock(locks, &lock);
        text = skip_space(text + length);
    }
    if (*text != ')')
        locks->count = before;
}

static void read_stack(struct search *search, const struct report_access *access,
                       const struct lock_ref *unknown, lock_list *locks)
{
    for (size_t i = 0; access && i < access->depth; i++) {
        const struct frame *frame = &access->stack[i];
        if (frame->is_user && frame->file && frame->line)
            read_attribute(search->arena, source_at(search, frame), *unknown, locks);
    }
}

static bool is_unknown_serial(const struct lock_ref *lock)
{
    return lock->style == STYLE_SERIAL && !lock->key;
}

/* Returns whether it changed LOCKS, which are those of the party that made ACCESS. */
static bool give_keys(struct search *search, struct lock_refs *locks,
                      const struct report_access *access)
{
    lock_list keyed = {0};
    for (size_t i = 0; i < locks->count; i++) {
        if (is_unknown_serial(&locks->items[i]))
            read_stack(search, access, &locks->items[i], &keyed);
    }
    bool found = keyed.count > 0;
    for (size_t i = 0; found && i < locks->count; i++) {
        if (!is_unknown_serial(&locks->items[i]))
            VEC_PUSH(keyed, locks->items[i]);
    }
    if (found)
        *locks = (struct lock_refs){
            arena_copy(search->arena, keyed.items, keyed.count, sizeof *keyed.items), keyed.count};
    VEC_FREE(keyed);
    return found;
}

static const struct report_access *with_keys(struct search *search,
                                             const struct report_access *access)
{
    if (!access)
        return NULL;
    struct report_access keyed = *access;
    return give_keys(search, &keyed.held, access)
               ? arena_copy(search->arena, &keyed, 1, sizeof keyed)
               : access;
}

static void find_in(struct search *search, struct finding *finding)
{
    for (size_t i = 0; i < finding->access_count; i++)
        give_keys(search, &finding->accesses[i].held, &finding->accesses[i]);
    for (size_t i = 0; i < finding->member_count; i++) {
        struct member *member = &finding->members[i];
        give_keys(search, &member->locks, member->access);
        member->access = with_keys(search, member->access);
    }
    finding->write = with_keys(search, finding->write);
    finding->other = with_keys(search, finding->other);
}

void serial_keys_find(struct report *report)
{
    struct search search = {.arena = &report->arena};
    VEC_EACH (finding, report->findings)
        find_in(&search, finding);
    VEC_EACH (suspect, report->suspects)
        find_in(&search, suspect);
    map_free(&search.sources);
    arena_free(&search.scratch);
}
