#include "fix/whole_file.h"

#include <sys/resource.h>
#include <unistd.h>

#include "check.h"
#include "patch/rust/source_file.h"

static bool holds(const char *path, const char *text)
{
    char *found = source_read(path);
    bool same = found && strcmp(found, text) == 0;
    free(found);
    return same;
}

static bool replace_within_limit(const char *path, const char *old, const char *text, rlim_t bytes)
{
    struct rlimit before;
    struct error error;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, before.rlim_max}) == 0);
    bool replaced = whole_file_replace(path, old, text, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    return replaced;
}

static void test_a_size_limit_costs_nothing(void)
{
    char folder[] = "/tmp/envrace-whole-XXXXXX";
    REQUIRE(mkdtemp(folder));
    char *path = must_format("%s/file", folder), *twin = must_format("%s/twin", folder);
    struct error error;
    REQUIRE(whole_file_create(path, 0600, "short", strlen("short"), &error));
    CHECK(!replace_within_limit(path, "short", "much longer", 8));
    CHECK(holds(path, "short"));

    REQUIRE(link(path, twin) == 0);
    CHECK(!replace_within_limit(path, "short", "much longer", 8));
    CHECK(!replace_within_limit(path, "short", "tiny", 2));
    CHECK(holds(path, "short"));
    CHECK(replace_within_limit(path, "short", "much longer", 11));
    CHECK(holds(twin, "much longer"));
    CHECK(replace_within_limit(path, "much longer", "short", 11));
    CHECK(holds(twin, "short"));

    unlink(path);
    unlink(twin);
    CHECK_EQ(rmdir(folder), 0);
    free(path);
    free(twin);
}

static void test_a_killed_rewrite_is_told_from_an_edit(void)
{
    static const char *const growing[] = {"abc", "abcY", "abcYZ", "VbcYZ", "VWXYZ"};
    static const char *const shrinking[] = {"VWXYZ", "aWXYZ", "abcYZ", "abc"};
    static const char *const edits[] = {"ab", "VWXY", "Vbc", "aWcYZ", "VWXYZ!", "VWX!Z"};
    for (size_t i = 0; i < COUNT_OF(growing); i++)
        CHECK(whole_file_is_between(growing[i], "abc", "VWXYZ"));
    for (size_t i = 0; i < COUNT_OF(shrinking); i++)
        CHECK(whole_file_is_between(shrinking[i], "VWXYZ", "abc"));
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        CHECK(!whole_file_is_between(edits[i], "abc", "VWXYZ"));
        CHECK(!whole_file_is_between(edits[i], "VWXYZ", "abc"));
    }
}

int main(void)
{
    RUN(test_a_size_limit_costs_nothing);
    RUN(test_a_killed_rewrite_is_told_from_an_edit);
    return check_status();
}
