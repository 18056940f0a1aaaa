#include "runtime/hosts/rust_lock_words.h"

#include <string.h>

#include "runtime/hosts/rust_statics.h"
#include "trace/lock_words.h"

enum {
    SAMPLED_BYTES = SAMPLED_MAX_WORDS * 4,
    MOST_SAMPLED = 512,
    MOST_WORDS = 2048,
    MOST_POINTEES = PLATFORM_MOST_PEEKS,
    LARGEST_WHOLE_STATIC = 4 * SAMPLED_BYTES,
    THREAD_ENDS_PER_SAMPLE = 16,
    ZERO_WORDS_CHOSEN = 1 << SAMPLED_MAX_WORDS,
    LARGEST_RAW_SECTION = 4096,
    LARGEST_POINTER_HOLDER = 24, /* a pointer in a LazyLock or OnceLock */
};

struct sampled_static {
    struct static_object object;
    uint32_t offset;
    uint32_t bytes;
    unsigned flags;
    _Atomic bool recorded;
    _Atomic uintptr_t pointee;
    _Atomic uint32_t zero_words; /* of a pointee, by bit: those whose initial state is 0 */
    uintptr_t first_pointer;     /* an initialiser's address, not a lock's */
    uint32_t initial[SAMPLED_MAX_WORDS];
    unsigned char first_bytes[SAMPLED_BYTES]; /* what gave the initial state; never recorded */
};

/* What the watched pointers lead to at one moment. */
struct pointees {
    unsigned count;
    struct sampled_static *sampled_statics[MOST_POINTEES];
    uint32_t words[MOST_POINTEES][SAMPLED_MAX_WORDS];
};

struct choice {
    unsigned count;
    unsigned words;
    bool cut;
    struct static_object *unlikely; /* these get what room the likely ones leave */
    unsigned unlikely_count;
};

_Atomic unsigned sampled_count;
static struct sampled_static *sampled_statics;
static struct sampled_static *pointer_statics[MOST_POINTEES];
static unsigned pointer_count;
static unsigned chosen;
static bool all_chosen;
static bool initial_holds_std_lock;
static uintptr_t std_lock;
static _Atomic uint32_t thread_ends; /* since a static was last recorded */

