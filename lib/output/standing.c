#include "output/standing.h"

enum {
    MOST_DAMAGED_FILES = 3
};

const struct failing_test *labels_failing_tests(struct labels *labels,
                                                const struct finding *finding, size_t *count)
{
    *count = finding->failing_test_count;
    if (*count || !finding->fails)
        return finding->failing_tests;
    struct failing_test only = {.test = finding->failing_test, .failure = finding->failure};
    *count = 1;
    return arena_copy(&labels->arena, &only, 1, sizeof only);
}

const char *labels_trials(struct labels *labels, const struct trials *trials)
{
    return arena_format(&labels->arena, "%u of %s; %u of %s", trials->forced_failures,
                        labels_count(labels, trials->forced_runs, "run"), trials->control_failures,
                        labels_count(labels, trials->control_runs, "control"));
}

const char *damage_words(struct arena *arena, struct damaged_files damage)
{
    const char *text = NULL;
    struct map seen = {0};
    for (int is_removed = 1; is_removed >= 0; is_removed--) {
        struct labels labels = {0};
        struct texts paths = {arena_allocate(arena, damage.count, sizeof(char *)), 0};
        for (size_t i = 0; i < damage.count; i++) {
            const char *path = damage.items[i].path;
            void **place = map_place(&seen, path, strlen(path));
            if (*place || damage.items[i].is_removed != is_removed)
                continue;
            *place = &seen;
            paths.items[paths.count++] = path;
        }
        if (paths.count)
            text = arena_format(arena, "%s%s%s %s", text ? text : "", text ? ", and " : "",
                                is_removed ? "delete" : "change",
                                labels_list(&labels, &paths, MOST_DAMAGED_FILES));
        arena_free(&labels.arena);
    }
    map_free(&seen);
    return text;
}

static const char *why_unproven(struct labels *labels, const struct finding *finding)
{
    if (finding->reason)
        return finding->reason;
    if (finding->unfinished)
        return "the reruns ended early";
    if (finding->trials.forced_failures)
        return arena_format(&labels->arena, "a test failed, but not only in this order (%s)",
                            labels_trials(labels, &finding->trials));
    return "not every order was forced";
}

const char *labels_depth(struct labels *labels, unsigned depth)
{
    return depth ? arena_format(&labels->arena, ", to depth %u", depth) : "";
}

const char *labels_standing(struct labels *labels, const struct finding *finding)
{
    struct arena *arena = &labels->arena;
    const char *orders = labels_count(labels, finding->orders_tried, "order");
    if (finding->fails || finding->verdict == VERDICT_GUARDED)
        return NULL;
    if (finding->latent)
        return arena_format(arena, "%s, in %s tried%s",
                            finding->by_thread ? "the program did not fail" : "no test noticed",
                            orders, labels_depth(labels, finding->depth));
    if (finding->verdict == VERDICT_UNDECIDED)
        return arena_format(arena, "undecided: %s", why_unproven(labels, finding));
    if (finding->verdict != VERDICT_CONFIRMED && !finding->unfinished)
        return NULL;
    /* No order can show what a memory race or a fork does, which depends on the timing inside libc.
     */
    if ((finding->hazard == HAZARD_CRASH || finding->kind == RACE_FORK) && !finding->unfinished)
        return NULL;
    return arena_format(arena, "it may yet fail %s: %s%s",
                        finding->by_thread ? "the program" : "a test",
                        why_unproven(labels, finding),
                        finding->orders_tried ? arena_format(arena, " (%s tried)", orders) : "");
}

const char *labels_severity(enum severity severity)
{
    static const char *const names[] = {[SEVERITY_LATENT] = "latent",
                                        [SEVERITY_UNPROVEN] = "unproven",
                                        [SEVERITY_CRASH] = "can crash",
                                        [SEVERITY_FAILS] = "failing"};
    return names[severity];
}

const struct cause *labels_cause_of(const struct labels *labels, const struct finding *finding)
{
    const struct report *report = labels->report;
    for (size_t c = 0; c < report->cause_count; c++) {
        for (size_t r = 0; r < report->causes[c].race_count; r++) {
            if (report->causes[c].races[r] == finding)
                return &report->causes[c];
        }
    }
    return NULL;
}

