#include "runtime/events/plain_program.h"

#include "runtime/core/tool_link.h"
#include "runtime/events/access.h"
#include "runtime/events/files.h"

void plain_program_begin(void)
{
    bool is_among_tests = ring_has_mark(&runtime.ring, RUN_RAN_TESTS) && !runtime.directed;
    if (!(tool_link_is_open() || runtime.directed) || is_among_tests || PEEK(runtime.runs_tests) ||
        runtime.host_flags & HOST_MIMIC || !access_exclude_writers())
        return;
    files_follow();
    POKE(runtime.tries_orders, true);
    access_admit_writers();
}
