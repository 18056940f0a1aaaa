/* pytest keeps the running test's name in a variable: "tests/test_a.py::test_b (setup)". */
#ifndef ENVRACE_RUNTIME_HOSTS_PYTEST_H
#define ENVRACE_RUNTIME_HOSTS_PYTEST_H

#include "runtime/core/text.h"

bool pytest_is_own_variable(const char *name, size_t length);

/* Whether it is pytest itself that writes that variable on the calling thread. */
bool pytest_is_announcing(void);

/* Whether VALUE, so written, begins a test. If so, its name is added to TEST. */
bool pytest_begins_test(const char *value, struct text *test);

/* Whether the calling thread, inside a built-in function, is setting up or tearing down a fixture
 * that serves several tests.  */
bool pytest_is_in_shared_fixture(void);

#endif
