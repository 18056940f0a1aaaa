#include "patch/rust/workspace.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file_times.h"
#include "patch/rust/mentions.h"
#include "patch/style.h"

enum {
    RUSTFMT_LINE_WIDTH = 100
};

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *real_path(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *kept = arena_text(arena, real ? real : path);
    free(real);
    return kept;
}

/* PACKAGE's dependency on NAME, if every build of its tests has it under that name; or NULL. */
static const json_t *find_dependency(const json_t *package, const char *name)
{
    size_t i;
    const json_t *dependency;
    json_array_foreach(json_object_get(package, "dependencies"), i, dependency)
    {
        if (strcmp(text_at(dependency, "name"), name) == 0 && !*text_at(dependency, "rename") &&
            !*text_at(dependency, "target") && strcmp(text_at(dependency, "kind"), "build") != 0 &&
            !json_is_true(json_object_get(dependency, "optional")))
            return dependency;
    }
    return NULL;
}

/* #[parallel] came with serial_test 0.7, so one that is yet to be added has it. */
static bool offers_parallel(const json_t *package)
{
    const char *version = text_at(find_dependency(package, SERIAL_TEST_PACKAGE), "req");
    version += strspn(version, "^=~> ");
    return !starts_with(version, "0.") || strtol(version + 2, NULL, 10) >= 7;
}

static unsigned libraries_of(const json_t *package)
{
    const json_t *temp_env = find_dependency(package, TEMP_ENV_PACKAGE), *feature;
    unsigned libraries = (find_dependency(package, SERIAL_TEST_PACKAGE) ? LIBRARY_SERIAL_TEST : 0) |
                         (temp_env ? LIBRARY_TEMP_ENV : 0);
    size_t i;
    json_array_foreach(json_object_get(temp_env, "features"), i, feature)
    {
        const char *name = json_string_value(feature);
        libraries |= name && strcmp(name, TEMP_ENV_ASYNC_FEATURE) == 0 ? LIBRARY_TEMP_ENV_ASYNC : 0;
    }
    return libraries;
}

/* The text of the nearest file called NAME or .NAME, from MANIFEST's folder upwards; or "". */
static const char *read_nearest(struct arena *arena, const char *manifest, const char *name)
{
    char *folder = arena_text(arena, manifest), *text = NULL;
    for (char *slash; !text && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        text = source_read(arena_format(arena, "%s/%s", folder, name));
        text = text ? text : source_read(arena_format(arena, "%s/.%s", folder, name));
    }
    const char *kept = arena_text(arena, text ? text : "");
    free(text);
    return kept;
}

static const char *read_settings(struct arena *arena, const char *manifest, const char *root)
{
    char *text = arena_format(arena, "%s%s%s", read_nearest(arena, manifest, "Cargo.toml"),
                              read_nearest(arena, arena_format(arena, "%s/", root), "Cargo.toml"),
                              read_nearest(arena, manifest, "clippy.toml"));
    for (char *dash = text; (dash = strchr(dash, '-'));)
        *dash = '_';
    return text;
}

static size_t read_line_width(struct arena *arena, const char *manifest)
{
    static const char key[] = "\nmax_width";
    const char *at =
        strstr(arena_format(arena, "\n%s", read_nearest(arena, manifest, "rustfmt.toml")), key);
    at = at ? at + strlen(key) : "";
    size_t width = strtoul(at + strspn(at, " ="), NULL, 10);
    return width ? width : RUSTFMT_LINE_WIDTH;
}

static void add_crates(struct workspace *workspace, const json_t *package)
{
    struct arena *arena = &workspace->sources.arena;
    const char *id = arena_text(arena, text_at(package, "id"));
    const char *manifest = text_at(package, "manifest_path");
    const char *settings = read_settings(arena, manifest, workspace->root);
    size_t line_width = read_line_width(arena, manifest);
    size_t i;
    const json_t *target;
    json_array_foreach(json_object_get(package, "targets"), i, target)
    {
        const char *kind = json_string_value(json_array_get(json_object_get(target, "kind"), 0));
        VEC_PUSH(workspace->crates,
                 (struct crate){.root_path = arena_text(arena, text_at(target, "src_path")),
                                .package = id,
                                .manifest = arena_text(arena, manifest),
                                .libraries = libraries_of(package),
                                .edition = (int)strtol(text_at(target, "edition"), NULL, 10),
                                .is_test = kind && strcmp(kind, "test") == 0,
                                .settings = settings,
                                .line_width = line_width,
                                .has_parallel = offers_parallel(package)});
    }
}

void workspace_read(struct workspace *workspace, const json_t *metadata)
{
    workspace->root = real_path(&workspace->sources.arena, text_at(metadata, "workspace_root"));
    size_t i;
    const json_t *package;
    json_array_foreach(json_object_get(metadata, "packages"), i, package)
        add_crates(workspace, package);
}

void workspace_free(struct workspace *workspace)
{
    VEC_EACH (crate, workspace->crates) {
        VEC_FREE(crate->items);
        map_free(&crate->mentions);
    }
    VEC_FREE(workspace->crates);
    sources_free(&workspace->sources);
}

/* Take the next path from a makefile rule, in place. NULL at the end of the line. */
static const char *next_source(struct workspace *workspace, char **rule)
{
    char *start = *rule + strspn(*rule, " "), *from = start, *to = start;
    for (; *from && *from != ' ' && *from != '\n'; from++) {
        from += starts_with(from, "\\ ");
        *to++ = *from;
    }
    *rule = from;
    if (to == start)
        return NULL;
    return arena_format(&workspace->sources.arena, "%s%s%.*s", *start == '/' ? "" : workspace->root,
                        *start == '/' ? "" : "/", (int)(to - start), start);
}

static bool is_newer(const char *path, const struct stat *build)
{
    struct stat source;
    if (stat(path, &source) != 0)
        return true;
    return file_time_is_later(file_times_of(&source).modified, file_times_of(build).modified);
}

static struct crate *crate_at(struct workspace *workspace, const char *root_path)
{
    struct arena *arena = &workspace->sources.arena;
    const char *wanted = real_path(arena, root_path);
    VEC_EACH (crate, workspace->crates) {
        if (strcmp(real_path(arena, crate->root_path), wanted) == 0)
            return crate_read(crate, &workspace->sources) ? crate : NULL;
    }
    return NULL;
}

/* rustc lists a program's sources in a file beside it, the crate's root first. */
bool workspace_find_crate(struct workspace *workspace, const char *program, struct crate **crate,
                          struct error *error)
{
    const char *list = arena_format(&workspace->sources.arena, "%s.d", program);
    struct stat build;
    char *text = workspace->root && stat(list, &build) == 0 ? source_read(list) : NULL;
    char *rule = text ? strstr(text, ": ") : NULL;
    const char *source = NULL;
    if (rule) {
        rule++;
        source = next_source(workspace, &rule);
    }
    *crate = source ? crate_at(workspace, source) : NULL;
    if (*crate)
        mentions_index(*crate);
    /* Tests may well rewrite the data files that they include. */
    while (*crate && source && !(strstr(path_base(source), ".rs") && is_newer(source, &build)))
        source = next_source(workspace, &rule);
    free(text);
    return !*crate || !source ||
           error_set(error,
                     "%s has changed since %s was built; name a command that builds the tests, "
                     "such as cargo test, and edit nothing while it runs",
                     source, path_base(program));
}

bool workspace_holds(const struct workspace *workspace, const struct source_file *file)
{
    return starts_with(file->path, workspace->root) && file->path[strlen(workspace->root)] == '/';
}
