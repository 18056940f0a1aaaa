#include "fix/dependencies.h"

#include <string.h>

#include "fix/cargo_command.h"
#include "fix/mirror.h"
#include "launch/cargo_metadata.h"
#include "launch/process.h"
#include "launch/sandbox/trees.h"

static bool read_once(struct dependencies *dependencies, const struct workspace *workspace,
                      const char *named, struct error *error)
{
    VEC_EACH (known, dependencies->files) {
        if (strcmp((*known)->named, named) == 0)
            return true;
    }
    struct arena *arena = &dependencies->arena;
    char *real = realpath(named, NULL), *text = source_read(named);
    struct cargo_file file = {named,
                              {.path = arena_text(arena, real), .text = arena_text(arena, text)}};
    free(real);
    free(text);
    if (!file.source.path || !file.source.text)
        return error_set(error, "cannot read %s, which a new dependency would change", named);
    if (!workspace_holds(workspace, &file.source))
        return error_set(error, "%s lies outside the workspace, so no dependency can be added",
                         file.source.path);
    VEC_PUSH(dependencies->files, arena_copy(arena, &file, 1, sizeof file));
    return true;
}

/* cargo runs in the real folder, since it looks for its settings and its toolchain from there. */
static bool run_cargo_add(struct dependencies *dependencies, const struct dependency *wanted,
                          const char *mirror, struct error *error)
{
    char *const *command = dependencies->command;
    size_t start = cargo_command_start(command);
    VEC(const char *) words = {0};
    VEC_PUSH(words, start ? command[0] : cargo_program());
    if (start > 1)
        VEC_PUSH(words, command[1]);
    const char *always[] = {"add",
                            "--dev",
                            "--quiet",
                            "--color=never",
                            wanted->name,
                            "--manifest-path",
                            arena_format(&dependencies->arena, "%s%s", mirror, wanted->manifest)};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        VEC_PUSH(words, always[i]);
    if (wanted->feature)
        VEC_PUSH(words, arena_format(&dependencies->arena, "--features=%s", wanted->feature));
    if (cargo_command_has(command, "--offline") || cargo_command_has(command, "--frozen"))
        VEC_PUSH(words, "--offline");
    VEC_PUSH(words, NULL);

    struct process_request request = {
        .arguments = (char *const *)(uintptr_t)words.items, .environment = environ, .quiet = true};
    struct process_result result = {0};
    bool added = process_run(&request, &result, error) &&
                 (!result.status ||
                  error_set(error, "`cargo add --dev %s` failed: %s", wanted->name, result.output));
    free(result.output);
    VEC_FREE(words);
    return added;
}

static void take_changes(struct dependencies *dependencies, const char *mirror, struct patch *patch)
{
    VEC_EACH (file, dependencies->files) {
        char *text =
            source_read(arena_format(&dependencies->arena, "%s%s", mirror, (*file)->named));
        if (text && strcmp(text, (*file)->source.text) != 0)
            VEC_PUSH(patch->files, (struct changed_file){&(*file)->source, text});
        else
            free(text);
    }
}

bool dependencies_add(struct dependencies *dependencies, const struct workspace *workspace,
                      struct patch *patch, struct error *error)
{
    if (!patch->dependencies.count)
        return true;
    struct arena *arena = &dependencies->arena;
    const char *mirror = arena_format(arena, "%s/mirror", dependencies->scratch);
    bool done = read_once(dependencies, workspace,
                          arena_format(arena, "%s/Cargo.lock", workspace->root), error);
    VEC_EACH (wanted, patch->dependencies)
        done = done && read_once(dependencies, workspace, wanted->manifest, error);
    /* By now the real files may show an earlier patch. */
    VEC_EACH (file, dependencies->files)
        done = done && mirror_add(mirror, (*file)->named, (*file)->source.text, error);
    VEC_EACH (wanted, patch->dependencies)
        done = done && run_cargo_add(dependencies, wanted, mirror, error);
    if (done)
        take_changes(dependencies, mirror, patch);
    tree_remove(mirror);
    return done;
}

void dependencies_free(struct dependencies *dependencies)
{
    VEC_FREE(dependencies->files);
    arena_free(&dependencies->arena);
}
