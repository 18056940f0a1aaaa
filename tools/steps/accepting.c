#include "steps/accepting.h"

#include <sys/stat.h>

#include "base/text_file.h"
#include "common/output_file.h"
#include "report/blind_spots/sequential.h"

static bool read_baseline(struct baseline *baseline, const char *path, struct error *error)
{
    char *text = text_file_read(path, error);
    bool parsed = text && baseline_parse(baseline, path, text, error);
    free(text);
    return parsed;
}

static bool read_suppressions(struct suppressions *suppressions, const char *path,
                              struct error *error)
{
    char *text = text_file_read(path, error);
    bool parsed = text && suppressions_parse(suppressions, path, text, error);
    free(text);
    return parsed;
}

static bool prepare_rewriting(struct accepting *accepting, struct error *error)
{
    const char *path = accepting->rewritten_path;
    struct stat status;
    struct error cause;
    if (!output_file_check(path, error))
        return false;
    if (accepting->change == BASELINE_PRUNE)
        return read_baseline(accepting->rewritten, path, error) &&
               read_baseline(accepting->baseline, path, error);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return true;
    return read_baseline(accepting->rewritten, path, &cause) ||
           error_set(error, "will not overwrite %s; delete it or name another file (%s)", path,
                     cause.message);
}

bool accepting_prepare(struct accepting *accepting, const struct options *options,
                       struct error *error)
{
    if (options->write_baseline && options->prune_baseline)
        return error_set(error, "--write-baseline accepts new races and --prune-baseline does not; "
                                "give one of them");
    *accepting =
        (struct accepting){.baseline_paths = options->baselines,
                           .suppression_paths = options->suppressions,
                           .rewritten_path = options->write_baseline ? options->write_baseline
                                                                     : options->prune_baseline,
                           .change = options->prune_baseline ? BASELINE_PRUNE : BASELINE_ACCEPT};
    accepting->baseline = baseline_new();
    accepting->rewritten = baseline_new();
    accepting->suppressions = suppressions_new();
    VEC_EACH (path, accepting->baseline_paths) {
        /* A project's settings may name the file that is about to be written for the first time. */
        if (!output_file_is_same(*path, accepting->rewritten_path) &&
            !read_baseline(accepting->baseline, *path, error))
            return false;
    }
    VEC_EACH (path, accepting->suppression_paths) {
        if (!read_suppressions(accepting->suppressions, *path, error))
            return false;
    }
    return !accepting->rewritten_path || prepare_rewriting(accepting, error);
}

void accepting_free(struct accepting *accepting)
{
    baseline_free(accepting->baseline);
    baseline_free(accepting->rewritten);
    suppressions_free(accepting->suppressions);
}

bool accepting_uses(const struct accepting *accepting, const char *path)
{
    bool uses = output_file_is_same(path, accepting->rewritten_path);
    VEC_EACH (other, accepting->baseline_paths)
        uses |= output_file_is_same(path, *other);
    VEC_EACH (other, accepting->suppression_paths)
        uses |= output_file_is_same(path, *other);
    return uses;
}

bool accepting_settles(const struct accepting *accepting, const struct finding *finding)
{
    return suppressions_accept(accepting->suppressions, finding) ||
           (!accepting->rewritten_path && baseline_settles(accepting->baseline, finding));
}

struct rewriting {
    const struct accepting *accepting;
    const struct judging *judging;
    size_t entries;
};

static void write_baseline(FILE *out, void *context)
{
    struct rewriting *job = context;
    job->entries =
        baseline_update(job->accepting->rewritten, job->judging, job->accepting->change, out);
}

static bool rewrite(const struct accepting *accepting, const struct judging *judging,
                    struct error *error)
{
    struct rewriting job = {accepting, judging, 0};
    struct report *report = judging->report;
    if (!output_file_write_file(accepting->rewritten_path, write_baseline, &job, error))
        return false;
    VEC_PUSH(report->notes,
             arena_format(&report->arena, "%s now lists %zu accepted race%s",
                          accepting->rewritten_path, job.entries, job.entries == 1 ? "" : "s"));
    return true;
}

/* RACES are those of the COUNT FINDINGS. Returns how many are left. */
static size_t set_aside(struct report *report, struct finding *findings, size_t count,
                        const struct judged_race *races)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (races[i].accepted || races[i].suppressed)
            VEC_PUSH(report->accepted, findings[i]);
        else
            findings[left++] = findings[i];
    }
    return left;
}

bool accepting_apply(const struct accepting *accepting, struct report *report,
                     const struct output_options *options, struct error *error)
{
    size_t findings = report->findings.count, suspects = report->suspects.count;
    bool accepts_all = accepting->rewritten_path && accepting->change == BASELINE_ACCEPT;
    struct labels labels = {.report = report, .options = options};
    struct judging judging = {must_allocate(findings + suspects, sizeof(struct judged_race)),
                              findings + suspects, report, source_tree_open(&labels)};
    for (size_t i = 0; i < judging.count; i++) {
        struct finding *finding =
            i < findings ? &report->findings.items[i] : &report->suspects.items[i - findings];
        judging.races[i] = (struct judged_race){
            finding, suppressions_accept(accepting->suppressions, finding), accepts_all};
    }
    if (!accepts_all && (accepting->baseline_paths.count || accepting->rewritten_path))
        baseline_judge(accepting->baseline, &judging, !accepting->rewritten_path);
    bool written = !accepting->rewritten_path || rewrite(accepting, &judging, error);

    /* No race will be left to bring it up. */
    const char *suggestion = accepts_all ? sequential_suggestion(report) : NULL;
    if (suggestion)
        VEC_PUSH(report->notes, suggestion);

    report->findings.count = set_aside(report, report->findings.items, findings, judging.races);
    report->suspects.count =
        set_aside(report, report->suspects.items, suspects, judging.races + findings);
    suppressions_review(accepting->suppressions, report);
    free(judging.races);
    source_tree_close(judging.tree);
    arena_free(&labels.arena);
    return written;
}
