#include "runtime/events/test_binary.h"

#include "runtime/events/access.h"
#include "runtime/events/files.h"
#include "runtime/events/walks.h"
#include "runtime/hosts/detect.h"
#include "runtime/record/process_state.h"

void test_binary_begin(void)
{
    if (PEEK(runtime.runs_tests))
        return;
    /* Also keeps two threads from rewriting imports at once. */
    if (!access_exclude_writers()) {
        ring_count_loss(&runtime.ring);
        return;
    }
    if (!PEEK(runtime.runs_tests)) {
        files_follow();
        POKE(runtime.tries_orders, false);
        if (runtime.host_flags & HOST_RUST)
            walks_start();
        POKE(runtime.runs_tests, true);
    }
    access_admit_writers();
}

void test_binary_begin_harness(struct thread *self, unsigned harness)
{
    detect_more(self->id, harness);
    test_binary_begin();
}
