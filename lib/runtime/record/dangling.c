#include "runtime/record/dangling.h"

#include <string.h>

#include "runtime/core/lists.h"
#include "runtime/core/protection.h"
#include "runtime/core/table.h"

enum {
    MOST_LOANS = 256,
    SMALLEST_PAGE = 4096
};

/* A string of the host's that is in the environment, and may not last. */
struct loan {
    const char *_Atomic entry; /* NULL: the place is free */
    _Atomic uint32_t thread;   /* on whose stack it lies, or 0 */
    bool is_in_library;
    _Atomic uint64_t start;      /* its first bytes, */
    _Atomic uint64_t start_mask; /* as far as they are its name and the equals sign; or 0 */
    uint32_t seq;
    _Atomic uintptr_t slot; /* the first return address above it, or 0 */
    _Atomic uintptr_t word; /* what that holds while the string's frame lives */
    uint64_t site;
};

_Atomic bool dangling_is_watched;
static struct loan loans[MOST_LOANS];
static _Atomic unsigned loan_count;

static char **_Atomic libc_array; /* as libc's latest addition left it */
static size_t libc_count;         /* of its entries then */
static struct table freed_by;     /* by array: the seq of that write */
static struct table reported;

static void record(const struct thread *self, enum dangling_cause cause, uint32_t seq,
                   uint64_t site, unsigned flags)
{
    struct draft draft;
    struct record_dangling *record =
        table_is_first_use(&reported, hash_mix(site, runtime.image) | 1)
            ? draft_begin(&draft, RECORD_DANGLING, self->id, RING_KEPT, sizeof *record, 0)
            : NULL;
    if (!record)
        return;
    record->head.flags = (uint16_t)flags;
    record->cause = cause;
    record->write_seq = seq;
    draft_commit(&draft);
}

/* Follows no entry, as any of them may be gone. */
static bool is_in_environment(const char *entry)
{
    char **slot = *platform_environ();
    if (!slot || !platform_is_readable((uintptr_t)slot))
        return false;
    while (*slot && *slot != entry)
        slot++;
    return *slot;
}

/* ---- Strings lent to putenv ---- */

static bool frame_has_ended(struct loan *loan, const struct thread *self,
                            const struct caller *caller)
{
    uintptr_t entry = (uintptr_t)PEEK(loan->entry), slot = PEEK(loan->slot), word;
    uint32_t thread = PEEK(loan->thread);
    if (!entry || !thread)
        return false;
    if (thread == self->id && (!caller || (caller->sp > entry && caller->sp < self->bounds.high)))
        return true;
    /* Another thread's stack may be unmapped at any moment. */
    if (thread == self->id)
        return slot && *(const volatile uintptr_t *)slot != PEEK(loan->word);
    return slot && platform_peek(&word, slot, sizeof word) && word != PEEK(loan->word);
}

static void end_loan(struct loan *loan, const struct thread *self, enum dangling_cause cause,
                     unsigned flags)
{
    if (is_in_environment(PEEK(loan->entry)))
        record(self, cause, loan->seq, loan->site, flags);
    POKE(loan->entry, NULL);
}

static bool is_in_library(const char *entry)
{
    struct record_module module = {0};
    return platform_find_module((uintptr_t)entry, &module) && !(module.head.flags & MODULE_MAIN);
}

/* The proof has saved frame pointers too, which are no frames. */
static void find_return_slot(struct loan *loan, const struct cached_stack *stack, uintptr_t entry)
{
    POKE(loan->slot, 0);
    for (uint32_t i = 0; stack->proof.valid && i < stack->proof.count; i++) {
        uintptr_t slot = stack->caller.sp + stack->proof.offsets[i];
        for (uint32_t frame = 0; slot > entry && frame < stack->depth; frame++) {
            if (stack->frames[frame] == stack->proof.words[i]) {
                POKE(loan->word, stack->proof.words[i]);
                POKE(loan->slot, slot);
                return;
            }
        }
    }
}

static struct loan *free_loan(void)
{
    unsigned count = PEEK(loan_count);
    for (struct loan *loan = loans; loan < loans + count; loan++) {
        if (!PEEK(loan->entry))
            return loan;
    }
    if (count < MOST_LOANS) {
        POKE(loan_count, count + 1);
        return &loans[count];
    }
    /* In turn, for those that have left the environment with no call. */
    static unsigned next;
    struct loan *loan = &loans[next++ % MOST_LOANS];
    return is_in_environment(PEEK(loan->entry)) ? NULL : loan;
}

