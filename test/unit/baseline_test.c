/* What a baseline accepts, and what becomes of it when it is rewritten. */
#include "accept/baseline.h"
#include "base/text_file.h"
#include "sample_report.h"

#define ENTRY(keys)                                                                                \
    "{\"envrace_baseline\": 1, \"races\": [{\"id\": \"3f9a1c\", \"users\": [\"a\"], " keys "}]}"

static const char NAMES_ONLY[] = "test/fixtures/baseline-v1.json";
static const char DETAILED[] = "test/fixtures/baseline-v1-details.json";

static struct error error;
static struct report *report;
static struct finding *race;
static struct member *server, *runner, *locked_reader;

static struct lock_refs holding(const char *name, bool certain, bool shared)
{
    struct lock_ref lock = {.name = name, .certain = certain, .shared = shared};
    return (struct lock_refs){arena_copy(&report->arena, &lock, 1, sizeof lock), 1};
}

/* The race that both stored files list, in a run of every test. */
static void begin(void)
{
    if (report)
        sample_free(report);
    report = sample_report();
    race = report->findings.items;
    race->package = "shop";
    race->fails = true;
    race->parties = race->users = (struct texts){0};
    race->members = arena_allocate(&report->arena, 4, sizeof *race->members);
    race->member_count = 3;
    server = &race->members[0], runner = &race->members[1], locked_reader = &race->members[2];
    *server = (struct member){.party = "server::talks_to_daemon",
                              .racing = true,
                              .writes = true,
                              .access = &race->accesses[0]};
    *runner = (struct member){.party = "runner::honours_socket_override",
                              .racing = true,
                              .writes = true,
                              .locks = holding("runner::ENV_LOCK", true, false),
                              .access = &race->accesses[2]};
    *locked_reader = (struct member){.party = "config::locked_reader", .locks = runner->locks};
    VEC_PUSH(report->programs,
             (struct report_program){race->program, "app", "shop",
                                     TEXTS(locked_reader->party, runner->party, server->party),
                                     .ran_every_test = true});
    report->programs.items[0].neighbours = report->programs.items[0].tests;
}

static const char *stored(const char *path)
{
    char *text = text_file_read(path, &error);
    REQUIRE(text != NULL);
    const char *kept = arena_text(&report->arena, text);
    free(text);
    return kept;
}

struct result {
    bool accepted;
    bool settled;
    const char *notes;
    const char *written;
    const char *pruned;
};

static const char *rewritten(const struct baseline *baseline, const struct judging *judging,
                             enum baseline_change change)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    baseline_update(baseline, judging, change, out);
    fclose(out);
    const char *kept = arena_text(&report->arena, text);
    free(text);
    return kept;
}

static struct result under(const char *text)
{
    struct baseline *baseline = baseline_new();
    REQUIRE(baseline_parse(baseline, "stored", text, &error));
    struct labels labels = {report, &(struct output_options){.source_root = "/nowhere"}, {0}};
    struct judged_race judged = {.finding = race};
    struct judging judging = {&judged, report->findings.count, report, source_tree_open(&labels)};
    struct result result = {.settled = baseline_settles(baseline, race), .notes = ""};
    report->notes.count = 0;
    baseline_judge(baseline, &judging, true);
    result.accepted = judged.accepted;
    VEC_EACH (note, report->notes)
        result.notes = arena_format(&report->arena, "%s%s\n", result.notes, *note);
    result.written = rewritten(baseline, &judging, BASELINE_ACCEPT);
    result.pruned = rewritten(baseline, &judging, BASELINE_PRUNE);
    source_tree_close(judging.tree);
    arena_free(&labels.arena);
    baseline_free(baseline);
    return result;
}

static void stored_baselines_accept_their_race_and_no_newcomer(void)
{
    const char *paths[] = {NAMES_ONLY, DETAILED};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        begin();
        struct result result = under(stored(paths[i]));
        CHECK(result.accepted && result.settled);
        CHECK_STR(result.notes, "");
        CHECK_STR(result.pruned, stored(DETAILED));

        race->members[race->member_count++] = (struct member){.party = "newcomer", .racing = true};
        result = under(stored(paths[i]));
        CHECK(!result.accepted && !result.settled);
        CHECK_STR(result.notes, "race 3f9a1c is in the baseline, but newcomer is new to it\n");
        CHECK_STR(result.pruned, stored(paths[i]));
        CHECK(under(result.written).accepted);

        begin();
        race->variable = "APP_LEVEL";
        race->id[0] = '0';
        CHECK(!under(stored(paths[i])).accepted);
    }
}

static void an_entry_needs_only_its_id_and_users(void)
{
    begin();
    CHECK(under("{\"envrace_baseline\": 1, \"races\": [{\"id\": \" 3F9A1C\", \"users\": "
                "[\"server::talks_to_daemon\", \"runner::honours_socket_override\"]}]}")
              .accepted);
}

static void a_lock_that_is_lost_or_weakened_counts(void)
{
    begin();
    runner->locks.count = 0;
    CHECK_CONTAINS(under(stored(DETAILED)).notes, "override no longer holds runner::ENV_LOCK");
    runner->locks = holding("runner::ENV_LOCK", true, true);
    CHECK(!under(stored(DETAILED)).accepted);
    runner->locks = holding("ANOTHER_LOCK", true, false);
    CHECK(!under(stored(DETAILED)).accepted);
    locked_reader->locks = runner->locks;
    CHECK(under(stored(DETAILED)).accepted);
}

