/* Reading a rerun's output. */
#ifndef ENVRACE_RERUN_HOSTS_LIBTEST_OUTPUT_H
#define ENVRACE_RERUN_HOSTS_LIBTEST_OUTPUT_H

#include "base/base.h"

/* Whether libtest got as far as its summary. */
bool test_output_is_whole(const char *output);
bool test_output_says_failed(const char *output, const char *test);

/* TEST's panic message, or its last lines and the Err that it returned; for NULL, the last lines of
 * OUTPUT. The caller frees it. */
char *test_output_message(const char *output, const char *test);

#endif
