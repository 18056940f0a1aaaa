#include "runtime/core/lists.h"

#include <string.h>

#include "runtime/platform/platform.h"

enum {
    SMALLEST_PAGE = 4096,
    KNOWN_PAGES = 16
};

/* Each holds a page's number plus one. A list's strings lie in few, and a probe is a system call.
 */
typedef uintptr_t known_pages[KNOWN_PAGES];

static bool is_readable(known_pages known, const void *address)
{
    uintptr_t page = (uintptr_t)address / SMALLEST_PAGE;
    if (known[page % KNOWN_PAGES] != page + 1 && !platform_is_readable((uintptr_t)address))
        return false;
    known[page % KNOWN_PAGES] = page + 1;
    return true;
}

static enum list_state check_entry(known_pages known, const char *entry)
{
    for (const char *rest = entry; is_readable(known, rest);) {
        size_t room = SMALLEST_PAGE - (uintptr_t)rest % SMALLEST_PAGE;
        if (strnlen(rest, room) < room)
            return strchr(entry, '=') ? LIST_SOUND : LIST_MALFORMED;
        rest += room;
    }
    return LIST_UNREADABLE;
}

enum list_state list_check(char *const *entries)
{
    known_pages known = {0};
    enum list_state worst = LIST_SOUND;
    for (; entries && worst != LIST_UNREADABLE; entries++) {
        if (!is_readable(known, entries) || !is_readable(known, (const char *)(entries + 1) - 1))
            return LIST_UNREADABLE;
        if (!*entries)
            break;
        enum list_state state = check_entry(known, *entries);
        worst = state < worst ? state : worst;
    }
    return worst;
}
