#include "runtime/platform/platform.h"

bool platform_redirect_all_imports(const char *name, platform_function replacement)
{
    return platform_redirect_import(name, replacement);
}

void platform_each_user_of_environ(void (*visit)(uintptr_t address, void *), void *context)
{
    (void)visit;
    (void)context;
}
