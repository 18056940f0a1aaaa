#include "audit/hidden_locks.h"

#include "trace/word_list.h"

/* Types of Rust's own, by the last part of their names. No usize, which may be an address. */
static const char cells[] = "Mutex RwLock Once OnceLock LazyLock OnceCell Lazy Option AtomicBool";
static const char data[] =
    "Option Vec VecDeque HashMap HashSet BTreeMap BTreeSet Box Arc Global RandomState String str "
    "OsString PathBuf Duration Instant SystemTime bool char u8 u16 u32 i8 i16 i32 f32 f64 fn";

static bool is_rusts_own(const char *name, const char *list)
{
    const char *last = strrchr(name, ':');
    return (!last || text_is_one_of(name, "std::* core::* alloc::*")) &&
           text_is_one_of(last ? last + 1 : name, list);
}

/* Whether TYPE is mere data, in cells that lie in the static itself and so are seen. */
static bool holds_only_data(struct arena *arena, const char *type)
{
    bool is_inline = true;
    for (const char *rest = type; *rest;) {
        int length = (int)strcspn(rest, "<>()[], &-");
        const char *name = arena_format(arena, "%.*s", length, rest);
        bool is_cell = is_inline && is_rusts_own(name, cells);
        if (length && !is_cell && !is_rusts_own(name, data))
            return false;
        is_inline &= length ? is_cell : *rest != '&';
        rest += length ? length : 1;
    }
    return true;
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

/* A type that is not known, like a build without types, is taken to lead anywhere. */
static bool may_lead_to_lock(struct arena *arena, const struct access *write,
                             const struct record_sampled *sampled)
{
    if (!holds_pointer(write, sampled))
        return false;
    const struct module *module = image_module(write->thread->image, sampled->address, UINT32_MAX);
    const char *type =
        module ? symbols_data_type(module->file, sampled->address - module->record->bias) : NULL;
    return !type || !holds_only_data(arena, type);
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
        if (may_lead_to_lock(arena, write, sampled))
            return arena_format(arena,
                                "%s may lead both tests to a lock on the heap, which one "
                                "run does not show; `envrace run` tries that",
                                statics_name(image, sampled, 0));
    }
    return image->host & HOST_SAMPLED_CUT
               ? "the program has more statics than are watched, and one of the rest may be a lock "
                 "that both tests hold; `envrace run` tries that"
               : NULL;
}
