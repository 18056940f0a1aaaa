#include "runtime/hosts/rust_lock_words.h"

#include <string.h>

#include "runtime/hosts/rust_statics.h"
#include "trace/lock_words.h"

enum {
    WATCH_BYTES = WATCH_MAX_WORDS * 4,
    MOST_WATCHES = 512,
    MOST_WORDS = 2048,
    MOST_POINTEES = PLATFORM_MOST_PEEKS,
    LARGEST_WHOLE_STATIC = 4 * WATCH_BYTES,
    LARGEST_RAW_SECTION = 4096,
    LARGEST_POINTER_HOLDER = 24, /* a pointer in a LazyLock or OnceLock */
};

struct watch {
    struct static_object object;
    uint32_t offset;
    uint32_t bytes;
    unsigned flags;
    _Atomic bool recorded;
    _Atomic uintptr_t pointee;
    uintptr_t first_pointer; /* an initialiser's address, not a lock's */
    uint32_t baseline[WATCH_MAX_WORDS];
    unsigned char first_bytes[WATCH_BYTES]; /* what gave the baseline; never recorded */
};

/* What the watched pointers lead to at one moment. */
struct pointees {
    unsigned count;
    struct watch *watches[MOST_POINTEES];
    uint32_t words[MOST_POINTEES][WATCH_MAX_WORDS];
};

struct choice {
    enum static_rank rank;
    unsigned count;
    unsigned words;
    bool cut;
    bool more_ranks;
};

_Atomic unsigned watch_count;
static struct watch *watches;
static struct watch *pointer_watches[MOST_POINTEES];
static unsigned pointer_count;
static unsigned chosen;
static bool all_chosen;
static bool baseline_holds_std_lock;
static uintptr_t std_lock;

static unsigned word_count(const struct watch *watch)
{
    return (watch->bytes + 3) / 4;
}

/* A static may be one byte, at any address; the bytes beside it are another's. */
static uint32_t load_word(uintptr_t address, uint32_t bytes)
{
    if (bytes >= 4 && address % 4 == 0)
        return __atomic_load_n((const uint32_t *)address, __ATOMIC_RELAXED);
    uint32_t word = 0;
    for (uint32_t i = 0; i < 4 && i < bytes; i++)
        word |= (uint32_t)__atomic_load_n((const uint8_t *)address + i, __ATOMIC_RELAXED) << 8 * i;
    return word;
}

static uintptr_t load_pointer(const struct watch *watch)
{
    return __atomic_load_n((const uintptr_t *)(watch->object.address + watch->offset),
                           __ATOMIC_RELAXED);
}

static void read_states(const struct watch *watch, uintptr_t start, uint32_t *states)
{
    for (uint32_t done = 0; done < watch->bytes; done += 4)
        states[done / 4] = cell_state_of(load_word(start + done, watch->bytes - done));
}

/* All in one system call, if all are readable. Those that are not are left out. */
static void read_pointees(struct pointees *found)
{
    uintptr_t pointers[MOST_POINTEES];
    unsigned count = 0;
    for (unsigned i = 0; i < pointer_count; i++) {
        struct watch *watch = pointer_watches[i];
        uintptr_t pointer = load_pointer(watch);
        if (pointer != watch->first_pointer && pointer > UINT16_MAX && pointer % 8 == 0) {
            found->watches[count] = watch;
            pointers[count++] = pointer;
        }
    }
    for (unsigned next = 0; next < count; next++) {
        unsigned end = next + platform_peek_pieces(found->words[next], pointers + next,
                                                   count - next, WATCH_BYTES);
        for (; next < end; next++) {
            if (PEEK(found->watches[next]->pointee) != pointers[next])
                POKE(found->watches[next]->pointee, pointers[next]);
        }
        if (next < count)
            found->watches[next] = NULL;
    }
    found->count = count;
}

/* False if WATCH leads nowhere, as it did at first. */
static bool pointee_states(const struct pointees *found, const struct watch *watch,
                           uint32_t *states)
{
    for (unsigned i = 0; i < found->count; i++) {
        if (found->watches[i] != watch)
            continue;
        for (unsigned word = 0; word < WATCH_MAX_WORDS; word++)
            states[word] = cell_state_of(found->words[i][word]);
        return true;
    }
    return false;
}

