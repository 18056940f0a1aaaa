#include "runtime/scheduler/controls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/core/environment.h"
#include "runtime/record/process_state.h"

/* What one resource holds for one group. */
struct view {
    bool is_own;    /* the group has changed it, and has not put the prior value back */
    uint32_t reads; /* by the group, while that was not so */
    bool is_saved;
    char *entry; /* NAME=VALUE, or NULL */
    int folder;
    uint64_t folder_identity;
    mode_t mask;
};

/* Two more rows of views, after those of the groups. */
#define PRIOR (scheduler.plan->group_count)
#define LATEST (scheduler.plan->group_count + 1)

static struct latch latch;
static struct view *views; /* by group, then resource */
static uint32_t *writes;   /* by resource, counted up to the first that is hidden */
static _Atomic uint32_t active = NO_GROUP;
static _Atomic bool has_ended;

static const char *name_of(uint32_t resource)
{
    return plan_text(scheduler.plan, plan_hidden(scheduler.plan)[resource].resource);
}

static struct view *view_of(uint32_t group, uint32_t resource)
{
    return &views[(size_t)group * scheduler.plan->hidden_count + resource];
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
        if (view->is_saved)
            platform_close(view->folder);
        view->folder = open(".", O_RDONLY | O_CLOEXEC);
        view->folder_identity = platform_folder_identity();
    } else if (strcmp(name, UMASK_RESOURCE) == 0) {
        umask(view->mask = umask(0));
    } else {
        /* musl and macOS free an entry when it is replaced. */
        const char *entry = current_entry(name);
        size_t size = entry ? strlen(entry) + 1 : 0;
        if (!view->is_saved || !same_entry(entry, view->entry))
            view->entry = entry ? environment_lasting_memory(size) : NULL;
        if (entry && view->entry && view->entry != entry)
            memcpy(view->entry, entry, size);
    }
    view->is_saved = true;
}

static bool same_view(const struct view *one, const struct view *other)
{
    return same_entry(one->entry, other->entry) && one->mask == other->mask &&
           one->folder_identity == other->folder_identity;
}

static void load_variable(const char *name, const char *saved)
{
    char **old = *platform_environ(), *current = current_entry(name);
    if (same_entry(current, saved))
        return;
    size_t count = 0, size = saved ? strlen(saved) + 1 : 0;
    while (old && old[count])
        count++;
    char **entries = environment_lasting_memory((count + 2) * sizeof *entries + size),
         **next = entries;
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
    views = platform_map(((size_t)plan->group_count + 2) * plan->hidden_count * sizeof *views);
    writes = platform_map(plan->hidden_count * sizeof *writes);
    for (uint32_t i = 0; views && i < plan->hidden_count; i++)
        save(view_of(PRIOR, i), name_of(i));
    return views && writes;
}

/* Until its shared writes are over, a resource is the same for all. */
static bool is_hidden(uint32_t resource)
{
    return writes[resource] > plan_hidden(scheduler.plan)[resource].shared_writes;
}

static uint32_t row_shown_to(uint32_t group, uint32_t resource)
{
    const struct plan *plan = scheduler.plan;
    if (group == NO_GROUP)
        return LATEST;
    const struct view *view = view_of(group, resource);
    uint32_t allowed = plan_sights(plan)[(size_t)group * plan->hidden_count + resource];
    return view->is_own ? group : allowed == ALL_READS || view->reads < allowed ? PRIOR : LATEST;
}

static void activate(uint32_t group)
{
    int saved_errno = errno;
    latch_take(&latch);
    for (uint32_t i = 0; group != active && i < scheduler.plan->hidden_count; i++) {
        if (!is_hidden(i))
            continue;
        if (active != NO_GROUP && view_of(active, i)->is_own)
            save(view_of(active, i), name_of(i));
        load(row_shown_to(group, i), i);
    }
    if (group != active)
        process_state_refresh();
    active = group;
    latch_drop(&latch);
    errno = saved_errno;
}

