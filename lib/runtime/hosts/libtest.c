#include "runtime/hosts/libtest.h"

#include "runtime/core/environment.h"
#include "trace/libtest_arguments.h"

void libtest_narrow(const struct plan *plan)
{
    char **given = platform_arguments();
    char **arguments = platform_map(libtest_arguments_size(given, plan));
    if (!arguments || !libtest_arguments(given, plan, arguments))
        return;
    environment_set_own("ENVRACE_NARROWED", "1");
    platform_execute(runtime.executable, arguments, *platform_environ());
}
