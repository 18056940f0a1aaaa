#include "report/blind_spots/untraced.h"

#include <unistd.h>

#include "analysis/model/children.h"
#include "report/blind_spots/assurance.h"
#include "symbols/loadable.h"
#include "trace/cargo_names.h"

bool untraced_is_test_binary(const char *path)
{
    return is_cargo_test_name(path_base(path)) || executable_holds_libtest(path);
}

/* The latest kill() of the run, by its first argument. */
static struct map find_signals(const struct model *model)
{
    struct map signals = {0};
    for (size_t i = 0; i < model->records->count; i++) {
        const struct record_signal *signal = (const void *)model->records->items[i];
        if (signal->head.type != RECORD_SIGNAL)
            continue;
        const struct record_signal **latest =
            (void *)map_place(&signals, &signal->target, sizeof signal->target);
        if (!*latest || (*latest)->head.time < signal->head.time)
            *latest = signal;
    }
    return signals;
}

static bool was_sent(const struct map *signals, uint32_t target, const struct access *after)
{
    const struct record_signal *signal = map_get(signals, &target, sizeof target);
    return signal && signal->head.time >= after->record->head.time;
}

/* The child itself, or a process group that it or one of its ancestors may lead. A forked child can
 * be sent its signal before it gets as far as exec. */
static bool was_signalled(const struct map *signals, const struct access *start)
{
    uint32_t child = start->child_pid;
    for (; start; start = start->thread->image->started_by) {
        uint32_t pid = start->child ? start->child->record->pid : start->child_pid;
        if (pid &&
            ((pid == child && was_sent(signals, pid, start)) || was_sent(signals, -pid, start)))
            return true;
    }
    return false;
}

/* NULL if nothing in the trace or in the file at PATH explains it. */
static const char *find_obstacle(const struct access *start, const char *path)
{
    unsigned flags = start->record->head.flags;
    if (flags & ACCESS_CHILD_SPARED)
        return "is a system program that the library would kill, so it kept out";
    if (flags & ACCESS_DROPS_LIBRARY)
        return "was started without the library; pass the preload variable and those that start "
               "with ENVRACE_ on to it";
    return executable_obstacle(path);
}

static void assess_start(struct report *report, const struct access *start, const char *path,
                         const struct map *signals, bool saw_threads)
{
    const char *name = access_name(start->record), *obstacle = find_obstacle(start, path);
    bool is_test = untraced_is_test_binary(path);
    /* What a compiler starts is of no interest, unless nothing else was seen either. */
    if (image_is_tool(start->thread->image) && !is_test && saw_threads)
        return;
    const char *article = is_test ? "the test binary " : "";
    if (obstacle) {
        assurance_limit(report, is_test || !saw_threads ? VOIDS_ASSURANCE : LISTED,
                        "%s%s ran untraced: it %s", article, name, obstacle);
        return;
    }

    /* A test may start its own binary as a helper, which holds none of the suite's tests back. */
    bool is_suite = is_test && !children_serves_test(start);
    enum weight weight = is_suite || !saw_threads ? VOIDS_ASSURANCE : LISTED;
    if (start->record->head.flags & ACCESS_OTHER_USER)
        assurance_limit(report, weight,
                        "%s%s ran untraced: it runs as another user, who may not write to the "
                        "trace; record it by itself, as that user",
                        article, name);
    else if (access(path, R_OK) != 0)
        assurance_limit(
            report, weight,
            "%s%s ran untraced: it left no record, and its file is not here to show why", article,
            name);
    else if (is_suite || !was_signalled(signals, start))
        assurance_limit(report, weight,
                        "%s%s ran untraced: it left no record, so it was ended as it started, or "
                        "could not reach the library or the trace",
                        article, name);
}

void untraced_assess(struct report *report, const struct model *model, bool saw_threads)
{
    struct map signals = find_signals(model);
    VEC_EACH (image, model->images) {
        VEC_EACH (start, (*image)->accesses) {
            if (!children_is_untraced(*start) || (*image)->superseded)
                continue;
            const char *name = access_name((*start)->record);
            char *path = path_search(name, getenv("PATH"));
            assess_start(report, *start, path ? path : name, &signals, saw_threads);
            free(path);
        }
    }
    map_free(&signals);
}
