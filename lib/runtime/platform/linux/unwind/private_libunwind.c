#include "runtime/platform/linux/unwind/private_libunwind.h"

#include <dlfcn.h>
#include <errno.h>

static int (*list_addresses)(void **addresses, int capacity);

bool libunwind_load(void)
{
    int saved_errno = errno;
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    uintptr_t address = library ? (uintptr_t)dlsym(library, "unw_backtrace") : 0;

    if (!address)
        dlerror(); /* the host must not find our message */
    list_addresses = (int (*)(void **, int))address;
    errno = saved_errno;
    return address != 0;
}

void libunwind_walk(struct backtrace *backtrace)
{
    void *addresses[BACKTRACE_MAX_STEPS];
    int saved_errno = errno;
    int count = list_addresses(addresses, BACKTRACE_MAX_STEPS);

    for (int i = 0; i < count; i++)
        if (!backtrace_add(backtrace, (uintptr_t)addresses[i]))
            break;
    errno = saved_errno;
}
