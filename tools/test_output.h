/* Reading a rerun's output. */
#ifndef ENVRACE_TOOLS_TEST_OUTPUT_H
#define ENVRACE_TOOLS_TEST_OUTPUT_H

#include "launch/tool_link.h"

/* Whether libtest got as far as its summary. */
bool test_output_is_whole(const char *output);
bool test_output_says_failed(const char *output, const char *test);

/* TEST's panic message, or for NULL the last lines of OUTPUT. The caller frees it. */
char *test_output_message(const char *output, const char *test);

/* MESSAGE with each of the COUNT SECRETS' values replaced by its name. The caller frees it. */
char *test_output_mask(const char *message, const struct secret *secrets, size_t count);

#endif
