/* What is followed only where tests run, so that compilers and servers do not pay for it. */
#ifndef ENVRACE_RUNTIME_EVENTS_TEST_BINARY_H
#define ENVRACE_RUNTIME_EVENTS_TEST_BINARY_H

#include "runtime/record/thread.h"

/* Follow walks, the folder and the umask from now on. For the code that recognises a harness, after
 * detect_host() and with the thread busy. Later calls do nothing. */
void test_binary_begin(void);

/* The same, once the host flag HARNESS has shown in what SELF does. */
void test_binary_begin_harness(struct thread *self, unsigned harness);

#endif
