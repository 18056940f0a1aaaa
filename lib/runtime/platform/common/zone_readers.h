/* libc's functions that read TZ. */
#ifndef ENVRACE_RUNTIME_PLATFORM_ZONE_READERS_H
#define ENVRACE_RUNTIME_PLATFORM_ZONE_READERS_H

#include <time.h>

/* Expands HOOK(type, name, arguments, parameters...) for each but tzset, which returns nothing. */
#define EACH_ZONE_READER(HOOK)                                                                     \
    HOOK(time_t, mktime, (date), struct tm *date)                                                  \
    HOOK(struct tm *, localtime, (instant), const time_t *instant)                                 \
    HOOK(struct tm *, localtime_r, (instant, date), const time_t *instant, struct tm *date)        \
    HOOK(char *, ctime, (instant), const time_t *instant)                                          \
    HOOK(char *, ctime_r, (instant, text), const time_t *instant, char *text)                      \
    HOOK(size_t, strftime, (text, size, format, date), char *text, size_t size,                    \
         const char *format, const struct tm *date)

#endif
