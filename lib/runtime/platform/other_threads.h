/* What the process's other threads are doing, under the rules of platform.h. */
#ifndef ENVRACE_RUNTIME_OTHER_THREADS_H
#define ENVRACE_RUNTIME_OTHER_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether one of them is running, or ready to. False where that cannot be told. */
bool platform_others_are_running(void);

/* Roughly, in nanoseconds; 0 where it cannot be told. */
uint64_t platform_others_cpu_time(void);

#endif
