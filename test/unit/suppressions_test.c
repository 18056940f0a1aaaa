/* Suppressions, and the files that they come in. */
#include "accept/suppressions.h"
#include "base/text_file.h"
#include "sample_report.h"

static struct error error;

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
    RUN(patterns_match_as_in_thread_sanitizer);
    RUN(each_type_matches_its_own_field);
    RUN(one_reader_does_not_excuse_the_others);
    RUN(a_bad_line_is_named_by_number);
    RUN(files_are_read_as_editors_save_them);
    return check_status();
}
