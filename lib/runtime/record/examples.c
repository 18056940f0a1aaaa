#include "runtime/record/examples.h"

#include "runtime/core/long_run.h"
#include "runtime/core/table.h"
#include "runtime/record/image.h"
#include "runtime/record/modules.h"
#include "trace/hash.h"

/* How many examples of one call site are kept. A site that locks an object of each request's, or
 * reads a name for each tenant, would have no end of them. */
enum {
    MOST_VARIANTS = 16
};

static struct table sites, variants;

static bool is_new_example(const struct cached_stack *stack, unsigned sort, uint64_t variant)
{
    /* Not the stack's own hash, which changes with every dlclose. */
    uint64_t site = hash_words(hash_mix(runtime.image, sort), stack->frames, stack->depth);
    _Atomic uint32_t *count = table_add(&sites, site | 1);
    return count && PEEK(*count) < MOST_VARIANTS &&
           table_is_first_use(&variants, hash_mix(site, variant) | 1) &&
           atomic_fetch_add(count, 1) < MOST_VARIANTS;
}

enum ring_class examples_place(struct thread *self, const struct cached_stack *stack, unsigned sort,
                               uint64_t variant)
{
    if (image_catch_up())
        modules_note_frames(self, stack->frames, stack->depth);
    bool is_example = !(runtime.image_flags & IMAGE_BUILD_TOOL) && !PEEK(runtime.is_transient) &&
                      is_new_example(stack, sort, variant) &&
                      long_run_class(RECORD_ACCESS) == RING_KEPT;
    if (is_example || self->start_era != long_run_era())
        thread_renew_start(self, is_example);
    return is_example ? RING_KEPT : RING_CYCLING;
}
