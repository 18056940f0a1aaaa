#include "rerun/harness.h"

#include "rerun/hosts/hosts.h"
#include "rerun/hosts/libtest_output.h"

static const struct rerun_harness known[] = {
    {HOST_LIBTEST, false, test_output_is_whole, test_output_says_failed, test_output_message},
    {HOST_MIMIC, false, test_output_is_whole, mimic_says_failed, mimic_message},
    {HOST_GTEST, true, gtest_is_whole, gtest_says_failed, gtest_message},
    {HOST_PYTEST, false, pytest_is_whole, pytest_says_failed, pytest_message},
};

const struct rerun_harness *rerun_harness_of(const struct image *image)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (image->harness->host == known[i].host)
            return &known[i];
    }
    return NULL;
}