static unsigned word_count(const struct sampled_static *sampled)
{
    return (sampled->bytes + 3) / 4;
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

static uintptr_t load_pointer(const struct sampled_static *sampled)
{
    return __atomic_load_n((const uintptr_t *)(sampled->object.address + sampled->offset),
                           __ATOMIC_RELAXED);
}

static void read_states(const struct sampled_static *sampled, uintptr_t start, uint32_t *states)
{
    for (uint32_t done = 0; done < sampled->bytes; done += 4)
        states[done / 4] = lock_word_state(load_word(start + done, sampled->bytes - done));
}

/* By its signature. The hooks know who holds it, and its counters would pass for another lock. */
static bool is_apples_mutex(const uint32_t *words)
{
    return (words[0] & ~UINT32_C(2)) == UINT32_C(0x4d555458);
}

/* Words that are 0 when first seen mostly stay so, and would fill every sample. One is listed all
 * the same, to show that the pointer leads somewhere. */
static void choose_zero_words(struct sampled_static *sampled, const uint32_t *words)
{
    uint32_t unchosen = 0, zeros = 0;
    for (unsigned word = 0; word < SAMPLED_MAX_WORDS && !is_apples_mutex(words); word++)
        zeros |= (uint32_t)(words[word] == 0) << word;
    atomic_compare_exchange_strong(&sampled->zero_words, &unchosen,
                                   (zeros & (zeros - 1)) | ZERO_WORDS_CHOSEN);
}

static uint32_t initial_state(const struct sampled_static *sampled, uint32_t zeros, unsigned word)
{
    return zeros >> word & 1 ? 0 : sampled->initial[word];
}

/* All in one system call, if all are readable. Those that are not are left out. */
static void read_pointees(struct pointees *found)
{
    uintptr_t pointers[MOST_POINTEES];
    unsigned count = 0;
    for (unsigned i = 0; i < pointer_count; i++) {
        struct sampled_static *sampled = pointer_statics[i];
        uintptr_t pointer = load_pointer(sampled);
        if (pointer != sampled->first_pointer && pointer > UINT16_MAX && pointer % 8 == 0) {
            found->sampled_statics[count] = sampled;
            pointers[count++] = pointer;
        }
    }
    for (unsigned next = 0; next < count; next++) {
        unsigned end = next + platform_peek_pieces(found->words[next], pointers + next,
                                                   count - next, SAMPLED_BYTES);
        for (; next < end; next++) {
            struct sampled_static *sampled = found->sampled_statics[next];
            if (atomic_load(&sampled->pointee) == pointers[next])
                continue;
            choose_zero_words(sampled, found->words[next]);
            atomic_store(&sampled->pointee, pointers[next]);
        }
        if (next < count)
            found->sampled_statics[next] = NULL;
    }
    found->count = count;
}

/* False if SAMPLED has never led anywhere. */
static bool pointee_states(const struct pointees *found, const struct sampled_static *sampled,
                           uint32_t *states)
{
    for (unsigned i = 0; i < found->count; i++) {
        if (found->sampled_statics[i] != sampled || is_apples_mutex(found->words[i]))
            continue;
        for (unsigned word = 0; word < SAMPLED_MAX_WORDS; word++)
            states[word] = lock_word_state(found->words[i][word]);
        return true;
    }
    if (!PEEK(sampled->zero_words))
        return false;
    for (unsigned word = 0; word < SAMPLED_MAX_WORDS; word++)
        states[word] = LOCK_WORD_OPAQUE;
    return true;
}

static void take_initial(struct sampled_static *sampled)
{
    if (sampled->flags & SAMPLED_POINTEE) {
        sampled->first_pointer = load_pointer(sampled);
        for (unsigned word = 0; word < SAMPLED_MAX_WORDS; word++)
            sampled->initial[word] = LOCK_WORD_OPAQUE;
        return;
    }
    memcpy(sampled->first_bytes, (const void *)(sampled->object.address + sampled->offset),
           sampled->bytes);
    read_states(sampled, (uintptr_t)sampled->first_bytes, sampled->initial);
}

/* Most statics never change, and comparing bytes is far cheaper than working out states. */
static bool is_untouched(const struct sampled_static *sampled)
{
    return memcmp((const void *)(sampled->object.address + sampled->offset), sampled->first_bytes,
                  sampled->bytes) == 0;
}

static void add_sampled(struct choice *choice, const struct static_object *object, size_t offset,
                        unsigned flags)
{
    size_t left = flags & SAMPLED_POINTEE ? SAMPLED_BYTES : object->size - offset;
    if (choice->count == MOST_SAMPLED || choice->words >= MOST_WORDS) {
        choice->cut = true;
        return;
    }
    struct sampled_static *sampled = &sampled_statics[choice->count++];
    sampled->object = *object;
    sampled->offset = (uint32_t)offset;
    sampled->bytes = left < SAMPLED_BYTES ? (uint32_t)left : SAMPLED_BYTES;
    sampled->flags = flags;
    if (flags & SAMPLED_POINTEE)
        pointer_statics[pointer_count++] = sampled;
    take_initial(sampled);
    choice->words += word_count(sampled);
}

static void add_static(struct choice *choice, const struct static_object *object)
{
    /* The compiler puts a lock's word before or after the data that it guards. */
    size_t whole = *object->name ? LARGEST_WHOLE_STATIC : LARGEST_RAW_SECTION;
    for (size_t offset = 0; offset < object->size; offset += SAMPLED_BYTES) {
        if (object->size > whole && offset == whole / 2) {
            offset = (object->size - whole / 2 + 3) & ~(size_t)3;
            choice->cut |= !*object->name;
        }
        add_sampled(choice, object, offset, 0);
    }
    bool may_hold_pointer = object->size <= LARGEST_POINTER_HOLDER && object->size % 8 == 0 &&
                            object->size > 8 && object->address % 8 == 0;
    for (size_t offset = 0; may_hold_pointer && offset < object->size; offset += 8) {
        if (pointer_count < MOST_POINTEES)
            add_sampled(choice, object, offset, SAMPLED_POINTEE);
    }
}

static void consider_static(const struct static_object *object, void *context)
{
    struct choice *choice = context;
    enum static_rank rank = rust_statics_rank(object->name);
    if (rank == RANK_STD_LOCK && !std_lock) {
        std_lock = object->address;
        add_sampled(choice, object, 0, SAMPLED_STD_LOCK);
    }
    if (!object->size || object->size > UINT32_MAX)
        return;
    if (rank == RANK_LIKELY)
        add_static(choice, object);
    else if (rank == RANK_POSSIBLE && choice->unlikely_count == MOST_SAMPLED)
        choice->cut = true;
    else if (rank == RANK_POSSIBLE)
        choice->unlikely[choice->unlikely_count++] = *object;
}

/* A large binary's symbols take a millisecond to go through, so that is done once. */
static void choose_statics(void)
{
    sampled_statics =
        platform_map(MOST_SAMPLED * (sizeof *sampled_statics + sizeof(struct static_object)));
    if (!sampled_statics)
        return;
    struct choice choice = {.unlikely = (void *)(sampled_statics + MOST_SAMPLED)};
    platform_each_static(consider_static, &choice);
    for (unsigned i = 0; i < choice.unlikely_count; i++)
        add_static(&choice, &choice.unlikely[i]);
    chosen = choice.count;
    all_chosen = !choice.cut;
}

void lock_words_during_std_read(void)
{
    unsigned needed = HOST_RUST | (runtime.description.libc == LIBC_APPLE ? 0 : HOST_STRIPPED);
    if (sampled_statics || runtime.image_flags & IMAGE_BUILD_TOOL ||
        (platform_host_flags() & needed) != needed)
        return;
    choose_statics();
    initial_holds_std_lock = true;
}

/* The word that had one reader during std's read, and has none now, gets a sampled static of its
 * own. */
static void single_out_std_lock(void)
{
    uint32_t one_reader = runtime.description.libc == LIBC_APPLE ? 17 : 1;
    bool is_named = std_lock != 0;
    for (unsigned index = 0; index < chosen; index++) {
        struct sampled_static *sampled = &sampled_statics[index];
        uint32_t before[SAMPLED_MAX_WORDS];
        memcpy(before, sampled->initial, sizeof before);
        take_initial(sampled);
        for (unsigned word = 0; word < word_count(sampled) && !std_lock; word++) {
            if (before[word] == one_reader && sampled->initial[word] == 0)
                std_lock = sampled->object.address + sampled->offset + 4 * word;
        }
    }
    struct choice choice = {.count = chosen};
    if (std_lock && !is_named)
        add_sampled(&choice, &(struct static_object){"", std_lock, 8}, 0, SAMPLED_STD_LOCK);
    chosen = choice.count;
    initial_holds_std_lock = false;
}

bool lock_words_start(void)
{
    if (initial_holds_std_lock)
        single_out_std_lock();
    else if (!sampled_statics)
        choose_statics();
    atomic_store(&sampled_count, chosen);
    return all_chosen;
}

static void record_sampled(struct thread *self, struct sampled_static *sampled)
{
    if (PEEK(sampled->recorded) || atomic_exchange(&sampled->recorded, true))
        return;
    POKE(thread_ends, 0);
    size_t size = draft_text_size(sampled->object.name, RECORD_MAX_NAME);
    struct draft draft;
    struct record_sampled *record =
        draft_begin(&draft, RECORD_SAMPLED, self->id, RING_KEPT, sizeof *record, size);
    if (!record)
        return;
    record->head.flags = (uint16_t)sampled->flags;
    record->address = sampled->object.address;
    record->size = sampled->object.size;
    record->offset = sampled->offset;
    record->index = (uint32_t)(sampled - sampled_statics);
    record->words = word_count(sampled);
    for (unsigned word = 0; word < SAMPLED_MAX_WORDS; word++)
        record->initial[word] = initial_state(sampled, atomic_load(&sampled->zero_words), word);
    draft_add_text(&draft, sampled->object.name, size);
    draft_commit(&draft);
}

unsigned lock_words_take_sample(struct thread *self)
{
    unsigned count = 0, total = atomic_load(&sampled_count);
    struct pointees pointees;
    read_pointees(&pointees);
    self->words_cut = false;
    for (unsigned index = 0; index < total; index++) {
        struct sampled_static *sampled = &sampled_statics[index];
        bool is_pointee = sampled->flags & SAMPLED_POINTEE;
        if (!is_pointee && is_untouched(sampled))
            continue;
        uint32_t states[SAMPLED_MAX_WORDS] = {0};
        if (!is_pointee)
            read_states(sampled, sampled->object.address + sampled->offset, states);
        else if (!pointee_states(&pointees, sampled, states))
            continue;
        uint32_t zeros = atomic_load(&sampled->zero_words);
        for (unsigned word = 0, words = word_count(sampled); word < words; word++) {
            if (LIKELY(states[word] == initial_state(sampled, zeros, word)))
                continue;
            if (count == RECORD_MAX_LOCK_WORDS) {
                self->words_cut = true;
                return count;
            }
            record_sampled(self, sampled);
            self->lock_words[count++] =
                (struct word_state){index * SAMPLED_MAX_WORDS + word, states[word]};
        }
    }
    return count;
}

bool lock_words_want_thread_end(void)
{
    uint32_t ends = atomic_fetch_add(&thread_ends, 1);
    return ends < THREAD_ENDS_PER_SAMPLE || ends % THREAD_ENDS_PER_SAMPLE == 0;
}

uintptr_t lock_words_std_lock(void)
{
    return std_lock;
}

bool lock_words_is_std_lock(uintptr_t address)
{
    return std_lock && address - std_lock < 8;
}

uint32_t lock_words_find(struct thread *self, uintptr_t address)
{
    unsigned total = atomic_load(&sampled_count);
    for (unsigned index = 0; index < total; index++) {
        struct sampled_static *sampled = &sampled_statics[index];
        uintptr_t start = sampled->flags & SAMPLED_POINTEE
                              ? PEEK(sampled->pointee)
                              : sampled->object.address + sampled->offset;
        if (address - start < sampled->bytes) {
            record_sampled(self, sampled);
            return index * SAMPLED_MAX_WORDS + (uint32_t)(address - start) / 4 + 1;
        }
    }
    return 0;
}

/* The word of SAMPLED at which BYTES, which stand for it, hold POINTER, plus one; or 0. */
static uint32_t find_pointer_in(struct thread *self, struct sampled_static *sampled,
                                const void *bytes, uintptr_t pointer)
{
    for (uint32_t at = 0; at + sizeof pointer <= sampled->bytes; at += sizeof pointer) {
        if (memcmp((const char *)bytes + at, &pointer, sizeof pointer) == 0) {
            record_sampled(self, sampled);
            return (uint32_t)(sampled - sampled_statics) * SAMPLED_MAX_WORDS + at / 4 + 1;
        }
    }
    return 0;
}

uint32_t lock_words_find_pointer(struct thread *self, uintptr_t pointer)
{
    unsigned total = atomic_load(&sampled_count);
    uint32_t found = 0;
    for (unsigned index = 0; index < total && !found; index++) {
        struct sampled_static *sampled = &sampled_statics[index];
        if (!(sampled->flags & SAMPLED_POINTEE))
            found = find_pointer_in(
                self, sampled, (const void *)(sampled->object.address + sampled->offset), pointer);
    }
    struct pointees pointees = {0};
    if (total && !found)
        read_pointees(&pointees);
    for (unsigned i = 0; i < pointees.count && !found; i++) {
        if (pointees.sampled_statics[i])
            found = find_pointer_in(self, pointees.sampled_statics[i], pointees.words[i], pointer);
    }
    return found;
}

void lock_words_record_futex(uintptr_t address, enum futex_step step)
{
    if (!PEEK(sampled_count) || lock_words_is_std_lock(address))
        return;
    struct thread *self = thread_enter();
    /* A busy lock would flood the trace, and without these its holder is only less certain. */
    bool wanted =
        self && (self->futex_records < THREAD_MAX_FUTEX_RECORDS || step == FUTEX_STEP_RESUME);
    uint32_t lock_word = wanted && self->futex_records <= THREAD_MAX_FUTEX_RECORDS
                             ? lock_words_find(self, address)
                             : 0;
    struct draft draft;
    struct record_futex *record =
        lock_word ? draft_begin(&draft, RECORD_FUTEX, self->id, RING_KEPT, sizeof *record, 0)
                  : NULL;
    if (record) {
        record->lock_word = lock_word - 1;
        record->step = step;
        draft_commit(&draft);
        self->futex_records++;
        self->epoch++;
    }
    thread_leave(self);
}

void lock_words_after_fork(void)
{
    POKE(sampled_count, 0);
    lock_words_record_anew();
}

void lock_words_record_anew(void)
{
    for (unsigned index = 0; index < chosen; index++) {
        if (PEEK(sampled_statics[index].recorded))
            POKE(sampled_statics[index].recorded, false);
    }
}
