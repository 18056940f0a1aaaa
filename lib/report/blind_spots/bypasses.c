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
    /* A blind spot says already that it has no names, and std's code would be among these. */
    if (!*function && image->host & HOST_RUST && image->host & HOST_STRIPPED &&
        module->record->head.flags & MODULE_MAIN)
        return true;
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

/* Node's other threads run no script, so its own loops over environ are the main thread's. */
static bool is_node_without_workers(const struct image *image, const struct module *module)
{
    if (!text_is_one_of(path_base(module_path(module->record)), "node libnode.*"))
        return false;
    VEC_EACH (thread, image->threads) {
        const struct record_thread_start *start = (*thread)->start;
        for (uint32_t i = 0; start && i < start->frame_count; i++) {
            const char *function = names_function(image, start_frames(start)[i], start->head.seq);
            if (function && starts_with(function, "node::worker::"))
                return false;
        }
    }
    return true;
}

static const struct wording {
    const char *deed;
    const char *change;
    const char *advice;
} wordings[] = {
    [BYPASS_ENVIRON] = {"uses `environ` itself", "the environment",
                        "keep the two apart, or read it with getenv"},
    [BYPASS_SYSTEM_CALL] = {"makes system calls without libc", "the folder or the umask",
                            "reruns try only one changed folder against it"},
};

static void assess_module(struct report *report, const struct image *image,
                          const struct module *module, enum bypass kind)
{
    const struct wording *words = &wordings[kind];
    const char *file = path_base(module_path(module->record));
    const char *line = symbols_bypasses(module->file, kind);
    if (line && strcmp(line, BYPASSES_UNKNOWN) == 0) {
        assurance_limit(report, LISTED,
                        "%s is gone, or is not for x86-64 or arm64, so it was not searched for "
                        "code that %s, and %s is changed among threads",
                        file, words->deed, words->change);
        return;
    }
    while (line && *line) {
        int length = (int)strcspn(line, "\n");
        const char *function = arena_format(&report->arena, "%.*s", length, line);
        line += length + (line[length] != '\0');
        if (kind == BYPASS_ENVIRON && is_accounted_for(image, module, function))
            continue;
        assurance_limit(
            report, LISTED, "%s%s%s %s, which is not seen, and %s is changed among threads; %s",
            function, length ? " in " : "", file, words->deed, words->change, words->advice);
        return;
    }
}

void bypasses_assess(struct report *report, const struct image *image)
{
    /* Go has a blind spot of its own. */
    if (!image->threaded || image->host & HOST_GO)
        return;
    struct changes changes = changes_among_threads(image);
    VEC_EACH (module, image->modules) {
        if (changes.of_variables && !is_node_without_workers(image, module))
            assess_module(report, image, module, BYPASS_ENVIRON);
        if (changes.of_files)
            assess_module(report, image, module, BYPASS_SYSTEM_CALL);
    }
}

void bypasses_search(const struct image *image)
{
    struct changes changes = changes_among_threads(image);
    VEC_EACH (module, image->modules) {
        if (changes.of_variables)
            symbols_bypasses(module->file, BYPASS_ENVIRON);
        if (changes.of_files)
            symbols_bypasses(module->file, BYPASS_SYSTEM_CALL);
    }
}