static void take_baseline(struct watch *watch)
{
    if (watch->flags & WATCH_POINTEE) {
        watch->first_pointer = load_pointer(watch);
        for (unsigned word = 0; word < WATCH_MAX_WORDS; word++)
            watch->baseline[word] = CELL_OPAQUE;
        return;
    }
    memcpy(watch->first_bytes, (const void *)(watch->object.address + watch->offset), watch->bytes);
    read_states(watch, (uintptr_t)watch->first_bytes, watch->baseline);
}

/* Most statics never change, and comparing bytes is far cheaper than working out states. */
static bool is_untouched(const struct watch *watch)
{
    return memcmp((const void *)(watch->object.address + watch->offset), watch->first_bytes,
                  watch->bytes) == 0;
}

static void add_watch(struct choice *choice, const struct static_object *object, size_t offset,
                      unsigned flags)
{
    size_t left = flags & WATCH_POINTEE ? WATCH_BYTES : object->size - offset;
    if (choice->count == MOST_WATCHES || choice->words >= MOST_WORDS) {
        choice->cut = true;
        return;
    }
    struct watch *watch = &watches[choice->count++];
    watch->object = *object;
    watch->offset = (uint32_t)offset;
    watch->bytes = left < WATCH_BYTES ? (uint32_t)left : WATCH_BYTES;
    watch->flags = flags;
    if (flags & WATCH_POINTEE)
        pointer_watches[pointer_count++] = watch;
    take_baseline(watch);
    choice->words += word_count(watch);
}

static void consider_static(const struct static_object *object, void *context)
{
    struct choice *choice = context;
    if (choice->rank == RANK_POSSIBLE && choice->cut && *object->name)
        return; /* there is no more room */
    enum static_rank rank = watch_rank(object->name);
    choice->more_ranks |= rank == RANK_POSSIBLE;
    if (rank == RANK_STD_LOCK && !std_lock) {
        std_lock = object->address;
        add_watch(choice, object, 0, WATCH_STD_LOCK);
    }
    if (rank != choice->rank || !object->size || object->size > UINT32_MAX)
        return;

    /* The compiler puts a lock's word before or after the data that it guards. */
    size_t whole = *object->name ? LARGEST_WHOLE_STATIC : LARGEST_RAW_SECTION;
    for (size_t offset = 0; offset < object->size; offset += WATCH_BYTES) {
        if (object->size > whole && offset == whole / 2) {
            offset = (object->size - whole / 2 + 3) & ~(size_t)3;
            choice->cut |= !*object->name;
        }
        add_watch(choice, object, offset, 0);
    }
    bool may_hold_pointer = object->size <= LARGEST_POINTER_HOLDER && object->size % 8 == 0 &&
                            object->size > 8 && object->address % 8 == 0;
    for (size_t offset = 0; may_hold_pointer && offset < object->size; offset += 8) {
        if (pointer_count < MOST_POINTEES)
            add_watch(choice, object, offset, WATCH_POINTEE);
    }
}

static void choose_watches(void)
{
    watches = platform_map(MOST_WATCHES * sizeof *watches);
    if (!watches)
        return;
    struct choice choice = {.rank = RANK_LIKELY};
    platform_each_static(consider_static, &choice);
    choice.rank = RANK_POSSIBLE;
    if (choice.more_ranks)
        platform_each_static(consider_static, &choice);
    chosen = choice.count;
    all_chosen = !choice.cut;
}

void watch_during_std_read(void)
{
    unsigned stripped_rust = HOST_RUST | HOST_STRIPPED;
    if (watches || runtime.image_flags & IMAGE_BUILD_TOOL ||
        (platform_host_flags() & stripped_rust) != stripped_rust)
        return;
    choose_watches();
    baseline_holds_std_lock = true;
}

/* The word that had one reader during std's read, and has none now, gets a watch of its own. */
static void single_out_std_lock(void)
{
    uint32_t one_reader = runtime.description.libc == LIBC_APPLE ? 17 : 1;
    for (unsigned index = 0; index < chosen; index++) {
        struct watch *watch = &watches[index];
        uint32_t before[WATCH_MAX_WORDS];
        memcpy(before, watch->baseline, sizeof before);
        take_baseline(watch);
        for (unsigned word = 0; word < word_count(watch) && !std_lock; word++) {
            if (before[word] == one_reader && watch->baseline[word] == 0)
                std_lock = watch->object.address + watch->offset + 4 * word;
        }
    }
    struct choice choice = {.count = chosen};
    if (std_lock)
        add_watch(&choice, &(struct static_object){"", std_lock, 8}, 0, WATCH_STD_LOCK);
    chosen = choice.count;
    baseline_holds_std_lock = false;
}

