#include "runtime/record/dangling.h"

#include "runtime/core/lists.h"
#include "runtime/core/protection.h"
#include "runtime/core/table.h"

enum {
    MOST_LOANS = 64
};

/* A string of the host's that is in the environment, and may not last. */
struct loan {
    const char *_Atomic entry; /* NULL: the place is free */
    _Atomic uint32_t thread;   /* on whose stack it lies; 0 for a library's */
    uint32_t seq;
    _Atomic uintptr_t slot; /* the first return address above it, or 0 */
    _Atomic uintptr_t word; /* what that holds while the string's frame lives */
    uint64_t site;
};

_Atomic bool dangling_is_watched;
static struct loan loans[MOST_LOANS];
static _Atomic unsigned loan_count;

static char **_Atomic libc_array; /* as libc's latest addition left it */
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

static void end_loan(struct loan *loan, const struct thread *self, enum dangling_cause cause)
{
    if (is_in_environment(PEEK(loan->entry)))
        record(self, cause, loan->seq, loan->site, 0);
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

static struct loan *free_loan(const char *entry)
{
    unsigned count = PEEK(loan_count);
    for (struct loan *loan = loans; loan < loans + count; loan++) {
        if (PEEK(loan->entry) == entry)
            return loan;
    }
    for (struct loan *loan = loans; loan < loans + count; loan++) {
        if (!PEEK(loan->entry) || !is_in_environment(PEEK(loan->entry)))
            return loan;
    }
    if (count == MOST_LOANS)
        return NULL;
    POKE(loan_count, count + 1);
    return &loans[count];
}

void dangling_note_loan(const struct access *write, const struct cached_stack *stack,
                        const char *entry)
{
    const struct thread *self = write->self;
    uintptr_t address = (uintptr_t)entry, bottom = stack->caller.sp;
    bool on_stack = bottom >= self->bounds.low && address >= bottom && address < self->bounds.high;
    struct loan *loan = on_stack || is_in_library(entry) ? free_loan(entry) : NULL;
    if (!loan)
        return;
    loan->seq = write->seq;
    loan->site = hash_words(0, stack->frames, stack->depth);
    POKE(loan->thread, on_stack ? self->id : 0);
    POKE(loan->slot, 0);
    if (on_stack)
        find_return_slot(loan, stack, address);
    /* The main thread's bounds also hold the strings that the process was started with. */
    bool is_framed = PEEK(loan->slot) || self->id != 1;
    POKE(loan->entry, on_stack && !is_framed && stack->proof.valid ? NULL : entry);
    POKE(dangling_is_watched, true);
}

void dangling_check_modules(const struct thread *self)
{
    for (struct loan *loan = loans; loan < loans + PEEK(loan_count); loan++) {
        if (PEEK(loan->entry) && !PEEK(loan->thread) && !is_in_library(PEEK(loan->entry)))
            end_loan(loan, self, DANGLING_LIBRARY);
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
    if (now == old || protection_is_on())
        return;
    POKE(libc_array, now);
    _Atomic uint32_t *seq = old ? table_add(&freed_by, (uintptr_t)old) : NULL;
    if (seq) {
        POKE(*seq, write->seq);
        POKE(dangling_is_watched, true);
    }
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
    return caller && freeing_write(__atomic_load_n(platform_environ(), __ATOMIC_RELAXED));
}

void dangling_check(const struct thread *self, const struct caller *caller)
{
    for (struct loan *loan = loans; loan < loans + PEEK(loan_count); loan++) {
        if (frame_has_ended(loan, self, caller))
            end_loan(loan, self, DANGLING_FRAME);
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