static void a_lock_in_doubt_is_left_to_the_reruns(void)
{
    begin();
    locked_reader->locks = holding("runner::ENV_LOCK", false, false);
    struct result result = under(stored(DETAILED));
    CHECK(result.accepted && !result.settled);
    CHECK_STR(result.written, stored(DETAILED));
}

static void a_reader_that_begins_to_write_counts(void)
{
    begin();
    server->writes = false;
    const char *as_reader = under(stored(NAMES_ONLY)).written;
    server->writes = true;
    CHECK_CONTAINS(under(as_reader).notes, "talks_to_daemon now writes");
}

static void a_guard_without_a_name_counts_only_where_reruns_are_steady(void)
{
    static const struct {
        enum race_kind kind;
        bool cut_when_written, cut_when_checked, accepted;
    } cases[] = {{RACE_VALUE, false, false, false},
                 {RACE_VALUE, true, false, true},
                 {RACE_VALUE, false, true, true},
                 {RACE_LEAK, false, false, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin();
        race->kind = cases[i].kind;
        race->unfinished = cases[i].cut_when_written;
        locked_reader->locks.count = 0;
        const char *written = under("{\"envrace_baseline\": 1, \"races\": []}").written;
        race->unfinished = cases[i].cut_when_checked;
        locked_reader->racing = true;
        CHECK_EQ(under(written).accepted, cases[i].accepted);
    }
}

static void a_latent_race_is_rerun_and_counts_once_it_fails(void)
{
    begin();
    race->fails = false, race->latent = true;
    const char *as_latent = under(stored(DETAILED)).pruned;
    struct result result = under(as_latent);
    CHECK(result.accepted && !result.settled && race->accepted_as_latent);
    race->fails = true, race->latent = false, race->failing_test = server->party;
    result = under(as_latent);
    CHECK(!result.accepted);
    CHECK_CONTAINS(result.notes, "was latent and now fails server::talks_to_daemon");
    CHECK_STR(result.pruned, as_latent);
}

static void only_a_whole_run_shows_a_fix(void)
{
    begin();
    report->findings.count = 0;
    bool *obstacles[] = {&report->complete, &report->command_failed};
    for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
        *obstacles[i] = !*obstacles[i];
        struct result result = under(stored(DETAILED));
        CHECK_STR(result.notes, "");
        CHECK_STR(result.written, stored(DETAILED));
        *obstacles[i] = !*obstacles[i];
    }
    struct result result = under(stored(DETAILED));
    CHECK_CONTAINS(result.notes, "3f9a1c (APP_SOCKET) is fixed");
    CHECK_CONTAINS(result.pruned, "\"races\": []");
}

static void a_baseline_reads_back_whatever_the_names(void)
{
    begin();
    server->party = "caf\xe9";
    runner->party = "line\nbreak \"##[x]\"";
    const char *written = under("{\"envrace_baseline\": 1, \"races\": []}").written;
    struct result result = under(written);
    CHECK(result.accepted);
    CHECK_STR(result.written, written);
}

static void a_bad_baseline_is_explained(void)
{
    static const char *const cases[][2] = {
        {"\n", "b: is empty"},
        {"{\n\"races\" [", "b:2: is not a valid baseline"},
        {"{\n<<<<<<< HEAD\n", "merge conflict"},
        {"{\"races\": [{},\n]}", "b:2: is not a valid baseline: remove the comma"},
        {"{\"schema\": 1, \"findings\": []}", "is not a baseline"},
        {"{\"envrace_baseline\": 2}", "format 2"},
        {"{\"envrace_baseline\": 1}", "\"races\""},
        {"{\"envrace_baseline\": 1, \"races\": [7]}", "entry 1 has no \"id\""},
        {"{\"envrace_baseline\": 1, \"races\": [{\"id\": \"xyz\"}]}", "'xyz'"},
        {"{\"envrace_baseline\": 1, \"races\": [{\"id\": \"3f9a1c\"}]}", "\"users\""},
        {ENTRY("\"details\": {}, \"outcome\": \"ok\""), "must be latent or fails"},
        {ENTRY("\"details\": {}, \"program\": 7"), "\"program\" that is not a string"},
        {ENTRY("\"program\": \"p\", \"details\": {\"a\": {\"locks\": \"L\"}}"), "not a list"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct baseline *baseline = baseline_new();
        CHECK(!baseline_parse(baseline, "b", cases[i][0], &error));
        CHECK_CONTAINS(error.message, cases[i][1]);
        baseline_free(baseline);
    }
}

int main(void)
{
    RUN(stored_baselines_accept_their_race_and_no_newcomer);
    RUN(an_entry_needs_only_its_id_and_users);
    RUN(a_lock_that_is_lost_or_weakened_counts);
    RUN(a_lock_in_doubt_is_left_to_the_reruns);
    RUN(a_reader_that_begins_to_write_counts);
    RUN(a_guard_without_a_name_counts_only_where_reruns_are_steady);
    RUN(a_latent_race_is_rerun_and_counts_once_it_fails);
    RUN(only_a_whole_run_shows_a_fix);
    RUN(a_baseline_reads_back_whatever_the_names);
    RUN(a_bad_baseline_is_explained);
    sample_free(report);
    return check_status();
}
