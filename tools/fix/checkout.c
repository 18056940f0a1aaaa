#include "fix/checkout.h"

#include <string.h>

#include "output_file.h"

static const char *text_in(const struct patch *patch, const struct source_file *source)
{
    VEC_EACH (file, patch->files) {
        if (file->source == source)
            return file->text;
    }
    return source->text;
}

static void write_text(FILE *out, void *text)
{
    fputs(*(const char **)text, out);
}

/* The file gets a new time even when it is put back, so that cargo builds it again. */
static bool replace(const char *path, const char *expected, const char *text, struct error *error)
{
    if (strcmp(expected, text) == 0)
        return true;
    char *found = source_read(path);
    bool untouched = found && strcmp(found, expected) == 0;
    free(found);
    if (!untouched)
        return error_set(error, "%s was edited while envrace worked on it, so it is left as it is",
                         path);
    return output_file_write_file(path, write_text, &text, error);
}

static bool show_file(const struct checkout *checkout, const struct source_file *source,
                      const char *text, struct patch *written, struct error *error)
{
    const char *before = text_in(&checkout->written, source);
    bool shown = replace(source->path, before, text, error);
    if (strcmp(shown ? text : before, source->text) != 0)
        VEC_PUSH(written->files, (struct changed_file){source, must_copy(shown ? text : before)});
    return shown;
}

bool checkout_show(struct checkout *checkout, const struct patch *patch, struct error *error)
{
    struct patch written = {0};
    bool shown = true;
    VEC_EACH (file, patch->files)
        shown &= show_file(checkout, file->source, file->text, &written, error);
    VEC_EACH (file, checkout->written.files) {
        if (text_in(patch, file->source) == file->source->text)
            shown &= show_file(checkout, file->source, file->source->text, &written, error);
    }
    patch_free(&checkout->written);
    checkout->written = written;
    checkout->was_changed |= written.files.count > 0;
    return shown;
}
