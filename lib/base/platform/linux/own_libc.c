#include "base/own_libc.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ADDED_VARIABLES = 1000,
    MOST_MOVES = 16 /* a libc that keeps its arrays must double them, or waste a great deal */
};

struct wanted {
    const uint8_t *id;
    size_t size;
};

static int has_note(struct dl_phdr_info *object, size_t size, void *context)
{
    const struct wanted *wanted = context;
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE && memmem((void *)(object->dlpi_addr + segment->p_vaddr),
                                                 segment->p_memsz, wanted->id, wanted->size))
            return 1;
    }
    return 0;
}

bool own_libc_has_id(const uint8_t *id, size_t size)
{
    return size >= sizeof(uint64_t) && dl_iterate_phdr(has_note, &(struct wanted){id, size});
}

/* It spoils the environment and may read freed memory, so it runs in a child. */
static bool outgrown_arrays_stay(void)
{
    char **outgrown[MOST_MOVES];
    size_t moves = 0;
    clearenv();
    setenv("FIRST", "", 1);
    const char *first = environ[0];
    for (int i = 0; i < ADDED_VARIABLES; i++) {
        char name[sizeof "ADDED_" + 3 * sizeof i], **before = environ;
        snprintf(name, sizeof name, "ADDED_%d", i);
        setenv(name, "", 1);
        if (environ != before && moves == MOST_MOVES)
            return false;
        if (environ != before)
            outgrown[moves++] = before;
    }
    for (size_t i = 0; i < moves; i++) {
        if (outgrown[i][0] != first)
            return false;
    }
    return moves > 0;
}

bool own_libc_keeps_arrays(void)
{
    static bool is_tried, keeps;
    if (is_tried)
        return keeps;
    is_tried = true;
    pid_t child = fork();
    if (child == 0)
        _exit(outgrown_arrays_stay() ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = EXIT_FAILURE;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    keeps = status == 0;
    return keeps;
}
