#include "launch/sandbox/used_names.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "launch/sandbox/trees.h"
#include "trace/hash.h"

enum {
    SLOTS = 1 << 18 /* a name is forgotten when another takes its slot */
};

struct used_names {
    _Atomic uint64_t hashes[SLOTS];
};

struct used_names *used_names_new(void)
{
    void *names = mmap(NULL, sizeof(struct used_names), PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return names == MAP_FAILED ? NULL : names;
}

void used_names_free(struct used_names *names)
{
    if (names)
        munmap(names, sizeof *names);
}

/* Other programs' files come and go there at any time, so no test can rely on what it holds. A
 * container's /tmp need not be sticky. */
static bool is_temporary(const char *folder)
{
    const char *variable = getenv("TMPDIR");
    struct stat status, named;
    return stat(folder, &status) == 0 &&
           (status.st_mode & S_ISVTX ||
            (stat(variable ? variable : "/tmp", &named) == 0 && named.st_dev == status.st_dev &&
             named.st_ino == status.st_ino));
}

bool used_names_claim(struct used_names *names, const char *path)
{
    char *folder = path_parent(path);
    uint64_t hash = hash_text(path);
    bool is_new =
        is_temporary(folder) && atomic_exchange(&names->hashes[hash % SLOTS], hash) != hash;
    free(folder);
    return is_new;
}

bool used_names_hold(const struct used_names *names, const char *path)
{
    char *part = must_copy(path);
    bool holds = false;
    for (; *part && !holds; *strrchr(part, '/') = '\0')
        holds = names->hashes[hash_text(part) % SLOTS] == hash_text(part);
    free(part);
    return holds;
}
