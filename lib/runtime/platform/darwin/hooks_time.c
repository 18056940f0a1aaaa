/* Apple's libc reads TZ through a private function, so its callers record the read for it. */
#include "runtime/events/access.h"
#include "runtime/platform/common/zone_readers.h"
#include "runtime/start.h"

#define RECORD_ZONE_READ(type, name, arguments, ...)                                               \
    INTERPOSE(type, name, __VA_ARGS__)                                                             \
    {                                                                                              \
        runtime_start();                                                                           \
        access_read(&CALLER, OP_GETENV, "TZ", ACCESS_IN_LIBC);                                     \
        return NEXT(name) arguments;                                                               \
    }

EACH_ZONE_READER(RECORD_ZONE_READ)
RECORD_ZONE_READ(time_t, timelocal, (date), struct tm *date)

INTERPOSE(void, tzset, void)
{
    runtime_start();
    access_read(&CALLER, OP_GETENV, "TZ", ACCESS_IN_LIBC);
    NEXT(tzset)();
}
