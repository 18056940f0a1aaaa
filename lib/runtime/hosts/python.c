#include "runtime/hosts/python.h"

#include "runtime/hosts/python_objects.h"
#include "runtime/platform/platform.h"

static uintptr_t state;
static size_t state_size;
static bool has_global_lock;
static uintptr_t code_start, code_size;
static void *(*own_state)(void), *(*running_state)(void);

bool python_find(void)
{
    if (running_state)
        return true;
    if (!FIND_FUNCTION(own_state, "PyGILState_GetThisThreadState") ||
        (!FIND_FUNCTION(running_state, "PyThreadState_GetUnchecked") &&
         !FIND_FUNCTION(running_state, "_PyThreadState_UncheckedGet")))
        return false;
    state = (uintptr_t)platform_find_symbol("_PyRuntime", &state_size);
    struct record_module module;
    if (platform_find_module((uintptr_t)own_state, &module)) {
        code_start = (uintptr_t)module.start;
        code_size = (uintptr_t)(module.end - module.start);
    }
    python_objects_start();
    has_global_lock = !python_is_free_threaded();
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

bool python_is_attached(void)
{
    /* Not PyGILState_Check(), which always says yes once there is a second interpreter. */
    void *running = running_state ? running_state() : NULL;
    return running && running == own_state();
}

uintptr_t python_global_lock(void)
{
    return has_global_lock && python_is_attached() ? state : 0;
}

bool python_held_lock(void)
{
    return python_is_attached();
}

static struct {
    int (*enter)(void);
    void (*leave)(int entry);
    uintptr_t (*attribute_of)(uintptr_t object, const char *name);
    uintptr_t (*pending_error)(void);
    void (*forget_error)(void);
    void (*release)(uintptr_t object);
} api;

static bool read_path(uintptr_t object, const char *const *path, struct text *text)
{
    if (!*path)
        return python_read_string(object, text);
    uintptr_t value = api.attribute_of(object, *path);
    if (!value) {
        api.forget_error();
        return false;
    }
    bool is_read = read_path(value, path + 1, text);
    api.release(value);
    return is_read;
}

/* Where an object keeps its attributes differs in every version, so the interpreter is asked. */
bool python_read_attribute(uintptr_t object, const char *const *path, struct text *text)
{
    if (!object || !FIND_FUNCTION(api.enter, "PyGILState_Ensure") ||
        !FIND_FUNCTION(api.leave, "PyGILState_Release") ||
        !FIND_FUNCTION(api.attribute_of, "PyObject_GetAttrString") ||
        !FIND_FUNCTION(api.pending_error, "PyErr_Occurred") ||
        !FIND_FUNCTION(api.forget_error, "PyErr_Clear") || !FIND_FUNCTION(api.release, "Py_DecRef"))
        return false;
    int entry = api.enter();
    bool is_read = !api.pending_error() && read_path(object, path, text);
    api.leave(entry);
    return is_read;
}

bool python_name_new_thread(char *name, size_t size)
{
    struct python_frame frame;
    struct text text = text_over(name, size);
    return python_is_attached() && python_read_frame(python_innermost_frame(), &frame) &&
           python_frame_runs(&frame, "threading.py", "start") &&
           python_read_attribute(frame.first_local, (const char *[]){"_name", NULL}, &text) &&
           *name;
}