void controls_switch(uint32_t group)
{
    if (!(scheduler.plan->flags & PLAN_CONTROL) || atomic_load(&has_ended))
        return;
    uint32_t last = atomic_load(&active);
    if (group != NO_GROUP ||
        (last != NO_GROUP && !atomic_load(&scheduler.groups[last].parties_left)))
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
 * From the blind group's last access before its read until that read is done, it sees the
 * prior value. The latch is held. A walk has taken hold of the array by the time that its hook
 * runs.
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
        load(is_blind ? PRIOR : read->group, 0);
        process_state_refresh();
    }
}

/* The latch is held for these two. */
static void note_write(uint32_t group, uint32_t resource)
{
    const char *name = name_of(resource);
    writes[resource] += !is_hidden(resource);
    save(view_of(LATEST, resource), name);
    if (!is_hidden(resource) || group == NO_GROUP) {
        save(view_of(PRIOR, resource), name);
        return;
    }
    struct view *own = view_of(group, resource);
    save(own, name);
    own->is_own = !own->is_own || !same_view(own, view_of(PRIOR, resource));
}

/* The change of view cannot wait for the next hook: a walk has its array before that runs. */
static void note_read(uint32_t group, uint32_t resource)
{
    bool has_prior = writes[resource] >= plan_hidden(scheduler.plan)[resource].shared_writes;
    if (group == NO_GROUP || !has_prior || row_shown_to(group, resource) != PRIOR)
        return;
    view_of(group, resource)->reads++;
    if (group == active && is_hidden(resource) && row_shown_to(group, resource) == LATEST) {
        load(LATEST, resource);
        process_state_refresh();
    }
}

static bool is_spared(uint32_t group, uint32_t resource, const char *name, size_t length)
{
    return plan_hidden(scheduler.plan)[resource].spares_names && group != NO_GROUP &&
           is_hidden(resource) && names_hidden(resource, name, length);
}

void controls_before_access(uint32_t group, const char *name, size_t length)
{
    int saved_errno = errno;
    for (uint32_t i = 0; i < scheduler.plan->hidden_count; i++) {
        if (!is_spared(group, i, name, length))
            continue;
        latch_take(&latch);
        load(LATEST, i);
        process_state_refresh();
        latch_drop(&latch);
    }
    errno = saved_errno;
}

static bool bears_on(uint32_t resource, enum access_op op, const char *name, size_t length)
{
    bool is_variable = strcmp(name_of(resource), FOLDER_RESOURCE) != 0 &&
                       strcmp(name_of(resource), UMASK_RESOURCE) != 0;
    return point_of_op(op) == POINT_CHILD ||
           (is_variable && (op == OP_WALK || op == OP_CLEARENV)) ||
           names_hidden(resource, name, length);
}

void controls_after_access(uint32_t group, enum access_op op, const char *name, size_t length)
{
    const struct plan *plan = scheduler.plan;
    /* A guessed walk comes before the loop that it stands for, which must get the same view. */
    bool is_guessed =
        op == OP_WALK && PEEK(runtime.tries_orders) && !(runtime.host_flags & HOST_RUST);
    if (!plan->hidden_count || is_guessed)
        return;
    int saved_errno = errno;
    bool writes_now = point_of_op(op) == POINT_WRITE;
    latch_take(&latch);
    for (uint32_t i = 0; i < plan->hidden_count; i++) {
        if (!bears_on(i, op, name, length))
            continue;
        if (writes_now) {
            /* umask() has read too, by returning what it replaced. */
            if (op == OP_UMASK && group != NO_GROUP && row_shown_to(group, i) == PRIOR &&
                writes[i] >= plan_hidden(plan)[i].shared_writes)
                view_of(group, i)->reads++;
            note_write(group, i);
        } else if (!atomic_load(&has_ended)) {
            note_read(group, i);
        }
        if (is_spared(group, i, name, length)) {
            load(row_shown_to(group, i), i);
            process_state_refresh();
        }
    }
    if (plan->flags & PLAN_BLIND && group == plan->blind.group)
        update_blindness(op, name, length);
    latch_drop(&latch);
    errno = saved_errno;
}
