#include "rerun/mask/compiled_in.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool file_holds(const char *path, const char *text, const char *sequel)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    bool holds = false;
    for (const char *at = bytes, *end = bytes + size;
         !holds && (at = memmem(at, (size_t)(end - at), text, strlen(text)));) {
        at += strlen(text);
        holds = !sequel || (size_t)(end - at) < strlen(sequel) ||
                memcmp(at, sequel, strlen(sequel)) != 0;
    }
    munmap(bytes, size);
    return holds;
}

bool is_compiled_in(const struct image *image, const char *text, const char *sequel)
{
    bool found = file_holds(image->executable, text, sequel);
    VEC_EACH (module, image->modules) {
        found = found || (!(module->record->head.flags & (MODULE_MAIN | MODULE_LIBC)) &&
                          file_holds(module_path(module->record), text, sequel));
    }
    return found;
}
