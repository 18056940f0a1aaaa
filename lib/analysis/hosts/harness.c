#include "analysis/hosts/harness.h"

#include "base/base.h"
#include "trace/records.h"

static const struct harness known[] = {
    {.name = "libtest", .host = HOST_LIBTEST, .tests_overlap = true, .tests_own_threads = true},
    {.name = "libtest-mimic", .host = HOST_MIMIC, .tests_overlap = true, .tests_are_spans = true},
    {.name = "GoogleTest", .host = HOST_GTEST, .tests_are_spans = true},
    {.name = "pytest",
     .host = HOST_PYTEST,
     .tests_are_spans = true,
     .own_variable = "PYTEST_CURRENT_TEST",
     .reads_unseen = true},
};

static const struct harness declared = {.name = "envrace.h", .tests_overlap = true};

const struct harness *harness_of(unsigned host)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (host & known[i].host)
            return &known[i];
    }
    return &declared;
}
