#include "runtime/hosts/python_pause.h"

#include "runtime/hosts/python_objects.h"
#include "runtime/platform/platform.h"

enum {
    EVENT_RETURN = 3
};

typedef int profiler(void *object, void *frame, int event, void *argument);

/* The interpreter's lock guards these. */
static void (*set_profiler)(profiler *function, void *object);
static void *(*drop_lock)(void);
static void (*take_lock)(void *thread_state);
static const struct python_pauser *asked;

static int at_event(void *object, void *frame, int event, void *argument)
{
    (void)object, (void)frame, (void)argument;
    const struct python_pauser *pauser = asked;
    if (pauser->is_due() && (event == EVENT_RETURN || !python_is_storing_in_environ())) {
        void *thread_state = drop_lock();
        pauser->pause();
        take_lock(thread_state);
    }
    return 0;
}

bool python_pause_follow(const struct python_pauser *pauser)
{
    if (!python_innermost_frame())
        return false;
    if (!asked && (!FIND_FUNCTION(set_profiler, "PyEval_SetProfile") ||
                   !FIND_FUNCTION(drop_lock, "PyEval_SaveThread") ||
                   !FIND_FUNCTION(take_lock, "PyEval_RestoreThread")))
        return false;
    asked = pauser;
    set_profiler(at_event, NULL);
    return true;
}
