/* What a person is shown of one race, or of a cause's races together: each party and line once. */
#ifndef ENVRACE_OUTPUT_DIGEST_H
#define ENVRACE_OUTPUT_DIGEST_H

#include "output/standing.h"

struct digest_line {
    const struct report_access *access;
    const char *path;       /* the call path, or for several parties the line that they share */
    struct texts variables; /* empty where the heading has named the only one */
};

/* One party, or in a crowd all that write or read at the same lines under the same locks. */
struct digest_group {
    struct texts parties; /* failing tests first */
    bool writes;
    bool is_shown;             /* else it is only counted */
    struct digest_line *lines; /* none for the parties whose accesses were not kept */
    size_t line_count;
};

struct digest {
    const struct finding *const *races; /* the worst first */
    size_t race_count;
    const struct finding *riskiest;
    const char *title;
    const char *risk;
    const char *fix;
    struct digest_group *groups; /* writers first, and of each sort the shown ones first */
    size_t group_count;
    struct failing_test *failures; /* one for each test; the first is the one to quote */
    size_t failure_count;
    const char *damage; /* "this race would delete ~/.myapp", or NULL */
};

/* Of a crowd, these show only the parties that prove the race, unless --verbose is given. */
struct digest digest_of_race(struct labels *labels, const struct finding *race);
struct digest digest_of_cause(struct labels *labels, const struct cause *cause);

/* "a_test", "a_test hangs" or "the program". */
const char *digest_failure_name(struct labels *labels, const struct failing_test *test);

/* "a_test, when this order is forced  (5 of 5 runs; 0 of 5 controls)". Unless IS_FIRST, it leaves
 * out what is the same for all. */
const char *digest_failure_text(struct labels *labels, const struct failing_test *test,
                                bool is_first);

/* What sets LINE apart, beyond its place: "TZ, inside mktime, holds no lock", or "". */
const char *digest_remarks(struct labels *labels, const struct digest_line *line, bool with_locks);

#endif
