#include "base/clock.h"

int64_t clock_of_traces(void)
{
    return clock_nanoseconds(CLOCK_MONOTONIC_RAW);
}
