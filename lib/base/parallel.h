/* Work for all CPUs. */
#ifndef ENVRACE_BASE_PARALLEL_H
#define ENVRACE_BASE_PARALLEL_H

#include <stddef.h>

enum {
    THREAD_STACK_BYTES = 8 << 20 /* as a main thread has; musl and macOS give others far less */
};

/* Call WORK with each index below COUNT, on several threads, and wait for all. */
void parallel_run(size_t count, void (*work)(void *context, size_t index), void *context);

#endif
