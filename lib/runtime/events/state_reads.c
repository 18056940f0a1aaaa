#include "runtime/events/state_reads.h"

#include <string.h>

#include "runtime/core/table.h"
#include "runtime/record/access_record.h"
#include "runtime/record/retention.h"
#include "runtime/scheduler/scheduler.h"

enum {
    DETAILED_READS = 32
};

static struct table contexts;

/* All that decides whether a read races. */
static uint64_t context_of(const struct thread *self, const struct setting *setting,
                           enum access_op op, uint64_t version)
{
    uint64_t key = hash_mix(hash_mix(op, runtime.image), (uint64_t)self->id << 32 | self->epoch);
    key = hash_mix(hash_mix(key, version), setting->locks + self->in_once);
    if (UNLIKELY(runtime.directed))
        key = hash_mix(key, scheduler_moment());
    return access_mix_lock_words(key, self, setting);
}

static void count_again(const struct cached_read *cached)
{
    if (!cached->result || !ring_still_holds(&cached->slot))
        return;
    uint32_t calls = PEEK(cached->result->calls);
    if (calls < UINT32_MAX - CALL_FINISHED)
        POKE(cached->result->calls, calls + CALL_FINISHED);
}

static void record(struct access *access, const struct setting *setting, bool is_first,
                   struct cached_read *cached)
{
    size_t words = setting->stack->depth + setting->lock_word_count;
    enum ring_class kind =
        retention_of_state_read(hash_text(access->name), words * sizeof(uint64_t), is_first);
    access->name_length = strlen(access->name);
    access_open_in(access, setting, kind);
    access_close(access);
    if (access->result && access->draft.kind == RING_KEPT) {
        cached->result = access->result;
        cached->slot = access->draft.slot;
    }
}

void state_reads_record(struct thread *self, const struct caller *caller, enum access_op op,
                        const char *name, uint64_t value, uint64_t version)
{
    uint32_t *records = &self->state_reads[op == OP_WALK ? 0 : op == OP_PATH ? 1 : 2];
    bool detailed = *records < DETAILED_READS && retention_affords_detail();
    struct setting setting = access_observe_locks(self);
    uint64_t context = context_of(self, &setting, op, version), key = context;
    if (detailed || op == OP_WALK) {
        setting.stack = stacks_capture(self, caller);
        key = hash_mix(key, setting.stack->hash);
    }
    /* Only its stack tells a walk from the copy that starting a child makes. */
    if (op == OP_WALK)
        context = key;
    if (detailed)
        key = hash_mix(key, setting.locks ? 0 : self->weak_epoch);

    struct cached_read *cached = &self->reads[key % CACHED_READS];
    if (cached->key == key) {
        count_again(cached);
        return;
    }
    *cached = (struct cached_read){.key = key};
    if (!table_is_first_use(&contexts, context | 1) && !detailed)
        return;
    if (!setting.stack)
        setting.stack = stacks_capture(self, caller);
    record(&(struct access){.self = self, .op = op, .name = name, .value = value}, &setting,
           (*records)++ == 0, cached);
}
