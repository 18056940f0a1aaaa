#ifndef ENVRACE_BASE_CLOCK_H
#define ENVRACE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t nanoseconds_of(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline int64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds_of(time);
}

/* In nanoseconds, on the clock that gives records their time. */
int64_t clock_of_traces(void);

/* On the monotonic clock. */
static inline double clock_seconds(void)
{
    return (double)clock_nanoseconds(CLOCK_MONOTONIC) / 1e9;
}

#endif