void dangling_return_loan(const char *entry)
{
    for (struct loan *loan = loans; loan < loans + PEEK(loan_count); loan++) {
        if (PEEK(loan->entry) == entry)
            POKE(loan->entry, NULL);
    }
}

/* An allocator keeps its lists in the start of what is freed, and a later frame overwrites a dead
 * one. The value is left out, since a host may edit that. */
static void note_start(struct loan *loan, const char *entry, size_t name_length)
{
    uint64_t start = 0, mask = 0;
    size_t size = name_length < sizeof start ? name_length + 1 : sizeof start;
    if ((uintptr_t)entry % SMALLEST_PAGE <= SMALLEST_PAGE - sizeof start) {
        memcpy(&start, entry, size);
        memset(&mask, 0xff, size);
    }
    POKE(loan->start, start);
    POKE(loan->start_mask, mask);
}

bool dangling_note_loan(const struct access *write, const struct cached_stack *stack,
                        const char *entry)
{
    const struct thread *self = write->self;
    uintptr_t address = (uintptr_t)entry, bottom = stack->caller.sp;
    bool on_stack = bottom >= self->bounds.low && address >= bottom && address < self->bounds.high;
    dangling_return_loan(entry);
    if (platform_is_permanent(address))
        return true;
    struct loan *loan = free_loan();
    if (!loan)
        return false;
    loan->seq = write->seq;
    loan->site = hash_words(0, stack->frames, stack->depth);
    loan->is_in_library = !on_stack && is_in_library(entry);
    POKE(loan->thread, on_stack ? self->id : 0);
    POKE(loan->slot, 0);
    if (on_stack)
        find_return_slot(loan, stack, address);
    note_start(loan, entry, write->name_length);
    if (PEEK(loan->slot) && stack->depth > 1 && PEEK(loan->word) == stack->frames[1])
        record(self, DANGLING_OWN_FRAME, loan->seq, hash_mix(loan->site, DANGLING_OWN_FRAME), 0);
    /* The main thread's bounds also hold the strings that the process was started with. */
    bool is_framed = PEEK(loan->slot) || self->id != 1;
    POKE(loan->entry, on_stack && !is_framed && stack->proof.valid ? NULL : entry);
    POKE(dangling_is_watched, true);
    /* Only glibc is known to spoil the start of a block as soon as it is freed. */
    return on_stack || loan->is_in_library || runtime.description.libc == LIBC_GLIBC ||
           platform_find_module(address, &(struct record_module){0});
}

/* The first loan from FROM on whose text has lost its name, or NULL. START gets what is there. */
static struct loan *find_overwritten(struct loan *from, uint64_t *start)
{
    struct loan *end = loans + PEEK(loan_count);
    while (from < end) {
        struct loan *batch[PLATFORM_MOST_PEEKS];
        uintptr_t entries[PLATFORM_MOST_PEEKS];
        uint64_t starts[PLATFORM_MOST_PEEKS];
        unsigned count = 0;
        for (; from < end && count < PLATFORM_MOST_PEEKS; from++) {
            entries[count] = (uintptr_t)PEEK(from->entry);
            batch[count] = from;
            count += entries[count] && PEEK(from->start_mask) && !from->is_in_library;
        }
        unsigned readable = platform_peek_pieces(starts, entries, count, sizeof *starts);
        for (unsigned i = 0; i < count; i++) {
            *start = i < readable ? starts[i] : UINT64_MAX;
            if ((*start & PEEK(batch[i]->start_mask)) != PEEK(batch[i]->start))
                return batch[i];
        }
    }
    return NULL;
}

/* Another name, or none: the host may have meant to edit its string. */
static bool may_be_an_edit(uint64_t start)
{
    unsigned char bytes[sizeof start];
    memcpy(bytes, &start, sizeof start);
    size_t length = 0;
    while (length < sizeof bytes && bytes[length] > ' ' && bytes[length] <= '~' &&
           bytes[length] != '=')
        length++;
    return length == sizeof bytes || bytes[length] == '=' || !bytes[0];
}

static bool is_block(uintptr_t address)
{
    return address % (2 * sizeof address) == 0 && platform_is_readable(address);
}

/* Whether START is an allocator's link, whose first bytes may spell anything. glibc masks its links
 * with the number of their page. */
static bool is_link(uint64_t start, const char *entry)
{
    uintptr_t word = (uintptr_t)start, unmasked = word ^ (uintptr_t)entry / SMALLEST_PAGE;
    return !unmasked || is_block(unmasked) || is_block(word);
}

