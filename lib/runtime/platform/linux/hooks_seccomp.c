/* Noticing that the host puts itself into a sandbox. hooks_waits.c sees the other way to do so. */
#include <sys/prctl.h>

#include "runtime/platform/linux/peek.h"
#include "runtime/platform/platform.h"

INTERPOSE(int, prctl, int option, long a1, long a2, long a3, long a4)
{
    /* The second comes first, however the filter is then installed. */
    if (option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS)
        peek_expect_filter();
    return NEXT(prctl)(option, a1, a2, a3, a4);
}
