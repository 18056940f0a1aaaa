#include "runtime/hosts/python.h"

#include "runtime/hosts/python_objects.h"
#include "runtime/platform/platform.h"

static uintptr_t state;
static size_t state_size;
static uintptr_t code_start, code_size;
static int (*holds_lock)(void);

bool python_find(void)
{
    if (holds_lock)
        return true;
    if (!FIND_FUNCTION(holds_lock, "PyGILState_Check"))
        return false;
    state = (uintptr_t)platform_find_symbol("_PyRuntime", &state_size);
    struct record_module module;
    if (platform_find_module((uintptr_t)holds_lock, &module)) {
        code_start = (uintptr_t)module.start;
        code_size = (uintptr_t)(module.end - module.start);
    }
    python_objects_start();
    return true;
}

bool python_owns(uintptr_t object)
{
    return object - state < state_size;
}

bool python_is_interpreter(uintptr_t code)
{
    return code - code_start < code_size;
}

uintptr_t python_held_lock(void)
{
    return holds_lock && holds_lock() ? state : 0;
}

/* Where an object keeps its attributes differs in every version, so the interpreter is asked. */
bool python_read_attribute(uintptr_t object, const char *const *path, struct text *text)
{
    uintptr_t (*attribute_of)(uintptr_t object, const char *name), (*pending_error)(void);
    void (*release)(uintptr_t object), (*forget_error)(void);
    if (!object || !python_held_lock() || !FIND_FUNCTION(attribute_of, "PyObject_GetAttrString") ||
        !FIND_FUNCTION(release, "Py_DecRef") || !FIND_FUNCTION(forget_error, "PyErr_Clear") ||
        !FIND_FUNCTION(pending_error, "PyErr_Occurred") || pending_error())
        return false;
    uintptr_t value = attribute_of(object, *path);
    if (!value) {
        forget_error();
        return false;
    }
    bool is_read =
        path[1] ? python_read_attribute(value, path + 1, text) : python_read_string(value, text);
    release(value);
    return is_read;
}

bool python_name_new_thread(char *name, size_t size)
{
    struct python_frame frame;
    struct text text = text_over(name, size);
    return python_read_frame(python_innermost_frame(), &frame) &&
           python_frame_runs(&frame, "threading.py", "start") &&
           python_read_attribute(frame.first_local, (const char *[]){"_name", NULL}, &text) &&
           *name;
}
