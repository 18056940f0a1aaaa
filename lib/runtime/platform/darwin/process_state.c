/* The working folder and the umask. */
#include <sys/stat.h>

#include "runtime/platform/darwin/keep_errno.h"
#include "runtime/platform/platform.h"
#include "trace/hash.h"

uint64_t platform_folder_identity(void)
{
    KEEP_ERRNO;
    struct stat status;

    return stat(".", &status) == 0 ? hash_mix(hash_mix(0, (uint64_t)status.st_dev), status.st_ino)
                                   : 0;
}

/* It can be read only by setting it. Meanwhile, new files are private but usable. */
unsigned platform_umask(void)
{
    mode_t mask = umask(S_IRWXG | S_IRWXO);

    umask(mask);
    return mask;
}
