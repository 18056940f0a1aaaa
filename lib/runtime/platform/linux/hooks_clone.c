#include "runtime/platform/linux/hooks_clone.h"

#include <sched.h>

#include "runtime/platform/platform.h"

static _Atomic bool has_cloned;

void clone_expect(void)
{
    atomic_store(&has_cloned, true);
}

INTERPOSE(int, clone, int (*routine)(void *), void *stack, int flags, void *argument,
          void *parent_id, void *storage, void *child_id)
{
    clone_expect();
    return NEXT(clone)(routine, stack, flags, argument, parent_id, storage, child_id);
}

bool platform_has_made_no_thread(void)
{
    /* glibc has it from 2.32. Importing it would tie the library to that version. */
    static const char *is_single, unknown;
    if (!is_single)
        is_single = platform_find_symbol("__libc_single_threaded", NULL);
    if (!is_single)
        is_single = &unknown;
    return *is_single && !atomic_load(&has_cloned);
}
