#include "runtime/platform/linux/main_stack.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "runtime/platform/linux/kernel.h"
#include "runtime/platform/platform.h"

/* The kernel puts its random bytes above the argument vector, and that above every frame. */
uintptr_t main_stack_top(void)
{
    return kernel_auxiliary(AT_RANDOM) & ~(uintptr_t)(sizeof(uintptr_t) - 1);
}

struct stack_bounds platform_main_stack(void)
{
    const uint64_t most = UINT64_C(1) << (sizeof(uintptr_t) == 8 ? 30 : 26);
    uint64_t limits[2] = {0, 0};
    uintptr_t high = main_stack_top();

    if (KERNEL(prlimit64, 0, RLIMIT_STACK, NULL, limits) != 0)
        return (struct stack_bounds){0, 0};
    uintptr_t size = (uintptr_t)(limits[0] < most ? limits[0] : most);
    return (struct stack_bounds){size < high ? high - size : 0, high};
}

/* musl keeps only the first argument. The vector is where that pointer follows the count. */
static char **search_stack_for_arguments(void)
{
    struct stack_bounds stack = platform_main_stack();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    size_t count = 0;

    if (here < stack.low || here >= stack.high)
        return NULL;
    for (char **slot = (char **)stack.high - 1; (uintptr_t)slot > here; slot--) {
        count = *slot ? count + 1 : 0;
        if (count && *slot == program_invocation_name && (uintptr_t)slot[-1] == count)
            return slot;
    }
    return NULL;
}

char **platform_arguments(void)
{
    static char *none[1];
    static char **_Atomic known;
    char **arguments = atomic_load_explicit(&known, memory_order_relaxed);

    if (!arguments) {
        char ***in_glibc = platform_find_symbol("_dl_argv", NULL);
        arguments = in_glibc ? *in_glibc : search_stack_for_arguments();
        atomic_store_explicit(&known, arguments, memory_order_relaxed);
    }
    return arguments ? arguments : none;
}
