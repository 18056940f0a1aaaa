/* Linked into a copy of this machine's envrace, which then starts programs as it would on a Mac. */
#include <unistd.h>

#include "launch.h"
#include "launch/system.h"

extern const struct system_loader dyld __asm__("__wrap_system_loader");
const struct system_loader dyld = {
    .library_name = "libenvrace.dylib",
    .variable = "DYLD_INSERT_LIBRARIES",
    .separators = ":",
    .advice = "look above for a message from the loader",
    .cargo_runner_variable = "CARGO_TARGET_AARCH64_APPLE_DARWIN_RUNNER",
};

int execute(const char *program, char *const *arguments);

/* Stands for both execv and execvp. */
int execute(const char *program, char *const *arguments)
{
    struct launch launch;
    launch_prepare(&launch, program, arguments);
    return execvpe(launch.program, launch.arguments, environ);
}
