/* Backtraces, behind a cache that checks each hit against the stack itself. */
#ifndef ENVRACE_RUNTIME_RECORD_STACKS_H
#define ENVRACE_RUNTIME_RECORD_STACKS_H

#include "runtime/record/modules.h"
#include "trace/hash.h"

void stacks_walk(struct thread *self, const struct caller *caller, struct cached_stack *stack);

static inline bool stacks_proof_holds(const struct thread *self, const struct caller *caller,
                                      const struct cached_stack *stack)
{
    const struct stack_proof *proof = &stack->proof;
    if (UNLIKELY(stack->caller.pc != caller->pc || stack->caller.sp != caller->sp ||
                 !proof->valid || (proof->uses_fp && stack->caller.fp != caller->fp) ||
                 stack->module_generation != PEEK(modules_generation) ||
                 stack->top != self->bounds.high))
        return false;
    uintptr_t differences = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < proof->count; i++)
        differences |= *(const uintptr_t *)(caller->sp + proof->offsets[i]) ^ proof->words[i];
    return !differences;
}

/* CALLER's stack, with its modules recorded. Valid until the thread's next capture. */
static inline struct cached_stack *stacks_capture(struct thread *self, const struct caller *caller)
{
    struct cached_stack *stack = &self->stacks[hash_mix(caller->pc, caller->sp) % CACHED_STACKS];
    if (UNLIKELY(!stacks_proof_holds(self, caller, stack)))
        stacks_walk(self, caller, stack);
    stack->caller.fp = caller->fp; /* a hit may differ in it, and Go's frames hang on it */
    return stack;
}

#endif
