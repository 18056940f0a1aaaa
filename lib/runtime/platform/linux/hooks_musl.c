/* Notes the host's way into each of musl's functions that read the environment. */
#include "runtime/platform/linux/libc_entry.h"

#ifndef __GLIBC__

#include <locale.h>

#include "runtime/platform/common/zone_readers.h"

#define NOTE_ENTRY(type, name, arguments, ...)                                                     \
    INTERPOSE(type, name, __VA_ARGS__)                                                             \
    {                                                                                              \
        const struct caller caller = CALLER;                                                       \
        const struct caller *outer = libc_entry;                                                   \
        libc_entry = &caller;                                                                      \
        type result = NEXT(name) arguments;                                                        \
        libc_entry = outer;                                                                        \
        return result;                                                                             \
    }

EACH_ZONE_READER(NOTE_ENTRY)
NOTE_ENTRY(char *, setlocale, (category, name), int category, const char *name)
NOTE_ENTRY(locale_t, newlocale, (mask, name, base), int mask, const char *name, locale_t base)

INTERPOSE(void, tzset, void)
{
    const struct caller caller = CALLER;
    const struct caller *outer = libc_entry;

    libc_entry = &caller;
    NEXT(tzset)();
    libc_entry = outer;
}

#endif
