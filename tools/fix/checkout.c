#include "fix/checkout.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/usage.h"
#include "fix/journal.h"
#include "fix/watchdog.h"
#include "fix/whole_file.h"

bool checkout_open(struct checkout *checkout, const char *root, struct error *error)
{
    checkout->root_fd = open(root, O_RDONLY | O_CLOEXEC);
    if (checkout->root_fd < 0)
        return error_set(error, "cannot open %s: %s", root, strerror(errno));
    checkout->root = root;
    if (flock(checkout->root_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, "another `envrace fix --apply` is at work in %s", root);
    size_t restored = 0;
    if (!journal_take_back(root, &restored, error))
        return false;
    if (restored)
        complain("envrace fix", "took back the unproved patch of a run that was killed");
    return watchdog_start(root, error);
}

static const char *text_in(const struct patch *patch, const struct source_file *source)
{
    VEC_EACH (file, patch->files) {
        if (file->source == source)
            return file->text;
    }
    return source->text;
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
    return whole_file_replace(path, expected, text, error);
}

static journal_entries changes_to_show(const struct patch *written, const struct patch *patch)
{
    journal_entries changes = {0};
    VEC_EACH (file, patch->files)
        VEC_PUSH(changes,
                 (struct journal_entry){file->source, text_in(written, file->source), file->text});
    VEC_EACH (file, written->files) {
        if (text_in(patch, file->source) == file->source->text)
            VEC_PUSH(changes, (struct journal_entry){file->source, file->text, file->source->text});
    }
    return changes;
}

static bool make_changes(struct checkout *checkout, const journal_entries *changes,
                         struct error *error)
{
    struct patch written = {0};
    bool all_made = true;
    VEC_EACH (change, *changes) {
        bool made = replace(change->source->path, change->before, change->after, error);
        const char *text = made ? change->after : change->before;
        if (strcmp(text, change->source->text) != 0)
            VEC_PUSH(written.files, (struct changed_file){change->source, must_copy(text)});
        all_made &= made;
    }
    patch_free(&checkout->written);
    checkout->written = written;
    checkout->was_changed |= written.files.count > 0;
    return all_made;
}

bool checkout_show(struct checkout *checkout, const struct patch *patch, struct error *error)
{
    journal_entries changes = changes_to_show(&checkout->written, patch);
    /* The last journal covers the way back, which must not need room on the disk. */
    bool shown = (!patch->files.count || journal_write(checkout->root, &changes, error)) &&
                 make_changes(checkout, &changes, error);
    VEC_FREE(changes);
    return shown;
}

bool checkout_keep(struct checkout *checkout, struct error *error)
{
    return !checkout->root || journal_remove(checkout->root, error);
}

void checkout_close(struct checkout *checkout)
{
    watchdog_finish();
    if (checkout->root)
        close(checkout->root_fd);
    patch_free(&checkout->written);
}
