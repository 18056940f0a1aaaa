#include "symbols/object.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int cannot_open(struct error *error)
{
    if (errno == ENOENT || errno == ENOTDIR)
        error_set(error, "has been deleted or moved since the recording");
    else
        error_set(error, "cannot be read (%s)", strerror(errno));
    return -1;
}

int regular_file_open(const char *path, struct stat *status, struct error *error)
{
    /* Opening a device can have effects of its own, so look first, and again afterwards. */
    if (stat(path, status) != 0)
        return cannot_open(error);
    if (S_ISREG(status->st_mode)) {
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd < 0)
            return cannot_open(error);
        if (fstat(fd, status) == 0 && S_ISREG(status->st_mode))
            return fd;
        close(fd);
    }
    error_set(error, "is not a regular file");
    return -1;
}

bool module_matches(const struct module_identity *module, const void *build_id,
                    size_t build_id_size, uint64_t file_size, uint64_t file_mtime,
                    struct error *error)
{
    if (!module->build_id_size && !module->file_size)
        return error_set(error, "cannot be matched with the recording, which has no build ID");
    if (build_id_size > RECORD_BUILD_ID_BYTES)
        build_id_size = RECORD_BUILD_ID_BYTES;
    bool same = module->build_id_size
                    ? build_id_size == module->build_id_size &&
                          memcmp(build_id, module->build_id, build_id_size) == 0
                    : file_size == module->file_size && file_mtime == module->file_mtime;
    return same || error_set(error, "has been rebuilt or replaced since the recording");
}
