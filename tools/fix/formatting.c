#include "fix/formatting.h"

#include <string.h>
#include <sys/stat.h>

#include "fix/whole_file.h"
#include "launch/process.h"

struct formatter {
    const char *folder; /* rustfmt looks for its settings from there */
    char *edition;
    char *input;
    char *output;
};

/* NULL if rustfmt fails. On its standard input, it leaves the file's modules alone. */
static char *format(const struct formatter *formatter, const char *text)
{
    static char shell[] = "sh", option[] = "-c",
                script[] = "exec \"${RUSTFMT:-rustfmt}\" --edition \"$0\" <\"$1\" >\"$2\"";
    char *arguments[] = {
        shell, option, script, formatter->edition, formatter->input, formatter->output, NULL};
    struct process_request request = {
        .arguments = arguments, .environment = environ, .folder = formatter->folder, .quiet = true};
    struct process_result result = {0};
    struct error ignored;
    bool ran =
        whole_file_create(formatter->input, S_IRUSR | S_IWUSR, text, strlen(text), &ignored) &&
        process_run(&request, &result, &ignored) && !result.status;
    free(result.output);
    return ran ? source_read(formatter->output) : NULL;
}

static int edition_of(const struct workspace *workspace, const struct source_file *file)
{
    VEC_EACH (crate, workspace->crates) {
        if (crate_has_file(crate, file))
            return crate->edition;
    }
    return 0;
}

void formatting_keep(struct patch *patch, const struct workspace *workspace, const char *scratch)
{
    struct arena arena = {0};
    VEC_EACH (file, patch->files) {
        const char *path = file->source->path;
        struct formatter formatter = {
            arena_format(&arena, "%.*s", (int)(path_base(path) - path), path),
            arena_format(&arena, "%d", edition_of(workspace, file->source)),
            arena_format(&arena, "%s/unformatted", scratch),
            arena_format(&arena, "%s/formatted", scratch)};
        char *old = format(&formatter, file->source->text);
        char *text =
            old && !strcmp(old, file->source->text) ? format(&formatter, file->text) : NULL;
        if (text) {
            free(file->text);
            file->text = text;
        }
        free(old);
    }
    arena_free(&arena);
}
