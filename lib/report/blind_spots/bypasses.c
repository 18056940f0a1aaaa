#include "report/blind_spots/bypasses.h"

#include "analysis/model/names.h"
#include "report/blind_spots/assurance.h"

struct changes {
    bool of_variables;
    bool of_files; /* the folder or the umask */
};

static struct changes changes_among_threads(const struct image *image)
{
    struct changes changes = {0};
    VEC_EACH (each, image->accesses) {
        const struct access *write = *each;
        if (write->kind != ACCESS_KIND_WRITE || write->record->effect == EFFECT_NONE ||
            !access_is_concurrent(write))
            continue;
        if (op_writes_variable(write->op))
            changes.of_variables |= (write->flags & ACCESS_AMONG_THREADS) != 0;
        else
            changes.of_files |= !resource_is_variable(write->name);
    }
    return changes;
}

/* Passing environ to a child is a read that is seen, and so is a loop that reruns try. */
static bool is_accounted_for(const struct image *image, const struct module *module,
                             const char *function)
{
    VEC_EACH (each, image->wide_accesses) {
        const struct access *access = *each;
        if (access_is_guessed(access) && module->record->head.flags & MODULE_MAIN)
            return true;
        for (uint32_t i = 0; access->kind == ACCESS_KIND_CHILD && i < access->depth && i < 2; i++) {
            const char *caller = names_function(image, access->frames[i], access->seq);
            if (caller && strcmp(caller, function) == 0)
                return true;
        }
    }
    return false;
}

/* "list_all in libplugin.so", or NULL. */
static const char *find_user(struct arena *arena, const struct image *image,
                             const struct module *module, enum bypass kind)
{
    const char *path = path_base(module_path(module->record));
    for (const char *line = symbols_bypasses(module->file, kind); line && *line;) {
        int length = (int)strcspn(line, "\n");
        const char *function = arena_format(arena, "%.*s", length, line);
        if (kind != BYPASS_ENVIRON || !is_accounted_for(image, module, function))
            return length ? arena_format(arena, "%s in %s", function, path) : path;
        line += length + (line[length] != '\0');
    }
    return NULL;
}

void bypasses_assess(struct report *report, const struct image *image)
{
    /* Go has a blind spot of its own. */
    if (!image->threaded || image->host & HOST_GO)
        return;
    struct changes changes = changes_among_threads(image);
    struct arena *arena = &report->arena;
    VEC_EACH (module, image->modules) {
        const char *user =
            changes.of_variables ? find_user(arena, image, module, BYPASS_ENVIRON) : NULL;
        if (user)
            assurance_limit(report, LISTED,
                            "%s uses `environ` itself, which is not seen, and the environment is "
                            "changed among threads; keep the two apart, or read it with getenv",
                            user);
        user = changes.of_files ? find_user(arena, image, module, BYPASS_SYSTEM_CALL) : NULL;
        if (user)
            assurance_limit(report, LISTED,
                            "%s makes system calls on paths without libc, which are not seen, and "
                            "the folder or the umask is changed among threads; reruns try only one "
                            "changed folder against them",
                            user);
    }
}

void bypasses_search(const struct image *image)
{
    struct changes changes = changes_among_threads(image);
    VEC_EACH (module, image->modules) {
        if (changes.of_variables)
            symbols_bypasses(module->file, BYPASS_ENVIRON);
    }
}
