#include "runtime/record/rescue.h"

#include <string.h>

#include "runtime/core/long_run.h"
#include "runtime/record/repeats.h"
#include "trace/eviction.h"
#include "trace/libc.h"
#include "trace/tails.h"

enum {
    NEIGHBOURS = 32, /* records that are kept after the start of the first write, and at the end */
    MOST_THREADS = 32
};

struct rescue {
    struct open_call call;
    uint32_t last_seq;
    bool has_culprit; /* without one the process was only killed */
    unsigned thread_count;
    uint32_t threads[MOST_THREADS];
};

/* A record where it lies, which another process may take over at any moment. */
struct found_record {
    const struct record_head *head;
    uint64_t seal;
    uint64_t tenure;
};

typedef void record_visitor(void *context, const struct found_record *found);

static void visit_chunk(uint32_t index, enum ring_class kind, record_visitor *visit, void *context)
{
    const struct ring *ring = &runtime.ring;
    uint64_t state = atomic_load(&ring_chunk(ring, index)->state);
    const char *chunk = (const char *)ring->header + chunk_offset(ring->chunk_count, index);
    size_t used = chunk_used(state) < CHUNK_BYTES ? chunk_used(state) : CHUNK_BYTES;
    if (chunk_run(state) != ring->run_number || chunk_class(state) != kind)
        return;
    for (size_t at = 0; at < used; at += SEAL_BYTES) {
        uint64_t seal = atomic_load((const _Atomic uint64_t *)(const void *)(chunk + at));
        size_t size = seal_size(seal);
        if (!seal_has_tag(seal, chunk_tenure(state)) || size < sizeof(struct record_head) ||
            size > RECORD_MAX_BYTES || size > used - at - SEAL_BYTES)
            continue;
        visit(context, &(struct found_record){(const void *)(chunk + at + SEAL_BYTES), seal,
                                              chunk_tenure(state)});
        at += size;
    }
}

static void visit_all(enum ring_class kind, record_visitor *visit, void *context)
{
    for (uint32_t index = 0; index < runtime.ring.chunk_count; index++)
        visit_chunk(index, kind, visit, context);
}

static const struct record_access *as_access(const struct found_record *found)
{
    bool fits =
        seal_size(found->seal) >= sizeof(struct record_access) + sizeof(struct access_result);
    return fits && found->head->type == RECORD_ACCESS ? (const void *)found->head : NULL;
}

static const struct access_result *result_of(const struct found_record *found)
{
    const void *end = (const char *)found->head + seal_size(found->seal);
    return (const struct access_result *)end - 1;
}

static bool is_open_call(const struct found_record *found)
{
    return as_access(found) && PEEK(result_of(found)->calls) % 2;
}

static void keep(const struct found_record *found)
{
    static uint64_t copy[RECORD_MAX_BYTES / sizeof(uint64_t)];
    size_t size = seal_size(found->seal);
    bool is_open = found->seal & SEAL_OPEN;
    struct ring_slot slot;
    memcpy(copy, found->head, size);
    if (seal_make(copy, size, is_open, found->tenure) != found->seal ||
        !ring_reserve(&runtime.ring, RING_KEPT, size, &slot))
        return;
    memcpy(slot.data, copy, size);
    if (is_open) {
        ring_commit_open(&slot);
        ring_close(&slot);
    } else {
        ring_commit(&slot);
    }
}

static void survey(void *context, const struct found_record *found)
{
    struct rescue *rescue = context;
    const struct record_access *access = as_access(found);
    if (found->head->image != rescue->call.image)
        return;
    rescue->last_seq = found->head->seq > rescue->last_seq ? found->head->seq : rescue->last_seq;
    rescue->has_culprit |=
        found->head->type == RECORD_DANGLING ||
        (access && op_writes_variable(access->op) && found->head->seq >= rescue->call.first_write);
}

static bool knows_thread(const struct rescue *rescue, uint32_t thread)
{
    for (unsigned i = 0; i < rescue->thread_count; i++) {
        if (rescue->threads[i] == thread)
            return true;
    }
    return false;
}

static void keep_calls(void *context, const struct found_record *found)
{
    struct rescue *rescue = context;
    const struct record_head *head = found->head;
    if (head->image != rescue->call.image || !as_access(found) ||
        !(head->seq == rescue->call.seq || head->seq - rescue->call.first_write < NEIGHBOURS ||
          rescue->last_seq - head->seq < NEIGHBOURS || is_open_call(found)))
        return;
    if (!knows_thread(rescue, head->thread) && rescue->thread_count < MOST_THREADS)
        rescue->threads[rescue->thread_count++] = head->thread;
    keep(found);
}

static void keep_setting(void *context, const struct found_record *found)
{
    const struct rescue *rescue = context;
    if (found->head->image != rescue->call.image)
        return;
    switch (found->head->type) {
    case RECORD_THREAD_START:
    case RECORD_THREAD_NAME:
        if (knows_thread(rescue, found->head->thread))
            keep(found);
        break;
    case RECORD_IMAGE:
    case RECORD_HOST:
    case RECORD_LONG_RUN:
    case RECORD_MODULE:
    case RECORD_SAMPLED:
    case RECORD_SCRIPT_LINE:
    case RECORD_DANGLING:
        keep(found);
        break;
    default:
        break;
    }
}

/* False if it was no crash. */
static bool rescue_image(struct open_call call)
{
    struct rescue rescue = {.call = call};
    visit_all(RING_CYCLING, survey, &rescue);
    visit_all(RING_KEPT, survey, &rescue);
    if (rescue.has_culprit && long_run_affords(SHARE_OF_CRASHES)) {
        visit_all(RING_CYCLING, keep_calls, &rescue);
        visit_all(RING_CYCLING, keep_setting, &rescue);
    }
    return rescue.has_culprit;
}

static void rescue_if_open(void *unused, const struct found_record *found)
{
    (void)unused;
    if (!is_open_call(found))
        return;
    uint32_t overlaps = PEEK(result_of(found)->overlaps), seq = found->head->seq;
    uint32_t first_write = overlaps & OVERLAPS_FROM ? overlaps & ~OVERLAPS_FROM : seq;
    rescue_image((struct open_call){found->head->image, seq, first_write});
}

void rescue_crashes(uint32_t era)
{
    const struct ring *ring = &runtime.ring;
    if (PEEK(ring->run->images) < 2)
        return;
    struct open_call call;
    for (struct repeat_mark *mark = NULL; (mark = repeats_take_abandoned(&call, mark));) {
        if (!rescue_image(call))
            repeats_free_mark(mark);
    }

    /* A call with a record of its own holds its chunk. None that is alive lasts a whole era. */
    uint32_t done = PEEK(ring->run->rescued_era);
    if (done >= era || !atomic_compare_exchange_strong(&ring->run->rescued_era, &done, era))
        return;
    for (uint32_t index = 0; index < ring->chunk_count; index++) {
        const struct trace_chunk *chunk = ring_chunk(ring, index);
        uint32_t claimed_in = long_run_era_at(PEEK(chunk->claimed_at));
        if (chunk_writers(PEEK(chunk->state)) && claimed_in + 1 < era && claimed_in + 1 >= done)
            visit_chunk(index, RING_CYCLING, rescue_if_open, NULL);
    }
}
