#include "runtime/hosts/python.h"

#include <string.h>

#include "runtime/platform/platform.h"

static uintptr_t state;
static size_t state_size;
static int (*holds_lock)(void);

bool python_find(void)
{
    void *check = platform_find_symbol("PyGILState_Check", NULL);
    if (!check)
        return false;
    state = (uintptr_t)platform_find_symbol("_PyRuntime", &state_size);
    memcpy(&holds_lock, &check, sizeof check);
    return true;
}

bool python_owns(uintptr_t object)
{
    return object - state < state_size;
}

uintptr_t python_held_lock(void)
{
    return holds_lock && holds_lock() ? state : 0;
}
