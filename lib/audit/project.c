#include "audit/project.h"

#include "analysis/hosts/rust_frames.h"
#include "analysis/model/names.h"
#include "audit/rust/sources.h"
#include "rerun/recording.h"

static const char *real_path(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *kept = arena_text(arena, real);
    free(real);
    return kept;
}

/* Where cargo begins to look for its workspace. */
static const char *manifest_folder(struct arena *arena, const char *folder, const char *command)
{
    static const char option[] = " --manifest-path";
    const char *path = strstr(command, option);
    if (!path)
        return folder;
    path += strlen(option);
    path += strspn(path, " ='\"");
    const char *name = strstr(path, "Cargo.toml");
    const char *named = real_path(arena, arena_format(arena, "%s/%.*s", *path == '/' ? "" : folder,
                                                      name ? (int)(name - path) : 0, path));
    return named ? named : folder;
}

/* What the runs show of a cargo workspace. */
struct clues {
    bool ran_rust;
    const char *cargos_folder;
    const char *above_target; /* of a program that ran */
};

static struct clues find_clues(struct arena *arena, const struct analysis *analysis)
{
    struct clues clues = {0};
    const struct recording *recording;
    for (size_t i = 0; (recording = analysis_recording_at(analysis, i)); i++) {
        VEC_EACH (image, recording->model->images) {
            const char *program = (*image)->executable, *target = strstr(program, "/target/");
            bool is_cargo = strcmp(path_base(program), "cargo") == 0;
            if (is_cargo && !clues.cargos_folder)
                clues.cargos_folder = real_path(arena, image_folder((*image)->record));
            if (target && !clues.above_target)
                clues.above_target =
                    real_path(arena, arena_format(arena, "%.*s", (int)(target - program), program));
            clues.ran_rust |= is_cargo || (*image)->host & HOST_RUST;
        }
    }
    return clues;
}

/* A Rust program with one thread leaves no mark of its language, but its place may tell. */
static const char *find_workspace(struct project *project, struct clues clues, const char *folder,
                                  const char *command)
{
    struct arena *arena = project->arena;
    if (!folder || !(clues.ran_rust || clues.above_target))
        return NULL;
    if (!project->has_moved && clues.cargos_folder)
        folder = clues.cargos_folder;
    const char *root = rust_sources_find_root(arena, manifest_folder(arena, folder, command));
    return root || !clues.above_target ? root : rust_sources_find_root(arena, clues.above_target);
}

void project_open(struct project *project, struct arena *arena, const struct analysis *analysis,
                  const struct report *report, const char *source_root)
{
    *project = (struct project){.arena = arena, .options.source_root = source_root};
    project->labels = (struct labels){.report = report, .options = &project->options};
    project->tree = source_tree_open(&project->labels);
    project->checkout = arena_text(arena, source_tree_root(project->tree));

    const struct report_run *run = &report->runs.items[0];
    const char *folder = real_path(arena, run->folder);
    project->has_moved = !folder || (source_root && strcmp(folder, source_root) != 0 &&
                                     !path_below(folder, source_root));
    if (project->has_moved)
        folder = source_root ? source_root : real_path(arena, ".");
    struct clues clues = find_clues(arena, analysis);
    const char *workspace = find_workspace(project, clues, folder, run->command);
    project->ran_rust = clues.ran_rust;
    project->is_cargos = workspace;
    project->root = workspace ? workspace : project->checkout;
    /* Outside git, the checkout was taken to be the folder where the command started. */
    if (!source_root && !path_below(project->root, project->checkout)) {
        project->options.source_root = project->checkout = project->root;
        source_tree_close(project->tree);
        project->tree = source_tree_open(&project->labels);
    }
}

void project_close(struct project *project)
{
    source_tree_close(project->tree);
    arena_free(&project->labels.arena);
    map_free(&project->paths);
}

struct source_line project_line_at(const struct project *project, const char *path, unsigned line,
                                   unsigned column)
{
    path = arena_text(project->arena, path);
    const char *below = path_below(path, project->root);
    return (struct source_line){path, below ? below : path, line, column, NULL};
}

