#include "runtime/events/python_environ.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/table.h"
#include "runtime/events/test_spans.h"
#include "runtime/events/unrecorded.h"
#include "runtime/hosts/python.h"
#include "runtime/hosts/python_objects.h"
#include "runtime/record/access_record.h"
#include "runtime/record/fingerprint.h"
#include "runtime/record/retention.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/state.h"

enum {
    METHOD_TAKES_TUPLE = 1,
    MOST_MAPPING_FRAMES = 6
};

typedef struct python_object object;

/* PyMethodDef. This and the functions below are in the stable ABI, but for instance methods. */
struct method {
    const char *name;
    object *(*function)(object *original, object *arguments);
    int flags;
    const char *documentation;
};

static struct {
    object *(*module)(const char *name);
    object *(*attribute)(object *, const char *name);
    int (*set_attribute)(object *, const char *name, object *value);
    object *(*new_function)(struct method *, object *first_argument, object *module);
    object *(*new_method)(object *function);
    object *(*call)(object *function, object *arguments, object *keywords);
    object *(*call_method)(object *, const char *name, const char *format, ...);
    object *(*tuple_item)(object *, intptr_t index);
    const char *(*bytes_text)(object *);
    object *(*pending_error)(void);
    void (*forget_error)(void);
    void (*raise)(object *type, object *value);
    void (*release)(object *);
    object **key_error;
} api;

static struct table walking_lines;

/* The line that uses os.environ, beyond the methods that it inherits as a mapping. */
static uint64_t calling_line(void)
{
    struct python_frame frame = {.caller = python_innermost_frame()};
    for (unsigned i = 0; i < MOST_MAPPING_FRAMES && python_read_frame(frame.caller, &frame); i++) {
        if (frame.line && !python_frame_is_of_mappings(&frame))
            break;
    }
    return hash_mix(hash_mix(frame.file, frame.function), frame.line) | 1;
}

/* A control hides a value in the real environment, and the copy has to follow. */
static bool is_hidden(const char *name)
{
    const struct plan *plan = runtime.directed ? scheduler.plan : NULL;
    for (uint32_t i = 0; plan && i < plan->hidden_count; i++) {
        if (plan_names(plan_hidden(plan)[i].resource, name, strlen(name)))
            return true;
    }
    return false;
}

static void record(struct thread *self, const struct caller *caller, const char *name,
                   const char *value, uint64_t line)
{
    struct setting setting = access_observe(self, caller);
    struct access access = {.self = self,
                            .op = OP_GETENV,
                            .flags = ACCESS_OWN_ENVIRONMENT,
                            .name = name,
                            .name_length = strlen(name),
                            .value = fingerprint_of(value)};
    uint64_t site = hash_mix(line ^ setting.locks, self->id);
    uint64_t key = hash_mix(hash_mix(site, hash_text(name)), access.value);
    key = hash_mix(key, (uint64_t)self->epoch << 32 | self->weak_epoch);
    struct cached_read *cached = &self->reads[key % CACHED_READS];
    if (cached->key == key && !runtime.directed) {
        if (cached->result && ring_still_holds(&cached->slot) &&
            PEEK(cached->result->calls) < UINT32_MAX - CALL_FINISHED)
            POKE(cached->result->calls, PEEK(cached->result->calls) + CALL_FINISHED);
        return;
    }
    if (value && runtime.image_flags & IMAGE_VALUES) {
        access.extra = value;
        access.extra_size = draft_text_size(value, RECORD_MAX_VALUE);
    }
    enum ring_class kind = retention_of_read(hash_text(name), site, setting.stack->depth);
    access_open_in(&access, &setting, kind);
    access_close(&access);
    *cached = (struct cached_read){
        .key = key, .result = kind == RING_KEPT ? access.result : NULL, .slot = access.draft.slot};
}

