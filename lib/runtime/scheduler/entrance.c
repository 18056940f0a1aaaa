#include "runtime/scheduler/entrance.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/text.h"
#include "trace/cargo_names.h"
#include "trace/entrance.h"

bool entrance_is_this_process(void)
{
    const char *name = environment_get(ENTRANCE_VARIABLE) ? platform_arguments()[0] : NULL;
    return name && strcmp(text_base_name(name), ENTRANCE_NAME) == 0;
}

static bool is_wanted_inside(void)
{
    const char *program = environment_get(ENTRANCE_PROGRAM_VARIABLE);
    const char *own = text_base_name(runtime.executable);
    return !(runtime.image_flags & IMAGE_BUILD_TOOL) &&
           (platform_host_flags() & (HOST_LIBTEST | HOST_MIMIC) || is_cargo_test_name(own) ||
            (program && strcmp(program, own) == 0));
}

bool entrance_pass(void)
{
    char *entrance = environment_get(ENTRANCE_VARIABLE);
    if (!entrance || !is_wanted_inside())
        return !entrance;
    char **given = platform_arguments();
    size_t count = 0;
    while (given[count])
        count++;
    char **arguments = platform_map((count + 3) * sizeof *arguments);
    if (!arguments)
        return false;
    arguments[0] = entrance;
    arguments[1] = (char *)(uintptr_t)runtime.executable;
    memcpy(arguments + 2, given, count * sizeof *given);
    platform_execute(entrance, arguments, *platform_environ());
    return false;
}
