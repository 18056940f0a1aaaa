#include "launch/preload.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/cargo_runner.h"
#include "launch/embedded_library.h"
#include "symbols/loadable.h"

static bool is_file(const char *path, int permission)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, permission) == 0;
}

static char *library_in(const char *folder, const char *below)
{
    char *path = must_format("%s%s/%s", folder, below, system_loader.library_name);
    char *found = is_file(path, R_OK) ? realpath(path, NULL) : NULL;
    free(path);
    return found;
}

char *preload_find_library(const char *scratch, struct error *error)
{
    const char *chosen = getenv("ENVRACE_LIBRARY");
    if (chosen && *chosen) {
        char *found = is_file(chosen, R_OK) ? realpath(chosen, NULL) : NULL;
        if (!found)
            error_set(error, "ENVRACE_LIBRARY names %s, which is not a readable file", chosen);
        return found;
    }
    if (embedded_library_exists())
        return embedded_library_unpack(scratch, error);

    char *found = NULL, *folder = system_own_path();
    if (folder) {
        *strrchr(folder, '/') = '\0';
        found = library_in(folder, "");
        found = found ? found : library_in(folder, "/../lib");
    }
    found = found ? found : library_in(ENVRACE_LIBDIR, "");
    if (!found)
        error_set(error, "cannot find %s in %s, %s/../lib or %s; set ENVRACE_LIBRARY to its path",
                  system_loader.library_name, folder ? folder : ".", folder ? folder : ".",
                  ENVRACE_LIBDIR);
    free(folder);
    return found;
}

/* The loader's list has no quoting, and it expands words such as $LIB. */
static bool fits_in_list(const char *path)
{
    return !strpbrk(path, system_loader.separators) && !strchr(path, '$');
}

/* A name for the library that the loader's list can hold, or NULL. The caller frees it. */
static char *library_entry(const char *scratch, struct error *error)
{
    char *library = preload_find_library(scratch, error);
    if (!library || fits_in_list(library))
        return library;
    char *link = must_format("%s/%s", scratch, system_loader.library_name);
    bool ok = true;
    if (!fits_in_list(link))
        ok = error_set(error,
                       "%s can hold neither %s nor a link to it in %s; set TMPDIR to a folder "
                       "without a space, colon or $ in its path",
                       system_loader.variable, library, scratch);
    else if (symlink(library, link) != 0 && errno != EEXIST)
        ok = error_set(error, "cannot create %s: %s", link, strerror(errno));
    free(library);
    if (ok)
        return link;
    free(link);
    return NULL;
}

char *preload_lasting_entry(struct error *error)
{
    char *library = preload_find_library(NULL, error);
    if (!library || fits_in_list(library))
        return library;
    error_set(error,
              "%s cannot hold %s; copy that to a folder without a space, colon or $ in its path, "
              "or use `envrace run --no-confirm`",
              system_loader.variable, library);
    free(library);
    return NULL;
}

/* Takes ENTRY over. Any other copy of the library is dropped: two would record everything twice. */
static char *with_other_preloads(char *entry, const char *others)
{
    char *list = entry, *words = must_copy(others ? others : ""), *rest = words;
    size_t own_length = strlen(entry);
    for (const char *word; (word = strsep(&rest, system_loader.separators));) {
        bool is_own = strlen(word) == own_length && strncmp(word, list, own_length) == 0;
        if (!*word || is_own || strcmp(path_base(word), system_loader.library_name) == 0)
            continue;
        char *longer = must_format("%s:%s", list, word);
        free(list);
        list = longer;
    }
    free(words);
    return list;
}

static const char *obstacle_of_command(const char *name, const char *search_path)
{
    char *path = path_search(name, search_path);
    const char *obstacle = path ? executable_obstacle(path) : NULL;
    free(path);
    return obstacle;
}

bool preload_arrange(struct environment *environment, char *const *command, const char *scratch,
                     struct error *error)
{
    char *entry = library_entry(scratch, error);
    if (!entry)
        return false;
    char *preloads =
        with_other_preloads(entry, environment_get(environment, system_loader.variable));
    bool has_runner = system_loader.cargo_runner_variable != NULL;
    bool ok = !has_runner ||
              preload_add_runner(&system_loader, environment, command, preloads, scratch, error);
    /* With System Integrity Protection off, Apple's arm64e programs would die of the library. */
    if (!has_runner || !obstacle_of_command(command[0], environment_get(environment, "PATH")))
        environment_set(environment, system_loader.variable, preloads);
    free(preloads);
    return ok;
}

char *preload_explain_absence(char *const *command)
{
    const char *obstacle = obstacle_of_command(command[0], getenv("PATH"));
    if (obstacle)
        return must_format("%s %s", command[0], obstacle);
    return must_format("%s did not load %s: %s", command[0], system_loader.library_name,
                       system_loader.advice);
}
