#include "runtime/hosts/go_stack.h"

#include <string.h>

#include "runtime/record/modules.h"

enum {
    MOST_LINKS = 32
};

struct frame_link {
    uintptr_t outer;
    uintptr_t return_address;
};

static bool is_in_executable(uintptr_t address)
{
    struct record_module module;
    return platform_find_module(address, &module) && module.head.flags & MODULE_MAIN;
}

/* Go keeps a chain of frame pointers across the switch. C code may use the register for something
 * else, but the first function that does so has saved Go's. */
struct cached_stack *go_stack(struct thread *self, struct cached_stack *native)
{
    struct cached_stack *stack = &self->host_stack;
    memcpy(stack->frames, native->frames, native->depth * sizeof stack->frames[0]);
    stack->depth = native->depth;
    stack->stored_seq = 0;

    struct frame_link link = {.outer = native->caller.fp};
    if (native->proof.outermost_fp_slot)
        platform_peek(&link.outer, native->proof.outermost_fp_slot, sizeof link.outer);
    for (unsigned i = 0; i < MOST_LINKS && stack->depth < RECORD_MAX_FRAMES; i++) {
        uintptr_t at = link.outer;
        if (!platform_peek(&link, at, sizeof link))
            break;
        if (at >= self->bounds.low && at < self->bounds.high)
            continue;
        if (!self->bounds.high || !is_in_executable(link.return_address))
            break;
        stack->frames[stack->depth++] = link.return_address;
    }
    modules_note_frames(self, stack->frames, stack->depth);
    return stack->depth > native->depth ? stack : native;
}
