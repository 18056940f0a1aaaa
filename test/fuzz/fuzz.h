/* What the fuzz targets share. test/scenarios/test_fuzz.py seeds and runs them. */
#ifndef ENVRACE_TEST_FUZZ_H
#define ENVRACE_TEST_FUZZ_H

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_require(bool condition)
{
    if (!condition)
        abort();
}

/* A file in memory, for parsers that take a path. */
struct fuzz_file {
    int fd;
    char *path;
};

static inline struct fuzz_file fuzz_file_new(const uint8_t *data, size_t size)
{
    int fd = memfd_create("fuzz", MFD_CLOEXEC);

    fuzz_require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    return (struct fuzz_file){fd, must_format("/proc/self/fd/%d", fd)};
}

static inline void fuzz_file_free(struct fuzz_file *race)
{
    close(race->fd);
    free(race->path);
}

/* DATA and a NUL. The caller frees it. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return memcpy(must_allocate(size + 1, 1), data, size);
}

#endif
