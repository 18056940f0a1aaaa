/* Checking the recorded tests' names against those that a libtest binary lists. */
#ifndef ENVRACE_TOOLS_LAUNCH_TEST_LIST_H
#define ENVRACE_TOOLS_LAUNCH_TEST_LIST_H

#include "launch/tool_link.h"
#include "rerun/recording.h"

/* Run each binary with --list, and set an obstacle where it lists a test that was not recorded. */
void test_list_check(struct recording *recording, const struct inbox *inbox, const char *scratch);

#endif
