#include "runtime/platform/platform.h"

/* gcc's AddressSanitizer refuses to start behind a preload, in case that replaces malloc. */
EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