static const char *path_today(struct project *project, const char *recorded)
{
    struct arena *arena = project->arena;
    const char *path = project->has_moved || *recorded != '/' ? NULL : real_path(arena, recorded);
    const char *below = path ? NULL : source_tree_path(project->tree, recorded);
    if (!below)
        return path ? path : recorded;
    /* Where the checkout has moved, the path may be from the workspace and not from the top. */
    path = real_path(arena, arena_format(arena, "%s/%s", project->root, below));
    return path ? path : arena_format(arena, "%s/%s", source_tree_root(project->tree), below);
}

struct source_line project_line_of(struct project *project, const struct frame *frame)
{
    struct source_line place = {0};
    if (frame && frame->file && frame->line) {
        void **path = map_place(&project->paths, frame->file, strlen(frame->file));
        if (!*path)
            *path = arena_text(project->arena, path_today(project, frame->file));
        place = project_line_at(project, *path, frame->line, frame->column);
    }
    if (frame)
        place.function = frame->function || place.path
                             ? frame->function
                             : arena_text(project->arena, labels_place(&project->labels, frame));
    return place;
}

/* No code of the user's is inlined into these, so their names will do. */
static bool is_leaf_of_std(const char *function)
{
    return text_is_one_of(function + (*function == '<'),
                          "std::env::* std::sys::env::* std::sys::pal::* std::sys::helpers::* "
                          "std::sys::net::* std::sys::process::* std::sys::thread::* std::net::* "
                          "std::process::* test::__rust_begin_short_backtrace*") ||
           strstr(function, " as std::net::");
}

/* Past the user's innermost line, all that one of these can hide is a caller that was inlined. */
static bool is_plumbing(const char *function)
{
    return rust_is_standard(function) || starts_with(function + (*function == '<'), "tokio::");
}

/* Most of an audit's time would go into the debug information of libc and of Rust's std. */
static struct stack stack_at(const struct image *image, const uint64_t *frames, size_t depth,
                             uint32_t seq)
{
    VEC(struct frame) all = {0};
    bool has_line = false;
    for (size_t i = 0; i < depth; i++) {
        const struct module *module = image_module(image, frames[i] - 1, seq);
        if (module && module->record->head.flags & MODULE_LIBC)
            continue;
        const char *function = names_function(image, frames[i], seq);
        size_t count = 1;
        const struct frame leaf = {.function = function};
        const struct frame *found =
            function && (is_leaf_of_std(function) || (has_line && is_plumbing(function)))
                ? &leaf
                : names_stack(image, frames + i, 1, seq, &count);
        for (size_t f = 0; f < count; f++) {
            VEC_PUSH(all, found[f]);
            has_line |= frame_is_users_line(&found[f]);
        }
        if (function && strstr(function, "__rust_begin_short_backtrace"))
            break;
    }
    struct stack stack = {arena_copy(&image->model->arena, all.items, all.count, sizeof *all.items),
                          all.count};
    VEC_FREE(all);
    return stack;
}

struct stack stack_of_access(const struct access *access)
{
    struct stack stack =
        stack_at(access->thread->image, access->frames, access->depth, access->seq);
    /* A thread's routine that ends in a tail call leaves no frame. */
    if (!stack.depth)
        stack.frames = names_access_stack(access, &stack.depth);
    return stack;
}

struct stack stack_of_start(const struct thread *thread)
{
    for (; thread->start; thread = thread->parent) {
        const struct record_thread_start *start = thread->start;
        struct stack stack =
            stack_at(thread->image, start_frames(start), start->frame_count, start->head.seq);
        if (stack_users_line(stack))
            return stack;
    }
    return (struct stack){0};
}

const struct frame *stack_users_line(struct stack stack)
{
    for (size_t i = 0; i < stack.depth; i++) {
        if (frame_is_users_line(&stack.frames[i]))
            return &stack.frames[i];
    }
    return NULL;
}

const char *stack_find(struct stack stack, const char *part)
{
    for (size_t i = stack.depth; i-- > 0;) {
        if (stack.frames[i].function && strstr(stack.frames[i].function, part))
            return stack.frames[i].function;
    }
    return NULL;
}
