/* What a person is shown of one race, or of a cause's races together: each party and line once. */
#ifndef ENVRACE_OUTPUT_DIGEST_H
#define ENVRACE_OUTPUT_DIGEST_H

#include "output/standing.h"

struct digest_line {
    const struct report_access *access;
    const char *path;       /* the call path, or for several parties the line that they share */
    struct texts variables; /* empty where the heading has named the only one */
};

/* One party, or all that write or read at one line under the same locks. */
struct digest_group {
    struct texts parties; /* failing tests first */
    bool writes;
    struct digest_line *lines; /* none for the parties whose accesses were not kept */
    size_t line_count;
};

struct digest {
    const struct finding *const *races; /* the worst first */
    size_t race_count;
    const struct finding *riskiest; /* one that can crash may rank below one that fails a test */
    struct digest_group *groups;    /* writers first, and of each sort the most telling first */
    size_t group_count;
    bool is_folded;
    struct failing_test *failures; /* one for each test */
    size_t failure_count;
    const char *damage; /* "this race would delete ~/.myapp", or NULL */
};

/* With MAY_FOLD, lines that look alike are one, and so are a crowd's parties at one line. */
struct digest digest_make(struct labels *labels, const struct finding *const *races, size_t count,
                          bool may_fold);

/* "a_test, when this order is forced  (5 of 5 runs; 0 of 5 controls)". Unless IS_FIRST, it leaves
 * out what is the same for all. */
const char *digest_failure_text(struct labels *labels, const struct failing_test *test,
                                bool is_first);

/* What sets LINE apart, beyond its place: "TZ, inside mktime, holds no lock", or "". */
const char *digest_remarks(struct labels *labels, const struct digest_line *line, bool with_locks);

#endif
