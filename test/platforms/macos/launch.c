#include "launch.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/platform/darwin/macho_format.h"

static bool is_mach_o(const char *program)
{
    uint32_t magic = 0;
    int fd = strchr(program, '/') ? open(program, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool is_read = read(fd, &magic, sizeof magic) == sizeof magic;
    close(fd);
    return is_read && magic == MACHO_MAGIC;
}

void launch_prepare(struct launch *launch, const char *program, char *const *arguments)
{
    launch->program = program;
    launch->arguments = arguments;
    if (!is_mach_o(program))
        return;
    /* qemu's default pointer authentication and vector instructions are slow. */
    *launch =
        (struct launch){QEMU_PATH,
                        (char *const *)launch->words,
                        {QEMU_PATH, "-cpu", "max,pauth-impdef=on,sve=off", LOADER_PATH, program}};
    size_t count = 0;
    while (launch->words[count])
        count++;
    for (; *arguments; arguments++) {
        if (count == LAUNCH_MOST_WORDS - 1)
            abort();
        launch->words[count++] = *arguments;
    }
}
