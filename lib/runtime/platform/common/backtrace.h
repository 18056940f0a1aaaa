/* Backtraces from a full unwinder, which starts inside this library. */
#ifndef ENVRACE_RUNTIME_PLATFORM_BACKTRACE_H
#define ENVRACE_RUNTIME_PLATFORM_BACKTRACE_H

#include "runtime/platform/platform.h"

/* Room for the library's own frames, which a walk passes but does not keep. */
enum {
    BACKTRACE_MAX_STEPS = RECORD_MAX_FRAMES + 32
};

struct backtrace {
    uintptr_t first_pc; /* frames before this one are dropped, as are those in own_code */
    uintptr_t own_code_start;
    uintptr_t own_code_end;
    uint64_t *frames;
    unsigned count;
    unsigned steps;
};

/* Offer the next frame outwards. Returns whether more are wanted. */
bool backtrace_add(struct backtrace *backtrace, uintptr_t pc);

/* Walk with the unwinder that the library is linked to: libgcc, or on macOS libunwind. */
void backtrace_walk(struct backtrace *backtrace);

#endif
