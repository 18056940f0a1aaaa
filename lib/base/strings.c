#include "base/base.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_search(const char *name, const char *search_path)
{
    if (strchr(name, '/'))
        return must_copy(name);
    char *folders = must_copy(search_path ? search_path : "/usr/bin:/bin"), *rest = folders;
    char *found = NULL;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *path = must_format("%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            found = path;
        else
            free(path);
    }
    free(folders);
    return found;
}
