#include "base/own_libc.h"

/* Apple's libc comes in one kind, so there is nothing to try. */
bool own_libc_has_id(const uint8_t *id, size_t size)
{
    (void)id, (void)size;
    return false;
}

bool own_libc_keeps_arrays(void)
{
    return false;
}
