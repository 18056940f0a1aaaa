/* Suppressions and baselines, in any encoding, parsed and then applied to a finding. */
#include "accept/baseline.h"
#include "accept/suppressions.h"
#include "base/text_file.h"
#include "fuzz.h"

static const struct frame frame = {.function = "app::load", .file = "/src/app.rs", .line = 3};
static const char *parties[] = {"tests::reads", "tests::writes"};
static const char *variables[] = {"APP_SOCKET"};

static struct report_access access_by(const char *party, bool writes)
{
    return (struct report_access){.op = writes ? "setenv" : "getenv",
                                  .writes = writes,
                                  .variable = variables[0],
                                  .test = party,
                                  .thread = party,
                                  .party = party,
                                  .stack = &frame,
                                  .depth = 1};
}

static void try_suppressions(const char *text, struct report *report)
{
    struct suppressions *suppressions = suppressions_new();
    struct error error;

    if (suppressions_parse(suppressions, "file", text, &error)) {
        suppressions_accept(suppressions, report->findings.items);
        suppressions_review(suppressions, report);
    }
    suppressions_free(suppressions);
}

static void try_baseline(const char *text, struct report *report)
{
    struct baseline *baseline = baseline_new();
    struct error error;

    if (baseline_parse(baseline, "file", text, &error)) {
        char *written = NULL;
        size_t size = 0;
        struct labels labels = {report, &(struct output_options){.source_root = "/src"}, {0}};
        struct judging judging = {&(struct judged_race){.finding = report->findings.items}, 1,
                                  report, source_tree_open(&labels)};
        baseline_settles(baseline, report->findings.items);
        baseline_judge(baseline, &judging, true);
        FILE *out = open_memstream(&written, &size);
        baseline_update(baseline, &judging, strlen(text) % 2 ? BASELINE_ACCEPT : BASELINE_PRUNE,
                        out);
        fclose(out);
        fuzz_require(baseline_parse(baseline, "rewritten", written, &error));
        free(written);
        source_tree_close(judging.tree);
        arena_free(&labels.arena);
    }
    baseline_free(baseline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    char *text = user_file_decode((const char *)data, size, &error);
    if (!text)
        return 0;

    struct report_access accesses[] = {access_by(parties[1], true), access_by(parties[0], false)};
    struct report report = {.complete = true};
    VEC_PUSH(report.findings, (struct finding){.id = "3f9a1c",
                                               .variable = variables[0],
                                               .variables = {variables, 1},
                                               .program = "/app",
                                               .title = "a race",
                                               .accesses = accesses,
                                               .access_count = 2,
                                               .parties = {parties, 2},
                                               .users = {parties, 2}});
    try_suppressions(text, &report);
    try_baseline(text, &report);
    VEC_FREE(report.findings);
    VEC_FREE(report.notes);
    arena_free(&report.arena);
    free(text);
    return 0;
}
