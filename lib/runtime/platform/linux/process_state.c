/* The working folder and the umask. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/platform/linux/kernel.h"
#include "runtime/platform/platform.h"
#include "trace/hash.h"

uint64_t platform_folder_identity(void)
{
    struct file_facts facts;

    return kernel_file_facts(AT_FDCWD, "", &facts)
               ? hash_mix(hash_mix(0, facts.device), facts.inode)
               : 0;
}

unsigned platform_umask(void)
{
    static const char label[] = "\nUmask:\t";
    char status[128] = {0}; /* the line follows the thread's name */
    long fd = KERNEL(openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        KERNEL(read, fd, status, sizeof status - 1);
        KERNEL(close, fd);
    }
    const char *line = strstr(status, label);
    unsigned mask = 0;
    if (!line) {
        /* Then it can be read only by setting it. Meanwhile, new files are private but usable. */
        mask = (unsigned)KERNEL(umask, S_IRWXG | S_IRWXO);
        KERNEL(umask, mask);
        return mask;
    }
    for (const char *digit = line + sizeof label - 1; *digit >= '0' && *digit <= '7'; digit++)
        mask = mask * 8 + (unsigned)(*digit - '0');
    return mask;
}