static const char *site_text(struct labels *labels, const struct fix_site *site)
{
    static const char *const steps[] = {[NEED_LOCK] = "lock",
                                        [NEED_SAME_LOCK] = "lock",
                                        [NEED_CHECK] = "lock, unless it does already",
                                        [NEED_EXCLUSIVE] = "lock for writing",
                                        [NEED_LONGER] = "keep the lock held",
                                        [NEED_RESTORE] = "restore",
                                        [NEED_SETUP] = "set up",
                                        [NEED_JOIN] = "join",
                                        [NEED_NO_CHANGE] = "stop the change"};
    const char *text = arena_format(&labels->arena, "%s: %s", steps[site->need], site->party);
    return site->file ? arena_format(&labels->arena, "%s  %s:%u", text,
                                     labels_path(labels, site->file), site->line)
                      : text;
}

struct texts labels_sites(struct labels *labels, const struct cause *cause)
{
    const struct fix *fixes[] = {&cause->fix, &cause->restoring};
    struct texts sites = {arena_allocate(&labels->arena,
                                         fixes[0]->site_count + fixes[1]->site_count,
                                         sizeof *sites.items),
                          0};
    for (size_t f = 0; f < COUNT_OF(fixes); f++) {
        for (size_t i = 0; i < fixes[f]->site_count; i++) {
            if (fixes[f]->sites[i].need != NEED_NOTHING)
                sites.items[sites.count++] = site_text(labels, &fixes[f]->sites[i]);
        }
    }
    return sites;
}

const char *labels_causes(struct labels *labels)
{
    const struct report *report = labels->report;
    const char *text = labels_count(labels, report->cause_count, "cause"), *joint = ": ";
    for (int severity = SEVERITY_FAILS; severity >= SEVERITY_LATENT; severity--) {
        size_t count = 0;
        for (size_t i = 0; i < report->cause_count; i++)
            count += (int)report->causes[i].severity == severity;
        if (!count)
            continue;
        if (count == report->cause_count)
            return severity == SEVERITY_UNPROVEN
                       ? text
                       : arena_format(&labels->arena, "%s (%s)", text, labels_severity(severity));
        text = arena_format(&labels->arena, "%s%s%zu %s", text, joint, count,
                            labels_severity(severity));
        joint = ", ";
    }
    return text;
}

const char *labels_suspect_key(struct labels *labels, const struct finding *suspect)
{
    if (!suspect->other || !suspect->other->possible)
        return suspect->variable;
    return arena_format(&labels->arena, "%s=%s", suspect->variable, suspect->id);
}

static const char *outcome(struct labels *labels)
{
    const struct report *report = labels->report;
    if (report->findings.count)
        return labels_count(labels, report->findings.count,
                            report->accepted.count ? "new race" : "race");
    if (!report->complete || report->unfinished)
        return "no assurance";
    if (!report->processes)
        return "nothing to check";
    if (report->suspects.count)
        return "nothing proven";
    return report->accepted.count ? "no new races" : "no races";
}

static size_t count_suspects(struct labels *labels)
{
    struct map seen = {0};
    size_t count = 0;
    VEC_EACH (suspect, labels->report->suspects)
        count += labels_is_new(&seen, labels_suspect_key(labels, suspect));
    map_free(&seen);
    return count;
}

const char *labels_summary(struct labels *labels)
{
    const struct report *report = labels->report;
    struct arena *arena = &labels->arena;
    const char *text = outcome(labels);
    if (!report->complete)
        text = arena_format(arena, "%s; the recording is incomplete", text);
    if (report->unfinished)
        text = arena_format(arena, "%s; the proof is unfinished", text);
    if (report->suspects.count)
        text = arena_format(arena, "%s; %s", text,
                            labels_count(labels, count_suspects(labels), "suspect"));
    if (report->accepted.count)
        text = arena_format(arena, "%s; %zu accepted", text, report->accepted.count);
    if (report->guarded_variables)
        text = arena_format(arena, "%s; %s guarded", text,
                            labels_count(labels, report->guarded_variables, "variable"));
    text = arena_format(arena, "%s; %s, %s", text,
                        report->tests ? labels_count(labels, report->tests, "test")
                                      : labels_count(labels, report->threads, "thread"),
                        labels_count(labels, report->processes, "process"));
    if (report->reruns)
        text = arena_format(arena, "%s, %s", text, labels_count(labels, report->reruns, "rerun"));
    if (report->is_long && !report->lost_events)
        return arena_format(arena, "%s, older events given way", text);
    return arena_format(arena, "%s, %s lost", text,
                        report->lost_events ? labels_count(labels, report->lost_events, "event")
                                            : "no events");
}
