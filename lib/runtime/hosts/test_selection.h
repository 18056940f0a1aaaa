/* Which tests a libtest binary was told to run, and whether on one thread. */
#ifndef ENVRACE_RUNTIME_HOSTS_TEST_SELECTION_H
#define ENVRACE_RUNTIME_HOSTS_TEST_SELECTION_H

#include <stdint.h>

/* Write the image's RECORD_TEST_BINARY, by which a baseline tells a test that was renamed or
 * deleted from one that was only left out. */
void test_selection_record(uint32_t thread);

/* The enum exit_flag that says whether a failure keeps this process from the rest of its tests. */
unsigned test_selection_after_failure(void);

#endif
