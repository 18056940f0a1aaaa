#include "runtime/events/audit.h"

#include "runtime/core/environment.h"
#include "runtime/core/state.h"
#include "runtime/core/text.h"
#include "runtime/platform/trace_io.h"
#include "runtime/record/direct_edits.h"
#include "trace/cargo_names.h"
#include "trace/hash.h"

void audit_start(void)
{
    runtime.is_audit = !runtime.directed && environment_get(AUDIT_VARIABLE);
}

/* rustdoc deletes the binary as soon as it has run, and with it the way to the write's line. */
static void keep_doctest_binary(void)
{
    static char link[RECORD_MAX_PATH];
    const char *folder =
        is_doctest_binary(runtime.executable) ? environment_get(AUDIT_VARIABLE) : NULL;
    if (!folder)
        return;
    struct text path = text_over(link, sizeof link);
    text_add(&path, folder);
    text_add(&path, "/");
    text_add_number(&path, hash_text(runtime.executable));
    if (!path.cut)
        io_link(runtime.executable, link);
}

unsigned audit_write(void)
{
    static bool has_written, was_alone;
    if (runtime.directed)
        return 0;
    if (!has_written)
        keep_doctest_binary();
    has_written = true;
    /* A thread that has ended without a join may still be there in another run. */
    if (!direct_edits_all_joined())
        return ACCESS_AMONG_THREADS;
    /* Asking the OS takes longer than all the rest of a write. */
    if (was_alone && !runtime.is_audit && platform_has_made_no_thread())
        return ACCESS_ALONE;
    unsigned threads = platform_count_threads();
    /* A child of vfork has one thread, but its parent's memory. */
    was_alone = threads == 1 && platform_pid() == runtime.pid;
    return was_alone ? ACCESS_ALONE : threads > 1 ? ACCESS_AMONG_THREADS : 0;
}