void dangling_check_texts(const struct thread *self)
{
    uint64_t start;
    for (struct loan *loan = loans; (loan = find_overwritten(loan, &start)); loan++) {
        bool is_unsure = may_be_an_edit(start) && !is_link(start, PEEK(loan->entry));
        end_loan(loan, self, DANGLING_TEXT, is_unsure ? DANGLING_UNSURE : 0);
    }
}

void dangling_check_modules(const struct thread *self)
{
    for (struct loan *loan = loans; loan < loans + PEEK(loan_count); loan++) {
        if (PEEK(loan->entry) && loan->is_in_library && !is_in_library(PEEK(loan->entry)))
            end_loan(loan, self, DANGLING_LIBRARY, 0);
    }
}

/* ---- Arrays that libc has freed ---- */

static uint32_t freeing_write(char *const *entries)
{
    _Atomic uint32_t *seq =
        entries && entries != PEEK(libc_array) ? table_find(&freed_by, (uintptr_t)entries) : NULL;
    return seq ? PEEK(*seq) : 0;
}

void dangling_after_write(const struct access *write)
{
    char **old = PEEK(libc_array), **now = *platform_environ();
    for (libc_count = 0; now && now[libc_count];)
        libc_count++;
    if (now == old || protection_is_on())
        return;
    POKE(libc_array, now);
    _Atomic uint32_t *seq = old ? table_add(&freed_by, (uintptr_t)old) : NULL;
    if (seq) {
        POKE(*seq, write->seq);
        POKE(dangling_is_watched, true);
    }
}

static bool allocates_with_libc(void)
{
    struct record_module module = {0};
    return platform_find_module((uintptr_t)platform_find_symbol("malloc", NULL), &module) &&
           module.head.flags & MODULE_LIBC;
}

/*
 * Red Hat gave older versions the safe environment of glibc 2.41. An older one fits the array to
 * each addition. One that never frees its arrays must leave room in them, which shows in the size
 * that malloc notes before a block.
 */
void dangling_examine_libc(const struct thread *self)
{
    enum {
        SIZE_IS_MAPPED = 2, /* and so rounded up to pages */
        LEAST_SPARE_SLOTS = 12
    };
    static uint32_t examined_image;
    char **entries = PEEK(libc_array);
    size_t size;
    if (examined_image == runtime.image || runtime.description.libc != LIBC_GLIBC || !entries ||
        entries != *platform_environ())
        return;
    examined_image = runtime.image;
    struct draft draft;
    if (platform_peek(&size, (uintptr_t)entries - sizeof size, sizeof size) &&
        !(size & SIZE_IS_MAPPED) && size / sizeof *entries >= libc_count + LEAST_SPARE_SLOTS &&
        allocates_with_libc() &&
        draft_begin(&draft, RECORD_SAFE_LIBC, self->id, RING_KEPT, sizeof(struct record_head), 0))
        draft_commit(&draft);
}

/* glibc spoils the start of what it frees, and may then make it a node of its tree of entries. The
 * others leave it as it was. */
static bool may_be_leftover(char *const *entries)
{
    if (runtime.description.libc != LIBC_GLIBC)
        return true;
    return entries[0] && !entries[1] && is_in_environment(entries[0]);
}

void dangling_check_list(const struct thread *self, char *const *entries)
{
    uint32_t seq = freeing_write(entries);
    if (!seq)
        return;
    /* The host may since have been given that memory for a list of its own. */
    bool is_sound = list_check(entries) == LIST_SOUND;
    if (!is_sound || may_be_leftover(entries))
        record(self, DANGLING_ARRAY, seq, seq, is_sound ? DANGLING_UNSURE : 0);
    POKE(*table_find(&freed_by, (uintptr_t)entries), 0);
}

/* ---- Both ---- */

bool dangling_is_suspected(const struct thread *self, const struct caller *caller)
{
    for (struct loan *loan = loans; loan < loans + PEEK(loan_count); loan++) {
        if (frame_has_ended(loan, self, caller))
            return true;
    }
    uint64_t start;
    return caller && (freeing_write(__atomic_load_n(platform_environ(), __ATOMIC_RELAXED)) ||
                      find_overwritten(loans, &start));
}

void dangling_check(const struct thread *self, const struct caller *caller)
{
    for (struct loan *loan = loans; loan < loans + PEEK(loan_count); loan++) {
        if (frame_has_ended(loan, self, caller))
            end_loan(loan, self, DANGLING_FRAME, 0);
    }
    if (caller)
        dangling_check_list(self, *platform_environ());
}

/* The child's records cannot name its parent's. */
void dangling_after_fork(void)
{
    if (!PEEK(dangling_is_watched))
        return;
    POKE(loan_count, 0);
    POKE(freed_by.entries, NULL);
    POKE(dangling_is_watched, false);
}
