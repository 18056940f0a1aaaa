#include "runtime/platform/linux/unwind_backends.h"

#include <dlfcn.h>
#include <errno.h>
#include <unwind.h>

#include "runtime/platform/linux/loader.h"
#include "runtime/platform/platform.h"

/* Room for the library's own frames, which a walk passes but does not keep. */
enum {
    MAX_STEPS = RECORD_MAX_FRAMES + 32
};

struct collector {
    uintptr_t first_pc;
    uint64_t *frames;
    unsigned count;
    unsigned steps;
};

/* Returns whether more frames are wanted. */
static bool collect(struct collector *collector, uintptr_t pc)
{
    if (!pc)
        return false;
    if (collector->count ? !loader_is_own_code(pc) : pc == collector->first_pc)
        collector->frames[collector->count++] = pc;
    return collector->count < RECORD_MAX_FRAMES && ++collector->steps < MAX_STEPS;
}

static _Unwind_Reason_Code collect_from_libgcc(struct _Unwind_Context *frame, void *collector)
{
    int interrupted = 0;
    uintptr_t pc = _Unwind_GetIPInfo(frame, &interrupted);

    /* Readers step back from a return address, so make an interrupted pc look like one. */
    return collect(collector, interrupted ? pc + 1 : pc) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

unsigned backend_walk_libgcc(uintptr_t first_pc, uint64_t *frames)
{
    struct collector collector = {.first_pc = first_pc};
    int saved_errno = errno;

    collector.frames = frames;
    _Unwind_Backtrace(collect_from_libgcc, &collector);
    errno = saved_errno;
    return collector.count;
}

static int (*libunwind_backtrace)(void **addresses, int capacity);

/* Opened privately: once linked, libunwind would take over the host's exception handling. */
bool backend_load_libunwind(void)
{
    int saved_errno = errno;
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    uintptr_t address = library ? (uintptr_t)dlsym(library, "unw_backtrace") : 0;

    if (!address)
        dlerror(); /* the host must not find our message */
    libunwind_backtrace = (int (*)(void **, int))address;
    errno = saved_errno;
    return address != 0;
}

unsigned backend_walk_libunwind(uintptr_t first_pc, uint64_t *frames)
{
    struct collector collector = {.first_pc = first_pc};
    void *addresses[MAX_STEPS];
    int saved_errno = errno;
    int count = libunwind_backtrace(addresses, MAX_STEPS);

    collector.frames = frames;
    for (int i = 0; i < count; i++)
        if (!collect(&collector, (uintptr_t)addresses[i]))
            break;
    errno = saved_errno;
    return collector.count;
}
