#include "output/source_tree.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text_file.h"

struct source_file {
    const char *path; /* relative to the root, or NULL */
    bool read;
    const char **lines;
    size_t line_count;
};

struct source_tree {
    struct labels *labels;
    const char *root;
    struct map files;
};

static bool exists(struct arena *arena, const char *folder, const char *name)
{
    return access(arena_format(arena, "%s/%s", folder, name), F_OK) == 0;
}

static const char *resolve(struct arena *arena, const char *path)
{
    char *resolved = path ? realpath(path, NULL) : NULL;
    const char *kept = arena_text(arena, resolved);
    free(resolved);
    return kept;
}

static const char *find_root(struct labels *labels)
{
    if (labels->options->source_root)
        return labels->options->source_root;
    const char *folder = NULL;
    VEC_EACH (run, labels->report->runs)
        folder = folder ? folder : resolve(&labels->arena, run->folder);
    folder = folder ? folder : resolve(&labels->arena, ".");
    if (!folder)
        return ".";
    char *above = arena_text(&labels->arena, folder);
    for (char *slash; (slash = strrchr(above, '/')); *slash = '\0')
        if (exists(&labels->arena, above, ".git"))
            return above;
    return folder;
}

struct source_tree *source_tree_open(struct labels *labels)
{
    struct source_tree *tree = must_allocate(1, sizeof *tree);
    tree->labels = labels;
    tree->root = find_root(labels);
    return tree;
}

void source_tree_close(struct source_tree *tree)
{
    map_free(&tree->files);
    free(tree);
}

const char *source_tree_root(const struct source_tree *tree)
{
    return tree->root;
}

/* Without "." and "..", which debug information has wherever a build ran in a subfolder. */
static const char *tidy(struct arena *arena, const char *file)
{
    char *rest = arena_text(arena, file);
    char *tidied = arena_allocate(arena, strlen(file) + 2, 1);
    char *end = tidied;
    while (rest) {
        const char *part = strsep(&rest, "/");
        if (strcmp(part, "..") == 0) {
            char *slash = strrchr(tidied, '/');
            end = slash ? slash : tidied;
            *end = '\0';
        } else if (*part && strcmp(part, ".") != 0) {
            end = stpcpy(stpcpy(end, "/"), part);
        }
    }
    return tidied + (*file != '/' && *tidied);
}

static const char *locate(struct source_tree *tree, const char *recorded)
{
    struct arena *arena = &tree->labels->arena;
    const char *file = tidy(arena, recorded);
    const char *below = path_below(file, tree->root);
    const char *resolved = resolve(arena, file);
    if (!below && resolved)
        below = path_below(resolved, tree->root);
    if (below || *file != '/')
        return below ? below : file;

    /* The checkout has moved: take the longest tail of the path that exists in it. A bare file
     * name is too weak a match, unless the file lay in the run's own folder. */
    const char *in_folder = labels_path(tree->labels, file);
    for (const char *slash = file; slash; slash = strchr(slash + 1, '/')) {
        const char *tail = slash + 1;
        if (*tail && (strchr(tail, '/') || tail == in_folder) && exists(arena, tree->root, tail))
            return tail;
        if (tail == in_folder)
            return tail;
    }
    return NULL;
}

static struct source_file *file_for(struct source_tree *tree, const char *file)
{
    void **place = map_place(&tree->files, file, strlen(file));
    if (!*place) {
        struct source_file *found = arena_allocate(&tree->labels->arena, 1, sizeof *found);
        found->path = locate(tree, file);
        *place = found;
    }
    return *place;
}

const char *source_tree_path(struct source_tree *tree, const char *file)
{
    return file && *file ? file_for(tree, file)->path : NULL;
}

/* A trace can name any path, and a page gets passed around: keys and .env files must stay out. */
static bool is_source_code(const char *path)
{
    static const char *const endings[] = {".rs",  ".c",  ".h",   ".cc",    ".cpp",
                                          ".cxx", ".hh", ".hpp", ".hxx",   ".go",
                                          ".m",   ".mm", ".zig", ".swift", ".py"};
    const char *dot = strrchr(path_base(path), '.');
    struct stat status;
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if (strcmp(dot, endings[i]) == 0)
            return stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return false;
}

static void read_lines(struct source_tree *tree, struct source_file *file)
{
    struct arena *arena = &tree->labels->arena;
    const char *path = resolve(arena, arena_format(arena, "%s/%s", tree->root, file->path));
    if (!path || !path_below(path, tree->root) || !is_source_code(path))
        return;
    struct error ignored;
    char *text = text_file_read(path, &ignored);
    if (text)
        file->lines = inert_lines(arena, text, &file->line_count);
    free(text);
}

const char *source_tree_line(struct source_tree *tree, const char *file, unsigned number)
{
    if (!source_tree_path(tree, file))
        return NULL;
    struct source_file *found = file_for(tree, file);
    if (!found->read)
        read_lines(tree, found);
    found->read = true;
    return number && number <= found->line_count ? found->lines[number - 1] : NULL;
}

const struct frame *source_tree_frame(struct source_tree *tree, const struct report_access *access)
{
    for (size_t i = 0; i < access->depth; i++) {
        const struct frame *frame = &access->stack[i];
        if (frame->is_user && frame->line && source_tree_path(tree, frame->file))
            return frame;
    }
    return NULL;
}

/* Whether FUNCTION is TEST's, or a closure in it. */
static bool is_function_of(const char *function, const char *test)
{
    const char *found = strstr(function, test);
    return found && (found == function || found[-1] == ':') &&
           (!found[strlen(test)] || found[strlen(test)] == ':');
}

/* A pull request shows the test's own line, and not that of an old helper which it calls. */
static const struct frame *test_frame(struct source_tree *tree, const struct report_access *access)
{
    const struct frame *outermost = NULL;
    for (size_t i = 0; i < access->depth; i++) {
        const struct frame *frame = &access->stack[i];
        if (!frame->is_user || !frame->line || !source_tree_path(tree, frame->file))
            continue;
        if (access->test && frame->function && is_function_of(frame->function, access->test))
            return frame;
        outermost = frame;
    }
    return outermost;
}

const struct frame *source_tree_anchor(struct source_tree *tree, const struct finding *finding)
{
    const struct frame *first = finding->newcomer ? test_frame(tree, finding->newcomer) : NULL;
    if (first)
        return first;
    for (size_t i = 0; i < finding->access_count; i++) {
        const struct frame *frame = source_tree_frame(tree, &finding->accesses[i]);
        if (frame && !finding->accesses[i].locks.count)
            return frame;
        first = first ? first : frame;
    }
    return first;
}