bool watch_start(void)
{
    if (baseline_holds_std_lock)
        single_out_std_lock();
    else if (!watches)
        choose_watches();
    atomic_store(&watch_count, chosen);
    return all_chosen;
}

static void record_watch(struct thread *self, struct watch *watch)
{
    if (PEEK(watch->recorded) || atomic_exchange(&watch->recorded, true))
        return;
    size_t size = draft_text_size(watch->object.name, RECORD_MAX_NAME);
    struct draft draft;
    struct record_watch *record =
        draft_begin(&draft, RECORD_WATCH, self->id, RING_KEPT, sizeof *record, size);
    if (!record)
        return;
    record->head.flags = (uint16_t)watch->flags;
    record->address = watch->object.address;
    record->size = watch->object.size;
    record->offset = watch->offset;
    record->index = (uint32_t)(watch - watches);
    record->words = word_count(watch);
    memcpy(record->baseline, watch->baseline, sizeof record->baseline);
    draft_add_text(&draft, watch->object.name, size);
    draft_commit(&draft);
}

unsigned watch_take_sample(struct thread *self)
{
    unsigned count = 0, total = atomic_load(&watch_count);
    struct pointees pointees;
    read_pointees(&pointees);
    for (unsigned index = 0; index < total; index++) {
        struct watch *watch = &watches[index];
        bool is_pointee = watch->flags & WATCH_POINTEE;
        if (!is_pointee && is_untouched(watch))
            continue;
        uint32_t states[WATCH_MAX_WORDS] = {0};
        if (!is_pointee)
            read_states(watch, watch->object.address + watch->offset, states);
        else if (!pointee_states(&pointees, watch, states))
            continue;
        for (unsigned word = 0; word < word_count(watch); word++) {
            if (LIKELY(states[word] == watch->baseline[word]))
                continue;
            if (count == RECORD_MAX_CELLS)
                return count;
            record_watch(self, watch);
            self->cells[count++] =
                (struct cell_state){index * WATCH_MAX_WORDS + word, states[word]};
        }
    }
    return count;
}

uintptr_t watch_std_lock(void)
{
    return std_lock;
}

bool watch_is_std_lock(uintptr_t address)
{
    return std_lock && address - std_lock < 8;
}

uint32_t watch_cell_at(struct thread *self, uintptr_t address)
{
    unsigned total = atomic_load(&watch_count);
    for (unsigned index = 0; index < total; index++) {
        struct watch *watch = &watches[index];
        uintptr_t start = watch->flags & WATCH_POINTEE ? PEEK(watch->pointee)
                                                       : watch->object.address + watch->offset;
        if (address - start < watch->bytes) {
            record_watch(self, watch);
            return index * WATCH_MAX_WORDS + (uint32_t)(address - start) / 4 + 1;
        }
    }
    return 0;
}

void watch_record_futex(uintptr_t address, enum futex_step step)
{
    if (!PEEK(watch_count) || watch_is_std_lock(address))
        return;
    struct thread *self = thread_enter();
    /* A busy lock would flood the trace, and without these its holder is only less certain. */
    bool wanted =
        self && (self->futex_records < THREAD_MAX_FUTEX_RECORDS || step == FUTEX_STEP_RESUME);
    uint32_t cell = wanted && self->futex_records <= THREAD_MAX_FUTEX_RECORDS
                        ? watch_cell_at(self, address)
                        : 0;
    struct draft draft;
    struct record_futex *record =
        cell ? draft_begin(&draft, RECORD_FUTEX, self->id, RING_KEPT, sizeof *record, 0) : NULL;
    if (record) {
        record->cell = cell - 1;
        record->step = step;
        draft_commit(&draft);
        self->futex_records++;
        self->epoch++;
    }
    thread_leave(self);
}

void watch_after_fork(void)
{
    POKE(watch_count, 0);
    for (unsigned index = 0; index < chosen; index++) {
        if (PEEK(watches[index].recorded))
            POKE(watches[index].recorded, false);
    }
}
