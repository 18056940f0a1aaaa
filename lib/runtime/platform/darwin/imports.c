#include "runtime/platform/platform.h"

bool platform_redirect_import(const char *name, platform_function replacement)
{
    (void)name;
    (void)replacement;
    return false;
}

bool platform_redirect_import_at(uintptr_t address, const char *name, platform_function replacement)
{
    (void)address;
    return platform_redirect_import(name, replacement);
}
