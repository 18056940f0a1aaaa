#include "runtime/core/record.h"

#include <string.h>

#include "runtime/core/long_run.h"
#include "runtime/core/secrets.h"
#include "runtime/platform/trace_io.h"

/* An image that has written this much is likely to fill the chunk that it begins. */
enum {
    RECORDS_OF_BUSY_IMAGE = 128
};

static void prepare_chunk(const struct ring_slot *slot, bool is_busy)
{
    char *seal = (char *)slot->data - SEAL_BYTES;
    char *chunks = (char *)runtime.ring.header + chunk_offset(runtime.ring.chunk_count, 0);
    if ((size_t)(seal - chunks) % CHUNK_BYTES)
        return;
    /* Renewed with each chunk, as the wall clock may be set during a long run. */
    POKE(runtime.ring.run->clock_origin,
         (uint32_t)((platform_wall_clock() - platform_now()) / 1000000000));
    if (is_busy)
        io_prepare(seal, CHUNK_BYTES);
}

void *draft_begin(struct draft *draft, enum record_type type, uint32_t thread, enum ring_class kind,
                  size_t fixed, size_t tail)
{
    if (kind == RING_KEPT && UNLIKELY(long_run_has_begun()))
        kind = long_run_class(type);
    return draft_begin_in(draft, type, thread, kind, fixed, tail);
}

void *draft_begin_in(struct draft *draft, enum record_type type, uint32_t thread,
                     enum ring_class kind, size_t fixed, size_t tail)
{
    if (UNLIKELY(PEEK(runtime.seq) >= INT32_MAX)) {
        ring_count_loss(&runtime.ring);
        return NULL;
    }
    uint32_t seq = atomic_fetch_add(&runtime.seq, 1) + 1;
    size_t size = (fixed + tail + 7) & ~(size_t)7;
    if (!ring_reserve(&runtime.ring, kind, size, &draft->slot))
        return NULL;
    prepare_chunk(&draft->slot, seq > RECORDS_OF_BUSY_IMAGE && kind == RING_KEPT);
    draft->kind = kind;
    uint64_t *words = draft->slot.data;
    words[size / 8 - 1] = 0;
    memset(words, 0, fixed);
    draft->head = draft->slot.data;
    *draft->head = (struct record_head){.type = (uint16_t)type,
                                        .image = runtime.image,
                                        .thread = thread,
                                        .seq = seq,
                                        .time = platform_now()};
    draft->filled = fixed;
    return draft->head;
}

void draft_add(struct draft *draft, const void *bytes, size_t size)
{
    if (size)
        memcpy((char *)draft->head + draft->filled, bytes, size);
    draft->filled += size;
}

void draft_add_text(struct draft *draft, const char *text, size_t size)
{
    secrets_copy_masked((char *)draft->head + draft->filled, text, size - 1);
    draft->filled += size - 1;
    draft_add(draft, "", 1);
}

void draft_commit(struct draft *draft)
{
    ring_commit(&draft->slot);
}

size_t draft_text_size(const char *text, size_t limit)
{
    return strnlen(text, limit - 1) + 1;
}
