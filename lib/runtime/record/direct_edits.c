#include "runtime/record/direct_edits.h"

#include "runtime/core/lists.h"
#include "runtime/record/modules.h"
#include "trace/hash.h"

static _Atomic uint32_t unjoined;
static _Atomic bool is_watching;

/* Odd while a write or a change of the following is under way. Readers take no latch, since a
 * writer must never wait for a reader that a garbage collector has suspended. */
static _Atomic uint32_t version;

/* The environment as libc's calls last left it. */
static struct {
    char **_Atomic array;
    _Atomic size_t count;
    _Atomic uint64_t pointers;
    _Atomic uint32_t since_seq;
    uint64_t texts; /* 0 if unknown */
} known;

/* Follows no pointer and stays within the old length, as another thread may be freeing the array.
 */
static bool pointers_differ(void)
{
    uint32_t before = atomic_load(&version);
    char **entries = PEEK(known.array);
    size_t count = PEEK(known.count);
    uint64_t sum = PEEK(known.pointers);
    atomic_thread_fence(memory_order_acquire);
    if (before % 2 || atomic_load(&version) != before)
        return false;

    bool differ = __atomic_load_n(platform_environ(), __ATOMIC_RELAXED) != entries;
    if (!differ && entries) {
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            sum -= (uintptr_t)__atomic_load_n(entries + i, __ATOMIC_RELAXED);
        differ = sum || __atomic_load_n(entries + count, __ATOMIC_RELAXED);
    }
    atomic_thread_fence(memory_order_acquire);
    return differ && atomic_load(&version) == before;
}

static void take_pointers(void)
{
    char **entries = *platform_environ();
    uint64_t sum = 0;
    size_t count = 0;
    for (; entries && entries[count]; count++)
        sum += (uintptr_t)entries[count];
    POKE(known.array, entries);
    POKE(known.count, count);
    POKE(known.pointers, sum);
}

/* Quicker than hash_text(), but it reads past the end, to which a heap checker would object. */
static uint64_t mix_words(uint64_t hash, const char *text)
{
    const uint64_t ones = UINT64_MAX / 0xff, smallest_page = 4096;
    for (uint64_t word; (uintptr_t)text % smallest_page <= smallest_page - sizeof word;
         text += sizeof word) {
        __builtin_memcpy(&word, text, sizeof word);
        uint64_t ends = (word - ones) & ~word & ones << 7;
        if (ends)
            return hash_mix(hash, word & (ends ^ (ends - 1)));
        hash = hash_mix(hash, word);
    }
    return hash_mix(hash, hash_text(text));
}

static bool are_all_permanent(char *const *entries)
{
    for (; entries && *entries; entries++) {
        if (!platform_is_permanent((uintptr_t)*entries))
            return false;
    }
    return true;
}

/* A replaced entry often gets the address of the one that was freed. Safe only with one thread. */
static uint64_t hash_texts(void)
{
    /* A host that starts a thread for each request comes here often, with nothing changed. */
    static uint64_t last_readable;
    static bool all_permanent;
    char **entries = *platform_environ();
    uint64_t state = hash_mix(PEEK(known.pointers), PEEK(modules_generation));
    if (state != last_readable) {
        bool needs_no_check = are_all_permanent(entries);
        if (!needs_no_check && list_check(entries) == LIST_UNREADABLE)
            return 1;
        all_permanent = needs_no_check;
    }
    last_readable = state;
    uint64_t hash = 0;
    for (; entries && *entries; entries++) {
        bool is_permanent = all_permanent || platform_is_permanent((uintptr_t)*entries);
        hash = is_permanent ? mix_words(hash, *entries) : hash_mix(hash, hash_text(*entries));
    }
    return hash | 1;
}

static void record_edit(const struct thread *self, uint32_t until_seq)
{
    struct draft draft;
    struct record_direct_edit *edit =
        draft_begin(&draft, RECORD_DIRECT_EDIT, self->id, RING_KEPT, sizeof *edit, 0);
    POKE(is_watching, false);
    if (!edit)
        return;
    edit->since_seq = PEEK(known.since_seq);
    edit->until_seq = until_seq;
    draft_commit(&draft);
}

bool direct_edits_count_start(void)
{
    return !(runtime.image_flags & IMAGE_BUILD_TOOL) && !runtime.directed &&
           atomic_fetch_add(&unjoined, 1) == 0;
}

bool direct_edits_count_join(void)
{
    uint32_t count = atomic_load(&unjoined);
    while (count && !atomic_compare_exchange_weak(&unjoined, &count, count - 1))
        continue;
    return count == 1;
}

bool direct_edits_all_joined(void)
{
    return !atomic_load(&unjoined);
}

void direct_edits_begin_watching(bool is_alone)
{
    atomic_fetch_add(&version, 1);
    take_pointers();
    /* libtest is alone again after each test if it runs one at a time, and std edits no entry. */
    known.texts = is_alone && !(runtime.host_flags & HOST_LIBTEST) ? hash_texts() : 0;
    POKE(known.since_seq, PEEK(runtime.seq));
    atomic_fetch_add(&version, 1);
    atomic_store(&is_watching, true);
}

void direct_edits_end_watching(const struct thread *self)
{
    if (PEEK(is_watching) && (pointers_differ() || (known.texts && known.texts != hash_texts())))
        record_edit(self, PEEK(runtime.seq));
    POKE(is_watching, false);
}

void direct_edits_check(const struct thread *self)
{
    /* Rust swaps environ just before an exec. */
    if (atomic_load(&is_watching) && !self->starts_child && pointers_differ())
        record_edit(self, 0);
}

void direct_edits_before_write(const struct thread *self)
{
    direct_edits_check(self);
    atomic_fetch_add(&version, 1);
}

void direct_edits_after_write(void)
{
    if (PEEK(is_watching))
        take_pointers();
    known.texts = 0;
    atomic_fetch_add(&version, 1);
}

void direct_edits_after_fork(void)
{
    POKE(unjoined, 0);
    POKE(is_watching, false);
    POKE(version, 0);
}
