#include "audit/hidden_locks.h"

#include "audit/project.h"

/* Parts of the names of types. */
static const char *const pointers[] = {"Arc<", "Box<", "Weak<", "Vec<", "Deque<",
                                       "Map<", "Ptr<", "&",     "*",    NULL};
static const char *const locks[] = {"Mutex", "RwLock", "Semaphore", "Atomic", "Lock>", NULL};
static const char *const channels[] = {"Sender<", "Receiver<", NULL};

/* Where the first of PARTS begins in TEXT, or NULL. */
static const char *find_any(const char *text, const char *const *parts)
{
    const char *first = NULL;
    for (; *parts; parts++) {
        const char *found = strstr(text, *parts);
        first = found && (!first || found < first) ? found : first;
    }
    return first;
}

static bool is_listed(const struct access *access, const struct record_sampled *sampled)
{
    struct sample sample = sample_of(&access->record->head);
    for (size_t i = 0; i < sample.count; i++) {
        if (sample.lock_words[i].lock_word / SAMPLED_MAX_WORDS == sampled->index)
            return true;
    }
    return false;
}

static bool holds_pointer(const struct access *access, const struct record_sampled *sampled)
{
    struct sample sample = sample_of(&access->record->head);
    bool holds = sampled->head.flags & SAMPLED_POINTEE;
    for (size_t i = 0; i < sample.count; i++)
        holds |= sample.lock_words[i].lock_word / SAMPLED_MAX_WORDS == sampled->index &&
                 sample.lock_words[i].state == LOCK_WORD_OPAQUE;
    return holds;
}

/* Whether SET holds a lock that lies just behind the pointer SAMPLED. Such a lock is not hidden, so
 * a test that is not seen to hold it lacks it. */
static bool is_seen_to_lock(const struct lockset *set, const struct record_sampled *sampled)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct static_lock *lock = set->holds[i].lock->sampled;
        if (lock && lock->sampled->address == sampled->address &&
            lock->sampled->head.flags & SAMPLED_POINTEE)
            return true;
    }
    return false;
}

/* Whether TEXT names something of a crate that has a function of the user's on the stack. */
static bool names_users_crate(struct arena *arena, const char *text, struct stack stack)
{
    for (size_t i = 0; i < stack.depth; i++) {
        const char *function = stack.frames[i].function;
        if (!stack.frames[i].is_user || !function)
            continue;
        function += strspn(function, "<&");
        const char *end = strstr(function, "::");
        if (end && strstr(text, arena_format(arena, "%.*s::", (int)(end - function), function)))
            return true;
    }
    return false;
}

static bool may_lead_to_lock(struct arena *arena, const struct access *write,
                             const struct record_sampled *sampled, const char *name)
{
    const struct module *module = image_module(write->thread->image, sampled->address, UINT32_MAX);
    const char *type =
        module ? symbols_data_type(module->file, sampled->address - module->record->bias) : NULL;
    const char *behind_pointer = type ? find_any(type, pointers) : NULL;
    if (type && ((behind_pointer && find_any(behind_pointer, locks)) || find_any(type, channels)))
        return true;
    if (!holds_pointer(write, sampled))
        return false;
    /* A type's name does not tell its fields, and an optimised build has no types. */
    struct stack own = stack_of_access(write), start = stack_of_start(write->thread);
    return !*sampled_name(sampled) || strcasestr(name, "lock") ||
           names_users_crate(arena, type ? type : name, own) ||
           names_users_crate(arena, type ? type : name, start) ||
           (type && !strchr(type, '<') && names_users_crate(arena, name, own));
}

const char *hidden_lock_doubt(struct arena *arena, struct locksets *locksets,
                              const struct access *write, const struct access *read)
{
    const struct image *image = write->thread->image;
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_sampled *sampled = (const void *)image->records[i];
        /* serial_test's locks show as frames. */
        if (sampled->head.type != RECORD_SAMPLED || sampled->head.flags & SAMPLED_STD_LOCK ||
            strstr(sampled_name(sampled), "11serial_test") || !is_listed(write, sampled) ||
            !is_listed(read, sampled) || is_seen_to_lock(lockset_of(locksets, write), sampled) ||
            is_seen_to_lock(lockset_of(locksets, read), sampled))
            continue;
        const char *name = statics_name(image, sampled, 0);
        if (may_lead_to_lock(arena, write, sampled, name))
            return arena_format(arena,
                                "%s may lead both tests to a lock on the heap, which one "
                                "run does not show; `envrace run` tries that",
                                name);
    }
    return image->host & HOST_SAMPLED_CUT
               ? "the program has more statics than are watched, and one of the rest may be a lock "
                 "that both tests hold; `envrace run` tries that"
               : NULL;
}
