/* Whether libtest ran one test at a time, and whether the project says that it always will. */
#ifndef ENVRACE_ANALYSIS_HOSTS_TEST_THREADS_H
#define ENVRACE_ANALYSIS_HOSTS_TEST_THREADS_H

#include "analysis/model/model.h"

/* Whether IMAGE was told to use one thread, by anyone. */
bool test_threads_is_one(const struct image *image);

/*
 * The project's cargo configuration file that asks for the one thread that IMAGE had, in its
 * model's arena; or NULL. It reads the files as they are now.
 */
const char *test_threads_promise(const struct image *image);

#endif
