/* Baselines, suppressions, and the files that they come in. */
#include "accept/baseline.h"
#include "accept/suppressions.h"
#include "base/text_file.h"
#include "sample_report.h"

static struct error error;

static struct baseline *stored_baseline(void)
{
    struct baseline *baseline = baseline_new();
    char *text = text_file_read("test/fixtures/baseline-v1.json", &error);
    REQUIRE(text != NULL);
    REQUIRE(baseline_parse(baseline, "stored", text, &error));
    free(text);
    return baseline;
}

static void a_stored_baseline_accepts_known_parties_only(void)
{
    struct report *report = sample_report();
    struct finding *finding = report->findings.items;
    struct baseline *baseline = stored_baseline();
    CHECK(baseline_accepts(baseline, finding));

    finding->parties = TEXTS("config::locked_reader", "server::talks_to_daemon");
    CHECK(baseline_accepts(baseline, finding));
    finding->parties = TEXTS("newcomer", "server::talks_to_daemon");
    CHECK(!baseline_accepts(baseline, finding));
    baseline_review(baseline, report);
    REQUIRE(report->notes.count == 1);
    CHECK_CONTAINS(report->notes.items[0], "newcomer is new");

    finding->parties = TEXTS("server::talks_to_daemon");
    finding->id[0] = '0';
    CHECK(!baseline_accepts(baseline, finding));
    baseline_free(baseline);
    sample_free(report);
}

static void only_a_complete_run_shows_a_fix(void)
{
    struct report *report = sample_report();
    struct baseline *baseline = stored_baseline();
    VEC_PUSH(report->accepted, report->findings.items[--report->findings.count]);
    baseline_review(baseline, report);
    CHECK_EQ(report->notes.count, 0);

    report->accepted.count = 0;
    report->complete = false;
    baseline_review(baseline, report);
    CHECK_EQ(report->notes.count, 0);

    report->complete = true;
    baseline_review(baseline, report);
    REQUIRE(report->notes.count == 1);
    CHECK_CONTAINS(report->notes.items[0], "3f9a1c (APP_SOCKET) is fixed");
    baseline_free(baseline);
    sample_free(report);
}

static void a_baseline_reads_back_whatever_the_names(void)
{
    struct report *report = sample_report();
    report->findings.items->parties = TEXTS("caf\xe9", "line\nbreak \"##[x]\"");
    struct baseline *written = baseline_new(), *read = baseline_new();
    baseline_add(written, report->findings.items);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    CHECK_EQ(baseline_write(written, out), 1);
    fclose(out);
    CHECK(baseline_parse(read, "copy", text, &error));
    CHECK(baseline_accepts(read, report->findings.items));
    free(text);
    baseline_free(written);
    baseline_free(read);
    sample_free(report);
}

