#include "runtime/hosts/detect.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/record.h"
#include "runtime/core/text.h"
#include "runtime/core/tool_link.h"
#include "runtime/hosts/python.h"
#include "runtime/hosts/python_objects.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/hosts/test_selection.h"
#include "runtime/record/image.h"

/* Merged doctests share a libtest binary, which starts itself again to run one as a program. */
static bool runs_one_doctest(void)
{
    return strcmp(text_base_name(runtime.executable), "rust_out") == 0 &&
           environment_get("RUSTDOC_DOCTEST_RUN_NB_TEST");
}

void detect_host(uint32_t thread)
{
    if (PEEK(runtime.threaded) || atomic_exchange(&runtime.threaded, true))
        return;
    image_keep();
    bool is_tool = runtime.image_flags & IMAGE_BUILD_TOOL;
    unsigned flags = runtime.only_children           ? 0
                     : is_tool || runs_one_doctest() ? platform_language_flags()
                                                     : platform_host_flags();
    if (!is_tool && python_find())
        flags |= HOST_PYTHON | python_objects_flags();
    if (flags & HOST_RUST && environment_get("NEXTEST"))
        flags |= HOST_NEXTEST;
    if (flags & HOST_RUST && !is_tool && !lock_words_start())
        flags |= HOST_SAMPLED_CUT;
    runtime.host_flags = flags;
    ring_mark_run(&runtime.ring, RUN_HAD_THREADS);
    if (!is_tool)
        tool_link_send_launch();
    if (flags & HOST_LIBTEST)
        test_selection_record(thread);
    image_record_host(thread);
}

void detect_more(uint32_t thread, unsigned flags)
{
    detect_host(thread);
    if ((runtime.host_flags & flags) == flags)
        return;
    runtime.host_flags |= flags;
    image_record_host(thread);
}
