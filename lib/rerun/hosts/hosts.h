/* The harnesses other than libtest, and what the readers of their output share. */
#ifndef ENVRACE_RERUN_HOSTS_HOSTS_H
#define ENVRACE_RERUN_HOSTS_HOSTS_H

#include <stdbool.h>

/* As in struct rerun_harness. */
bool mimic_says_failed(const char *output, const char *test);
char *mimic_message(const char *output, const char *test);

bool gtest_is_whole(const char *output);
bool gtest_says_failed(const char *output, const char *test);
char *gtest_message(const char *output, const char *test);

bool pytest_is_whole(const char *output);
bool pytest_says_failed(const char *output, const char *test);
char *pytest_message(const char *output, const char *test);

/*
 * The first lines of OUTPUT between the line HEADING, which this frees, and END; "" without that
 * heading. The caller frees them.
 */
char *output_section(const char *output, char *heading, const char *end);

/* Whether OUTPUT holds TEXT, which this frees. */
bool output_holds(const char *output, char *text);

#endif
