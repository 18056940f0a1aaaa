#include "patch/fallback.h"

#include "patch/restoring.h"
#include "report/findings/finding.h"
#include "trace/word_list.h"

static bool is_guards_read(const struct races *races, const struct access *read)
{
    struct touch touch = touch_of_access(read);
    struct report_access described = describe_touch(races->locksets, &touch, false, true);
    for (size_t i = 0; i < described.depth; i++) {
        if (described.stack[i].function && restoring_is_own_function(described.stack[i].function))
            return true;
    }
    return false;
}

static bool reads_inherited(const struct races *races, const struct resource *resource,
                            const struct party *test)
{
    const struct history *history = histories_find(&races->histories, resource->name);
    VEC_EACH (each, resource->accesses) {
        const struct access *access = *each;
        if (access->test == test && access->kind == ACCESS_KIND_READ &&
            (!op_is_getenv(access->op) ||
             (access->value != VALUE_UNSET && (!history || access->value == history->initial))) &&
            !is_guards_read(races, access))
            return true;
    }
    return false;
}

/* Whether TEST's threads, and all that may work for it, have ended with FLAG. */
static bool keeps_to(enum thread_flag flag, const struct image *image, const struct party *test)
{
    VEC_EACH (each, image->threads) {
        const struct thread *thread = *each;
        bool may_serve_it = thread->test == test || (thread->start && !thread->test) ||
                            thread_may_outlive_test(thread);
        if (may_serve_it && !(thread->end && thread->end->flags & flag))
            return false;
    }
    return test->head->start && !test->head->span_start;
}

/* Whether it has no way to the user's data, whatever it reads. What it caches, another may use. */
static bool is_confined(const struct races *races, const struct party *test)
{
    VEC_EACH (each, races->image->accesses) {
        const struct access *access = *each;
        if (access->test == test &&
            (access->kind == ACCESS_KIND_CHILD || access_is_in_once(races->locksets, access)))
            return false;
    }
    VEC_EACH (module, races->image->modules) {
        if (symbols_bypasses(module->file, BYPASS_SYSTEM_CALL))
            return false;
    }
    return keeps_to(THREAD_STAYED_INSIDE, races->image, test);
}

/* The umask, std's own settings and the temporary folder lead to nothing that a user keeps. The
 * working folder is the checkout, whose files the sandbox sees, but one of them may name a server.
 */
static bool may_lead_to_users_data(const char *resource, const struct image *image,
                                   const struct party *test)
{
    if (strcmp(resource, RESOURCE_FOLDER) == 0)
        return !keeps_to(THREAD_NEVER_CONNECTED, image, test);
    return !text_is_one_of(resource, RESOURCE_UMASK " RUST_BACKTRACE RUST_LIB_BACKTRACE "
                                                    "RUST_MIN_STACK TMPDIR");
}

/* What of the user's it finds, or NULL. */
static const char *means_of(const struct races *races, const struct party *test,
                            struct arena *arena)
{
    const char *means = NULL;
    VEC_EACH (access, races->image->wide_accesses) {
        if ((*access)->test == test && (*access)->kind == ACCESS_KIND_CHILD)
            return "your own values in a child process";
        if ((*access)->test == test && (*access)->kind == ACCESS_KIND_READ)
            means = "any of your own values";
    }
    VEC_EACH (resource, races->image->resources) {
        const char *name = (*resource)->name;
        if (!means && reads_inherited(races, *resource, test) &&
            may_lead_to_users_data(name, races->image, test))
            means = arena_format(arena, "your own value of %s", texts_resource(name));
    }
    return means;
}

const char *fallback_find(const char *leftover, bool is_cached, const struct races *races,
                          const struct party *test, struct arena *arena)
{
    const char *means = means_of(races, test, arena);
    if (!means || (!is_cached && is_confined(races, test)))
        return NULL;
    return arena_format(arena, "%s may fall back on %s unless another test leaves %s behind",
                        test->name, means, texts_resource(leftover));
}
