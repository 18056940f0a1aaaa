#include "runtime/platform/platform.h"

bool platform_redirect_all_imports(const char *name, platform_function replacement)
{
    return platform_redirect_import(name, replacement);
}
