#include "audit/rust/sources.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/text_file.h"

struct call_range {
    size_t first;
    size_t count;
};

static bool holds(const char *folder, const char *name)
{
    char *path = must_format("%s/%s", folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

static bool has_workspace_table(const char *manifest)
{
    struct error ignored;
    char *text = text_file_read(manifest, &ignored), *rest = text;
    bool found = false;
    for (const char *line; !found && (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        const char *key = line + strspn(line, "[ \t");
        found = *line == '[' && starts_with(key, "workspace") &&
                strspn(key + strlen("workspace"), " \t].");
    }
    free(text);
    return found;
}

/* As cargo finds it. Asking cargo would take as long as a small suite does. */
const char *rust_sources_find_root(struct arena *arena, const char *folder)
{
    const char *workspace = folders_find_upwards(arena, folder, "Cargo.toml", has_workspace_table);
    const char *root =
        workspace ? workspace : folders_find_upwards(arena, folder, "Cargo.toml", NULL);
    /* Listing the sources under "/" would walk the whole machine. */
    return root && *root ? root : NULL;
}

static bool is_rust_file(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && strcmp(ending, ".rs") == 0;
}

rust_call_list rust_sources_of_file(struct rust_sources *sources, const char *path)
{
    void **place = map_place(&sources->files, path, strlen(path));
    struct stat status;
    if (!*place && is_rust_file(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        struct error ignored;
        struct call_range range = {.first = sources->calls.count};
        char *text = text_file_read(path, &ignored);
        path = arena_text(&sources->arena, path);
        example_list examples = {0};
        examples_find(&sources->arena, text ? text : "", &examples);
        if (!text || !rust_calls_find(&sources->arena, path, text, &examples, &sources->calls))
            VEC_PUSH(sources->unreadable, path);
        VEC_EACH (example, examples)
            VEC_PUSH(sources->examples, *example);
        VEC_FREE(examples);
        free(text);
        range.count = sources->calls.count - range.first;
        *place = arena_copy(&sources->arena, &range, 1, sizeof range);
    }
    const struct call_range *range = *place;
    if (!range || !range->count)
        return (rust_call_list){0};
    return (rust_call_list){sources->calls.items + range->first, range->count, 0};
}

/* cargo marks the folders that it builds in, its home's caches, and each crate that it vendors. */
static bool is_passed_over(const char *folder)
{
    const char *name = path_base(folder);
    return *name == '.' || strcmp(name, "node_modules") == 0 || holds(folder, "CACHEDIR.TAG") ||
           holds(folder, ".rustc_info.json") || holds(folder, ".cargo-checksum.json");
}

static bool is_folder(const char *path, const struct dirent *entry)
{
    struct stat status;
    return entry->d_type == DT_UNKNOWN ? lstat(path, &status) == 0 && S_ISDIR(status.st_mode)
                                       : entry->d_type == DT_DIR;
}

static void add_folder(struct rust_sources *sources, const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        VEC_PUSH(sources->unreadable, arena_text(&sources->arena, folder));
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *path = must_format("%s/%s", folder, entry->d_name);
        if (is_folder(path, entry)) {
            if (!is_passed_over(path))
                add_folder(sources, path);
        } else if (is_rust_file(path)) {
            char *real = entry->d_type == DT_REG ? NULL : realpath(path, NULL);
            rust_sources_of_file(sources, real ? real : path);
            free(real);
        }
        free(path);
    }
    closedir(listing);
}

void rust_sources_add_tree(struct rust_sources *sources, const char *folder)
{
    add_folder(sources, folder);
    VEC_EACH (call, sources->calls) {
        if (!(*call)->macro)
            continue;
        const char *use = arena_format(&sources->arena, "%s!", (*call)->macro);
        VEC_EACH (example, sources->examples)
            (*call)->macro_is_in_example |= strstr(example->code, use) != NULL;
    }
}

void rust_sources_free(struct rust_sources *sources)
{
    VEC_FREE(sources->examples);
    VEC_FREE(sources->calls);
    VEC_FREE(sources->unreadable);
    map_free(&sources->files);
    arena_free(&sources->arena);
}
