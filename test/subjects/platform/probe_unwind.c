#include <stdlib.h>

#include "probe.h"

void probe_walk(struct stack_bounds bounds, const char *const *names, unsigned count,
                struct probe_walk *walks)
{
    for (unsigned i = 0; i < count; i++) {
        if (!unwind_select(names[i]))
            abort();
        walks[i].caller = CALLER;
        walks[i].count = unwind_stack(&walks[i].caller, &bounds, walks[i].frames, &walks[i].proof);
    }
    unwind_select(NULL);
}

bool probe_proof_holds(const struct probe_walk *earlier, struct probe_walk *now)
{
    struct stack_bounds bounds = platform_main_stack();
    const struct stack_proof *proof = &earlier->proof;

    now->caller = CALLER;
    now->count = unwind_stack(&now->caller, &bounds, now->frames, &now->proof);
    if (!proof->valid || now->caller.pc != earlier->caller.pc ||
        now->caller.sp != earlier->caller.sp ||
        (proof->uses_fp && now->caller.fp != earlier->caller.fp))
        return false;
    for (uint32_t i = 0; i < proof->count; i++)
        if (*(const uintptr_t *)(now->caller.sp + proof->offsets[i]) != proof->words[i])
            return false;
    return true;
}

struct stack_bounds probe_main_stack(void)
{
    return platform_main_stack();
}

void probe_forget(void)
{
    unwind_forget();
}
