/* The tests that libtest lists as failed at its end, so that a report can name them. */
#ifndef ENVRACE_RUNTIME_EVENTS_FAILED_TESTS_H
#define ENVRACE_RUNTIME_EVENTS_FAILED_TESTS_H

#include <stddef.h>

/* For each write to the standard output, once it has succeeded. */
void failed_tests_after_output(const char *bytes, size_t size);

#endif
