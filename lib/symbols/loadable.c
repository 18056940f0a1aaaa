#include "symbols/loadable.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/loadable_format.h"
#include "symbols/object.h"

enum {
    MAX_INTERPRETERS = 4,
    SCRIPT_LINE_BYTES = 256
};

struct mapped_program {
    int fd;
    struct stat status;
    char *bytes;
    size_t size;
};

static const char *obstacle_in(const char *path, unsigned depth);

static bool is_script(const struct mapped_program *program)
{
    return program->bytes[0] == '#' && program->bytes[1] == '!';
}

static bool changes_identity(const struct stat *status)
{
    return (status->st_mode & S_ISUID && status->st_uid != getuid()) ||
           (status->st_mode & S_ISGID && status->st_mode & S_IXGRP && status->st_gid != getgid());
}

static const char *script_obstacle(const char *bytes, size_t size, unsigned depth)
{
    char line[SCRIPT_LINE_BYTES] = {0};
    memcpy(line, bytes, size < sizeof line ? size : sizeof line - 1);
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    if (depth == MAX_INTERPRETERS || !obstacle_in(interpreter, depth + 1))
        return NULL;
    return "is a script whose interpreter cannot load the library; run it with a dynamically "
           "linked interpreter of your own, or run the program that it starts";
}

static bool map_program(const char *path, struct mapped_program *program)
{
    struct error ignored;
    program->fd = regular_file_open(path, &program->status, &ignored);
    if (program->fd < 0)
        return false;
    program->size = (size_t)program->status.st_size;
    program->bytes = program->size > 2
                         ? mmap(NULL, program->size, PROT_READ, MAP_PRIVATE, program->fd, 0)
                         : MAP_FAILED;
    if (program->bytes == MAP_FAILED)
        close(program->fd);
    return program->bytes != MAP_FAILED;
}

static void unmap_program(const struct mapped_program *program)
{
    munmap(program->bytes, program->size);
    close(program->fd);
}

static const char *obstacle_in(const char *path, unsigned depth)
{
    struct mapped_program program;
    if (!map_program(path, &program))
        return NULL;
    const char *obstacle;
    if (is_script(&program))
        obstacle = script_obstacle(program.bytes, program.size, depth);
    else if (changes_identity(&program.status))
        obstacle =
            "is setuid or setgid, so the loader ignores preloads; run a copy without that bit";
    else
        obstacle = executable_format_obstacle(path, program.fd, program.bytes, program.size);
    unmap_program(&program);
    return obstacle;
}

const char *executable_obstacle(const char *path)
{
    return obstacle_in(path, 0);
}

/* By the texts that the library looks for in a host, which stripping leaves alone. */
static bool scan_for_libtest(const char *path)
{
    static const char *const marks[] = {"RUST_TEST_NOCAPTURE", "RUST_TEST_THREADS"};
    struct mapped_program program;
    if (!map_program(path, &program))
        return false;
    bool holds = !is_script(&program);
    for (size_t i = 0; holds && i < COUNT_OF(marks); i++)
        holds = memmem(program.bytes, program.size, marks[i], strlen(marks[i])) != NULL;
    unmap_program(&program);
    return holds;
}

/* A suite may start one large program many times, so each file is scanned once. */
bool executable_holds_libtest(const char *path)
{
    static struct map known;
    static bool answers[] = {false, true};
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    uint64_t identity[] = {(uint64_t)status.st_dev, (uint64_t)status.st_ino,
                           (uint64_t)status.st_size, (uint64_t)status.st_ctime};
    void **answer = map_place(&known, identity, sizeof identity);
    if (!*answer)
        *answer = &answers[scan_for_libtest(path)];
    return *(bool *)*answer;
}
