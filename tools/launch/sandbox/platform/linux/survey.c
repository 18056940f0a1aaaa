#include "launch/sandbox/platform/linux/survey.h"

#include <string.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "launch/sandbox/platform/linux/namespaces.h"
#include "launch/sandbox/platform/linux/watch.h"
#include "launch/sandbox/trees.h"

struct survey {
    struct journal *journal;
    const char *folder;
    const char *upper;
};

static struct entry *note(struct journal *journal, const char *path)
{
    struct entry *entry = journal_layered_entry(journal, path);
    if (entry && !entry->deed.time)
        entry->deed.time = (uint64_t)clock_of_traces();
    return entry;
}

static bool note_hidden(void *journal, const char *path)
{
    note(journal, path);
    return true;
}

/* A removal leaves a device in the layer. A folder that was removed and made anew is opaque. */
static bool visit(void *context, const char *layered)
{
    const struct survey *survey = context;
    char *path = must_format("%s%s", survey->folder, layered + strlen(survey->upper));
    struct stat status, real;
    if (lstat(layered, &status) == 0 && lstat(path, &real) == 0) {
        char mark = 0;
        struct entry *entry;
        if (!S_ISDIR(status.st_mode) || !S_ISDIR(real.st_mode)) {
            note(survey->journal, path);
        } else if (getxattr(layered, "user.overlay.opaque", &mark, 1) < 0 || mark != 'y') {
            folder_all(layered, visit, context);
        } else if ((entry = note(survey->journal, path))) {
            entry->was_removed = true;
            folder_all(path, note_hidden, survey->journal);
        }
    }
    free(path);
    return true;
}

void survey_layers(struct sandbox *sandbox)
{
    const struct overlays *overlays = &sandbox->watch->overlays;
    struct arena *arena = &sandbox->journal.arena;
    for (size_t i = 0; i < overlays->folders.count; i++) {
        struct survey survey = {&sandbox->journal, overlays->folders.items[i],
                                arena_format(arena, "/proc/self/fd/%d/" UPPER_LAYER_NAME,
                                             overlays->layers, (int)sandbox->command, i)};
        folder_all(survey.upper, visit, &survey);
    }
}