/* Record a read of NAME, whose value in the copy is VALUE. True if a control has another. */
static bool note_read(const struct caller *caller, const char *name, const char **value)
{
    uint64_t line = calling_line();
    struct thread *self = table_find(&walking_lines, line) ? NULL : thread_enter();
    if (!self || self->ignoring > 0) {
        thread_leave(self);
        return false;
    }
    test_span_catch_up(self);
    if (runtime.directed)
        scheduler_before_access(self, name, strlen(name));
    bool is_replaced = is_hidden(name);
    if (is_replaced)
        *value = environment_get(name);
    record(self, caller, name, *value, line);
    if (runtime.directed)
        scheduler_access(self, OP_GETENV, EFFECT_NONE, name, strlen(name));
    thread_leave(self);
    return is_replaced;
}

/* Whatever goes wrong here, the original is left to raise it. */
static object *get_item(object *original, object *arguments)
{
    object *mapping = api.tuple_item(arguments, 0);
    object *key = mapping ? api.tuple_item(arguments, 1) : NULL;
    object *encoded = key ? api.call_method(mapping, "encodekey", "(O)", key) : NULL;
    const char *name = encoded ? api.bytes_text(encoded) : NULL;
    object *data = name ? api.attribute(mapping, "_data") : NULL;
    /* A reference of its own, since another thread may replace the value. */
    object *stored = data ? api.call_method(data, "get", "(O)", encoded) : NULL;
    const char *value = stored ? api.bytes_text(stored) : NULL;
    api.forget_error();

    object *result = NULL;
    if (!stored || !*name || !note_read(&CALLER, name, &value))
        result = api.call(original, arguments, NULL);
    else if (value)
        result = api.call_method(mapping, "decodevalue", "(y)", value);
    else
        api.raise(*api.key_error, key);
    api.release(stored);
    api.release(data);
    api.release(encoded);
    return result;
}

/* A copy, as dict(os.environ) makes, looks every name up, and shows no use of any. */
static object *iterate(object *original, object *arguments)
{
    table_add(&walking_lines, calling_line());
    unrecorded_copy();
    return api.call(original, arguments, NULL);
}

static bool find_api(void)
{
    return FIND_FUNCTION(api.module, "PyImport_AddModule") &&
           FIND_FUNCTION(api.attribute, "PyObject_GetAttrString") &&
           FIND_FUNCTION(api.set_attribute, "PyObject_SetAttrString") &&
           FIND_FUNCTION(api.new_function, "PyCFunction_NewEx") &&
           FIND_FUNCTION(api.new_method, "PyInstanceMethod_New") &&
           FIND_FUNCTION(api.call, "PyObject_Call") &&
           FIND_FUNCTION(api.call_method, "PyObject_CallMethod") &&
           FIND_FUNCTION(api.tuple_item, "PyTuple_GetItem") &&
           FIND_FUNCTION(api.bytes_text, "PyBytes_AsString") &&
           FIND_FUNCTION(api.pending_error, "PyErr_Occurred") &&
           FIND_FUNCTION(api.forget_error, "PyErr_Clear") &&
           FIND_FUNCTION(api.raise, "PyErr_SetObject") && FIND_FUNCTION(api.release, "Py_DecRef") &&
           (api.key_error = platform_find_symbol("PyExc_KeyError", NULL));
}

static void wrap(object *type, struct method *method)
{
    object *original = api.attribute(type, method->name);
    object *function = original ? api.new_function(method, original, NULL) : NULL;
    object *wrapper = function ? api.new_method(function) : NULL;
    if (wrapper)
        api.set_attribute(type, method->name, wrapper);
    api.forget_error();
    api.release(wrapper);
    api.release(function);
    api.release(original);
}

void python_environ_follow(void)
{
    static struct method methods[] = {{"__iter__", iterate, METHOD_TAKES_TUPLE, NULL},
                                      {"__getitem__", get_item, METHOD_TAKES_TUPLE, NULL}};
    static _Atomic bool is_followed;
    if (!python_is_attached() || !python_innermost_frame() || atomic_exchange(&is_followed, true) ||
        !find_api() || api.pending_error())
        return;
    object *module = api.module("os");
    object *type = module ? api.attribute(module, "_Environ") : NULL;
    for (size_t i = 0; type && i < COUNT_OF(methods); i++)
        wrap(type, &methods[i]);
    api.forget_error();
    api.release(type);
}
