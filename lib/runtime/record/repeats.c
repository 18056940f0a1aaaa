#include "runtime/record/repeats.h"

#include "runtime/core/long_run.h"

enum {
    MOST_MARKS = 2048,
    FEW_FORKS = 16
};

/* Shared with forked children, or a server's workers would in time use up the room for marks. */
static struct pool {
    _Atomic uint32_t count; /* of those that have ever been taken */
    struct repeat_mark marks[MOST_MARKS];
} * _Atomic pool;

static struct repeat_mark no_mark;

static struct pool *need_pool(void)
{
    struct pool *none = NULL, *fresh = PEEK(pool) ? NULL : platform_map_shared(sizeof *fresh);
    if (fresh && !atomic_compare_exchange_strong(&pool, &none, fresh))
        platform_unmap(fresh, sizeof *fresh);
    return atomic_load(&pool);
}

static void record_mark(struct repeat_mark *mark, const struct thread *self)
{
    struct draft draft;
    struct record_repeat *record =
        long_run_affords(SHARE_OF_MARKS)
            ? draft_begin_in(&draft, RECORD_REPEAT, self->id, RING_KEPT, sizeof *record, 0)
            : NULL;
    if (!record)
        return;
    ring_commit_open(&draft.slot);
    ring_close(&draft.slot);
    mark->slot = draft.slot;
    mark->result = &record->result;
}

static bool take(struct repeat_mark *mark, uint32_t owner)
{
    return atomic_compare_exchange_strong(&mark->owner, &owner, runtime.pid);
}

static bool is_in_call(const struct repeat_mark *mark)
{
    return mark->result && ring_still_holds(&mark->slot) && PEEK(mark->result->calls) % 2;
}

static bool is_gone(uint32_t owner)
{
    return owner && owner != runtime.pid && !platform_process_exists(owner);
}

static struct repeat_mark *find_mark(struct pool *own)
{
    uint32_t count = atomic_load(&own->count);
    for (struct repeat_mark *mark = own->marks; mark < own->marks + count; mark++) {
        if (!PEEK(mark->owner) && take(mark, 0))
            return mark;
    }
    /* One that died in a call keeps its mark, as evidence. */
    for (struct repeat_mark *mark = own->marks; mark < own->marks + count; mark++) {
        uint32_t owner = PEEK(mark->owner);
        if (!is_in_call(mark) && is_gone(owner) && take(mark, owner))
            return mark;
    }
    for (; count < MOST_MARKS; count = atomic_load(&own->count)) {
        if (atomic_compare_exchange_strong(&own->count, &count, count + 1) &&
            take(&own->marks[count], 0))
            return &own->marks[count];
    }
    return &no_mark;
}

void repeats_take_mark(struct thread *self)
{
    struct pool *own = runtime.image_flags & IMAGE_BUILD_TOOL ? NULL : need_pool();
    self->mark = own ? find_mark(own) : &no_mark;
    if (self->mark != &no_mark && !self->mark->result)
        record_mark(self->mark, self);
}

struct repeat_mark *repeats_take_abandoned(struct open_call *call, struct repeat_mark *after)
{
    struct pool *own = atomic_load(&pool);
    if (!own)
        return NULL;
    for (struct repeat_mark *mark = after ? after + 1 : own->marks;
         mark < own->marks + atomic_load(&own->count); mark++) {
        uint32_t owner = PEEK(mark->owner);
        if (PEEK(mark->is_evidence) || !is_in_call(mark) || !is_gone(owner) ||
            atomic_exchange(&mark->is_evidence, true))
            continue;
        uint64_t read = PEEK(mark->result->value);
        *call = (struct open_call){(uint32_t)(read >> 32), (uint32_t)read,
                                   PEEK(mark->result->overlaps) & ~OVERLAPS_FROM};
        return mark;
    }
    return NULL;
}

void repeats_free_mark(struct repeat_mark *mark)
{
    POKE(mark->result->calls, 0);
    POKE(mark->is_evidence, false);
    atomic_store(&mark->owner, 0);
}

void repeats_thread_ends(struct thread *self)
{
    if (self->mark)
        atomic_store(&self->mark->owner, 0);
}

void repeats_before_fork(void)
{
    static _Atomic unsigned forks;
    /* A shell's few forks are not worth the memory. */
    if (!(runtime.image_flags & IMAGE_BUILD_TOOL) && atomic_fetch_add(&forks, 1) == FEW_FORKS)
        need_pool();
}