static void a_bad_baseline_is_explained(void)
{
    static const char *const cases[][2] = {
        {"\n", "b: is empty"},
        {"{\n\"races\" [", "b:2: is not a valid baseline"},
        {"{\n<<<<<<< HEAD\n", "merge conflict"},
        {"{\"schema\": 1, \"findings\": []}", "is not a baseline"},
        {"{\"envrace_baseline\": 2}", "format 2"},
        {"{\"envrace_baseline\": 1}", "\"races\""},
        {"{\"envrace_baseline\": 1, \"races\": [7]}", "entry 1 has no \"id\""},
        {"{\"envrace_baseline\": 1, \"races\": [{\"id\": \"xyz\"}]}", "'xyz'"},
        {"{\"envrace_baseline\": 1, \"races\": [{\"id\": \"3f9a1c\"}]}", "\"users\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct baseline *baseline = baseline_new();
        CHECK(!baseline_parse(baseline, "b", cases[i][0], &error));
        CHECK_CONTAINS(error.message, cases[i][1]);
        baseline_free(baseline);
    }
}

static void patterns_match_as_in_thread_sanitizer(void)
{
    static const char *const hits[][2] = {{"b", "abc"},     {"^a", "abc"},    {"c$", "cabc"},
                                          {"^abc$", "abc"}, {"a*c", "xabcx"}, {"*", ""},
                                          {"^a*a$", "aba"}, {"^*b", "ab"},    {"a*$", "ab"}};
    static const char *const misses[][2] = {{"B", "abc"},  {"^b", "abc"},  {"b$", "abc"},
                                            {"^a$", "aa"}, {"c*a", "abc"}, {"^a*a$", "a"}};
    for (size_t i = 0; i < COUNT_OF(hits); i++)
        CHECK(suppression_pattern_matches(hits[i][0], hits[i][1]));
    for (size_t i = 0; i < COUNT_OF(misses); i++)
        CHECK(!suppression_pattern_matches(misses[i][0], misses[i][1]));
}

static bool suppresses(const char *text, const struct report *report)
{
    struct suppressions *suppressions = suppressions_new();
    CHECK(suppressions_parse(suppressions, "s", text, &error));
    bool accepted = suppressions_accept(suppressions, report->findings.items);
    suppressions_free(suppressions);
    return accepted;
}

static void each_type_matches_its_own_field(void)
{
    static const char *const hits[] = {
        "variable:^APP_SOCKET$",  "test:^server::",
        "function:^socket_path$", "file:^src/config.rs",
        "race:set_var",           "race:APP_",
        "race_top:socket_path",   "# note\n\n \tVARIABLE : APP_*\xc2\xa0 "};
    static const char *const misses[] = {
        "variable:^SOCKET", "variable:app_socket",   "variable:server",
        "test:socket_path", "function:config.rs",    "file:socket_path",
        "race_top:closure", "# variable:APP_SOCKET", ""};
    struct report *report = sample_report();
    for (size_t i = 0; i < COUNT_OF(hits); i++)
        CHECK_STR(suppresses(hits[i], report) ? hits[i] : NULL, hits[i]);
    for (size_t i = 0; i < COUNT_OF(misses); i++)
        CHECK_STR(suppresses(misses[i], report) ? misses[i] : NULL, NULL);
    sample_free(report);
}

static void one_reader_does_not_excuse_the_others(void)
{
    struct report *report = sample_report();
    sample_crowd(report, 40, 10);
    CHECK(!suppresses("test:reader_0", report));
    CHECK(suppresses("test:reader_", report));
    CHECK(suppresses("test:^writer$", report));

    struct suppressions *suppressions = suppressions_new();
    CHECK(suppressions_parse(suppressions, "s", "test:reader_39\nfile:gone.rs", &error));
    suppressions_review(suppressions, report);
    REQUIRE(report->notes.count == 2);
    CHECK_CONTAINS(report->notes.items[0], "(s:1) matches part of 3f9a1c");
    CHECK_STR(report->notes.items[1], "unused suppression file:gone.rs (s:2)");
    suppressions_free(suppressions);
    sample_free(report);
}

static void a_bad_line_is_named_by_number(void)
{
    static const char *const cases[][2] = {
        {"# ok\n\nAPP_SOCKET", "s:3: expected TYPE:PATTERN"},
        {"server::talks", "s:1: expected TYPE:PATTERN"},
        {"test:a\nmutex:b", "s:2: unknown type 'mutex'"},
        {"test: ", "s:1: no pattern"},
        {"test:a # why", "s:1: a comment needs"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct suppressions *suppressions = suppressions_new();
        CHECK(!suppressions_parse(suppressions, "s", cases[i][0], &error));
        CHECK_CONTAINS(error.message, cases[i][1]);
        suppressions_free(suppressions);
    }
}

static void check_decodes(const char *bytes, size_t size, const char *expected)
{
    char *text = user_file_decode(bytes, size - 1, &error);
    CHECK_STR(text, expected);
    free(text);
}
#define CHECK_DECODES(bytes, expected) check_decodes(bytes, sizeof(bytes), expected)

static void files_are_read_as_editors_save_them(void)
{
    CHECK_DECODES("\xef\xbb\xbfx\r\ny\r\xef\xbb\xbfz", "x\ny\nz");
    CHECK_DECODES("\xff\xfex\0\r\0\n\0\xe9\0\x3e\xd8\x80\xdd", "x\n\xc3\xa9\xf0\x9f\xa6\x80");
    CHECK_DECODES("\xfe\xff\0x\x20\xac", "x\xe2\x82\xac");
    CHECK_DECODES("x\0y", NULL);
    CHECK_CONTAINS(error.message, "not a text file");
}

int main(void)
{
    RUN(a_stored_baseline_accepts_known_parties_only);
    RUN(only_a_complete_run_shows_a_fix);
    RUN(a_baseline_reads_back_whatever_the_names);
    RUN(a_bad_baseline_is_explained);
    RUN(patterns_match_as_in_thread_sanitizer);
    RUN(each_type_matches_its_own_field);
    RUN(one_reader_does_not_excuse_the_others);
    RUN(a_bad_line_is_named_by_number);
    RUN(files_are_read_as_editors_save_them);
    return check_status();
}
