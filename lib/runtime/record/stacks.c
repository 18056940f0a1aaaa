#include "runtime/record/stacks.h"

void stacks_walk(struct thread *self, const struct caller *caller, struct cached_stack *stack)
{
    uint32_t generation = PEEK(modules_generation);
    stack->depth = unwind_stack(caller, &self->bounds, stack->frames, &stack->proof);
    uint64_t hash = generation;
    for (uint32_t i = 0; i < stack->depth; i++)
        hash = hash_mix(hash, stack->frames[i]);
    if (hash != stack->hash) {
        stack->stored_seq = 0;
        modules_note_frames(self, stack->frames, stack->depth);
    }
    stack->hash = hash;
    stack->caller = *caller;
    stack->top = self->bounds.high;
    stack->module_generation = generation;
}
