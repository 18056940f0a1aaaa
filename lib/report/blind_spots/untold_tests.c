#include "report/blind_spots/untold_tests.h"

#include "report/blind_spots/assurance.h"
#include "report/blind_spots/untraced.h"
#include "symbols/loadable.h"

/* One write to each variable, before any thread, is only set-up. */
static size_t count_changes(const struct image *image, size_t *beyond_set_up)
{
    size_t changes = 0;
    *beyond_set_up = 0;
    VEC_EACH (resource, image->resources) {
        size_t earlier = changes;
        VEC_EACH (access, (*resource)->accesses) {
            if ((*access)->kind != ACCESS_KIND_WRITE)
                continue;
            *beyond_set_up +=
                changes > earlier || (image->threaded && access_is_concurrent(*access));
            changes++;
        }
    }
    return changes;
}

static const char *remedy_for(const struct image *image)
{
    if (image->host & HOST_GTEST)
        return "run it without --gtest_brief";
    if (image->host & HOST_MIMIC)
        return "libtest-mimic 0.8 is followed, but not with -q on one thread";
    if (!untraced_is_test_binary(image->executable) ||
        executable_holds_libtest(image->executable) || is_doctest_binary(image->executable))
        return NULL;
    return "its harness is not known, so name each test with envrace_party_begin() from envrace.h";
}

void untold_tests_assess(struct report *report, const struct image *image)
{
    if (image->host & HOST_PYTEST && image_resource(image, "PYTEST_XDIST_WORKER"))
        assurance_limit(report, LISTED,
                        "pytest-xdist shares the tests out among processes that cannot be run "
                        "again; add -n0 to check them all against each other");
    size_t beyond_set_up, changes = count_changes(image, &beyond_set_up);
    if ((image->tests.count && !(image->host & HOST_TESTS_UNTOLD)) || image->forked_from ||
        (image->started_by && image->started_by->test) || (!changes && !image->threaded))
        return;
    const char *remedy = remedy_for(image);
    /* A known harness can be made to tell, so there any change is reason enough. */
    bool voids = beyond_set_up || (changes && image->harness->tests_are_spans);
    if (remedy)
        assurance_limit(
            report, voids ? VOIDS_ASSURANCE : LISTED,
            "the tests of %s cannot be told apart, so only its threads were checked; %s",
            path_base(image->executable), remedy);
}
