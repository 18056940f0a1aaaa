/* Whether a recorded process is still there. */
#ifndef ENVRACE_BASE_PROCESSES_H
#define ENVRACE_BASE_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>

/* Pids are used again, so the rest must fit too. */
struct process_sighting {
    uint32_t pid; /* as the process itself saw it */
    const char *executable;
    uint64_t monotonic; /* when it was seen: nanoseconds of the library's clock */
    int64_t unix_time;  /* and seconds; 0 if unknown */
};

/* False too where that cannot be told, as for a process of another machine. */
bool process_is_running(const struct process_sighting *sighting);

#endif
