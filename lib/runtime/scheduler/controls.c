#include "runtime/scheduler/controls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/core/environment.h"
#include "runtime/record/process_state.h"

enum {
    MEMORY_BYTES = 256 * 1024
};

/* What one resource holds for one group. */
struct view {
    bool is_own; /* else the group sees the common one */
    char *entry; /* NAME=VALUE, or NULL */
    int folder;
    mode_t mask;
};

static struct latch latch;
static struct view *views; /* by group, then resource; the last row is the common one */
static uint32_t *writes;   /* by resource, counted up to the end of its set-up */
static uint32_t active = NO_GROUP;
static _Atomic bool has_ended;

/* Never freed, since another thread may be paused in the middle of an old array. */
static void *lasting_memory(size_t size)
{
    static char *next;
    static size_t left;
    size = (size + 7) & ~(size_t)7;
    if (size > left) {
        left = size > MEMORY_BYTES ? size : MEMORY_BYTES;
        next = platform_map(left);
    }
    left = next ? left - size : 0;
    return next ? next + left : NULL;
}

static const char *name_of(uint32_t resource)
{
    return plan_text(scheduler.plan, plan_hidden(scheduler.plan)[resource].resource);
}

static struct view *view_of(uint32_t group, uint32_t resource)
{
    const struct plan *plan = scheduler.plan;
    return &views[(size_t)(group == NO_GROUP ? plan->group_count : group) * plan->hidden_count +
                  resource];
}

static char *current_entry(const char *name)
{
    char *value = environment_get(name);
    return value ? value - strlen(name) - 1 : NULL;
}

static bool same_entry(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

static void save(struct view *view, const char *name)
{
    if (strcmp(name, FOLDER_RESOURCE) == 0) {
        if (view->is_own)
            platform_close(view->folder);
        view->folder = open(".", O_RDONLY | O_CLOEXEC);
    } else if (strcmp(name, UMASK_RESOURCE) == 0) {
        umask(view->mask = umask(0));
    } else {
        /* musl and macOS free an entry when it is replaced. */
        const char *entry = current_entry(name);
        size_t size = entry ? strlen(entry) + 1 : 0;
        if (!view->is_own || !same_entry(entry, view->entry))
            view->entry = entry ? lasting_memory(size) : NULL;
        if (entry && view->entry && view->entry != entry)
            memcpy(view->entry, entry, size);
    }
    view->is_own = true;
}

static void load_variable(const char *name, const char *saved)
{
    char **old = *platform_environ(), *current = current_entry(name);
    if (same_entry(current, saved))
        return;
    size_t count = 0, size = saved ? strlen(saved) + 1 : 0;
    while (old && old[count])
        count++;
    char **entries = lasting_memory((count + 2) * sizeof *entries + size), **next = entries;
    if (!entries)
        return;
    for (size_t i = 0; i < count; i++) {
        if (old[i] != current)
            *next++ = old[i];
    }
    if (saved)
        *next = memcpy(entries + count + 2, saved, size);
    __atomic_store_n(platform_environ(), entries, __ATOMIC_RELEASE);
}

static void load(uint32_t group, uint32_t resource)
{
    const struct view *view = view_of(group, resource);
    const char *name = name_of(resource);
    view = view->is_own ? view : view_of(NO_GROUP, resource);
    if (strcmp(name, FOLDER_RESOURCE) == 0)
        (void)!fchdir(view->folder);
    else if (strcmp(name, UMASK_RESOURCE) == 0)
        umask(view->mask);
    else
        load_variable(name, view->entry);
}

bool controls_start(void)
{
    const struct plan *plan = scheduler.plan;
    if (!plan->hidden_count)
        return true;
    views = platform_map(((size_t)plan->group_count + 1) * plan->hidden_count * sizeof *views);
    writes = platform_map(plan->hidden_count * sizeof *writes);
    for (uint32_t i = 0; views && i < plan->hidden_count; i++)
        save(view_of(NO_GROUP, i), name_of(i));
    return views && writes;
}

/* Until its set-up is done, a resource is the same for all. */
static bool is_hidden(uint32_t resource)
{
    return writes[resource] > plan_hidden(scheduler.plan)[resource].set_up_writes;
}

static void activate(uint32_t group)
{
    int saved_errno = errno;
    latch_take(&latch);
    for (uint32_t i = 0; group != active && i < scheduler.plan->hidden_count; i++) {
        if (!is_hidden(i))
            continue;
        if (active != NO_GROUP)
            save(view_of(active, i), name_of(i));
        load(group, i);
    }
    if (group != active)
        process_state_refresh();
    active = group;
    latch_drop(&latch);
    errno = saved_errno;
}

void controls_switch(uint32_t group)
{
    if (scheduler.plan->flags & PLAN_CONTROL && group != NO_GROUP && !atomic_load(&has_ended))
        activate(group);
}

void controls_after_pause(uint32_t group, uint32_t step)
{
    const struct plan *plan = scheduler.plan;
    bool is_last = plan->flags & PLAN_BRIEF;
    while (is_last && ++step < plan->step_count)
        is_last = plan_steps(plan)[step].point == POINT_END;
    controls_switch(group);
    if (is_last)
        atomic_store(&has_ended, true);
}

static bool names_hidden(uint32_t resource, const char *name, size_t length)
{
    return plan_names(plan_hidden(scheduler.plan)[resource].resource, name, length);
}

/*
 * From the blind group's last access before its read until that read is done, it sees what is
 * common. The latch is held. A walk has taken hold of the array by the time that its hook runs.
 */
static void update_blindness(enum access_op op, const char *name, size_t length)
{
    static bool is_blind;
    static uint32_t passes;
    const struct plan_step *read = &scheduler.plan->blind;
    passes += points_passed(runtime.description.libc, op, EFFECT_NONE,
                            plan_names(read->resource, name, length)) >>
                  read->point &
              1;
    bool was_blind = is_blind;
    bool rewrote = point_of_op(op) == POINT_WRITE && names_hidden(0, name, length);
    is_blind = passes + 1 == read->ordinal && is_hidden(0);
    if (is_blind && (!was_blind || rewrote))
        save(view_of(read->group, 0), name_of(0));
    if (is_blind || was_blind) {
        load(is_blind ? NO_GROUP : read->group, 0);
        process_state_refresh();
    }
}

void controls_after_access(uint32_t group, enum access_op op, const char *name, size_t length)
{
    const struct plan *plan = scheduler.plan;
    if (!plan->hidden_count)
        return;
    int saved_errno = errno;
    bool writes_now = point_of_op(op) == POINT_WRITE;
    latch_take(&latch);
    for (uint32_t i = 0; writes_now && i < plan->hidden_count; i++) {
        if (op != OP_CLEARENV && !names_hidden(i, name, length))
            continue;
        writes[i] += !is_hidden(i);
        if (!is_hidden(i) || group == NO_GROUP)
            save(view_of(NO_GROUP, i), name_of(i));
    }
    if (plan->flags & PLAN_BLIND && group == plan->blind.group)
        update_blindness(op, name, length);
    latch_drop(&latch);
    errno = saved_errno;
}
