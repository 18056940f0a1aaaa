#include "rerun/harness.h"

#include "rerun/libtest_output.h"

static const struct rerun_harness known[] = {
    {HOST_LIBTEST, test_output_is_whole, test_output_says_failed, test_output_message},
};

const struct rerun_harness *rerun_harness_of(const struct image *image)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (image->harness->host == known[i].host)
            return &known[i];
    }
    return NULL;
}
