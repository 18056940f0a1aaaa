#include "runtime/events/failed_tests.h"

#include <string.h>

#include "runtime/core/record.h"
#include "runtime/core/text.h"
#include "runtime/events/threads.h"

static bool is_heading(const char *bytes, size_t size)
{
    static const char heading[] = "\nfailures:\n";
    return size == sizeof heading - 1 && memcmp(bytes, heading, size) == 0;
}

/* Returns false unless LINE is one indented line. */
static bool record_name(const char *line, size_t size)
{
    static const char indent[] = "    ";
    const size_t start = sizeof indent - 1;
    if (size <= start + 1 || memcmp(line, indent, start) != 0 ||
        memchr(line, '\n', size) != line + size - 1)
        return false;
    char name[RECORD_MAX_NAME];
    struct text text = text_over(name, sizeof name);
    text_add_bytes(&text, line + start, size - start - 1);
    size_t name_size = draft_text_size(name, sizeof name);
    struct draft draft;
    if (draft_begin(&draft, RECORD_FAILED_TEST, 1, RING_KEPT, sizeof(struct record_failed_test),
                    name_size)) {
        draft_add_text(&draft, name, name_size);
        draft_commit(&draft);
    }
    return true;
}

/* The main thread writes the heading and each name apart. What the tests printed comes in one
 * piece, so that a list within it is not taken for libtest's. */
void failed_tests_after_output(const char *bytes, size_t size)
{
    static _Atomic bool is_listing;
    if (!(runtime.host_flags & HOST_LIBTEST) || !(PEEK(is_listing) || is_heading(bytes, size)))
        return;
    struct thread *self = thread_enter();
    if (self && self->id == 1)
        POKE(is_listing, is_heading(bytes, size) || record_name(bytes, size));
    thread_leave(self);
}
