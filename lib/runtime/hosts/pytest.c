#include "runtime/hosts/pytest.h"

#include <string.h>

#include "runtime/hosts/python.h"
#include "runtime/hosts/python_objects.h"
#include "runtime/platform/platform.h"

enum {
    FRAMES_IN_OS_MODULE = 4,
    FRAMES_IN_FIXTURE = 64
};

static const char variable[] = "PYTEST_CURRENT_TEST", first_phase[] = " (setup)";

bool pytest_is_own_variable(const char *name, size_t length)
{
    return length == sizeof variable - 1 && memcmp(name, variable, length) == 0;
}

/* mock.patch.dict removes the variable and puts an old value back, so the writer is checked
 * wherever frames can be read. */
bool pytest_is_announcing(void)
{
    if (!python_find())
        return false;
    struct python_frame frame = {.caller = python_innermost_frame()};
    bool has_source = false;
    for (unsigned i = 0; i < FRAMES_IN_OS_MODULE && python_read_frame(frame.caller, &frame); i++) {
        if (python_frame_runs(&frame, "runner.py", "_update_current_test_var"))
            return true;
        has_source |= frame.line != 0;
    }
    return !has_source;
}

bool pytest_begins_test(const char *value, struct text *test)
{
    size_t length = strlen(value), suffix = sizeof first_phase - 1;
    if (length <= suffix || strcmp(value + length - suffix, first_phase) != 0)
        return false;
    text_add_bytes(test, value, length - suffix);
    return true;
}

/* In pytest 7 and 8; in 9, where a closure shares the variable `self`; and before 7. */
static bool is_shared(uintptr_t definition)
{
    static const char *const paths[][4] = {
        {"_scope", "_value_"}, {"cell_contents", "_scope", "_value_"}, {"scope"}};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        char bytes[sizeof "function"];
        struct text scope = text_over(bytes, sizeof bytes);
        if (python_read_attribute(definition, paths[i], &scope))
            return strcmp(bytes, "function") != 0;
    }
    return false;
}

bool pytest_is_in_shared_fixture(void)
{
    struct python_frame frame = {.caller = python_innermost_frame()};
    for (unsigned i = 0; i < FRAMES_IN_FIXTURE && python_read_frame(frame.caller, &frame); i++) {
        if (python_frame_runs(&frame, "runner.py", "pytest_runtest_call"))
            break;
        if (python_frame_runs(&frame, "fixtures.py", "execute") ||
            python_frame_runs(&frame, "fixtures.py", "finish"))
            return is_shared(frame.first_local);
    }
    return false;
}
