/* Casting threads, and moving through a plan's steps. */
#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/text.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/record/stacks.h"
#include "runtime/scheduler/state.h"

struct stage stage;

static const struct plan *map_plan(const char *path)
{
    size_t size;
    const struct plan *plan = path && *path ? platform_map_file(path, &size) : NULL;
    if (!plan || size < sizeof *plan || plan->magic != PLAN_MAGIC ||
        plan->step_count > PLAN_MAX_STEPS || !plan->party_count ||
        plan->party_count > PLAN_MAX_PARTIES ||
        size < sizeof *plan + plan->party_count * sizeof plan->parties[0])
        return NULL;
    return plan;
}

/* The command itself counts too, since a rebuild may have given it another name. */
static bool is_meant_for_this_process(const struct plan *plan)
{
    if (plan->parties[0].test[0]) {
        if (!(platform_host_flags() & HOST_LIBTEST))
            return false;
        if (!environment_get("ENVRACE_NARROWED")) {
            scheduler_narrow(plan);
            return false;
        }
    } else if (strcmp(text_base_name(runtime.executable), plan->program) != 0) {
        return runtime.image == 1;
    }
    environment_set_own("ENVRACE_PLAN", "");
    return true;
}

void scheduler_load(void)
{
    const struct plan *plan = map_plan(environment_get("ENVRACE_PLAN"));
    if (!plan || runtime.image_flags & IMAGE_BUILD_TOOL || !is_meant_for_this_process(plan))
        return;
    stage.plan = plan;
    stage.actors = platform_map(MOST_ACTORS * sizeof *stage.actors);
    for (uint32_t i = 0; i < plan->party_count; i++)
        atomic_fetch_add(&stage.parties_left[plan->parties[i].role % ROLE_END], 1);
    runtime.directed = stage.actors != NULL;
}

void scheduler_note(struct thread *self, enum scheduler_event event, unsigned detail,
                    const struct actor *subject, const struct caller *caller)
{
    const struct cached_stack *stack = caller ? stacks_capture(self, caller) : NULL;
    size_t frames = stack ? stack->depth * sizeof stack->frames[0] : 0;
    uintptr_t object = subject ? PEEK(subject->object) : 0;
    uint32_t lock_word = object ? lock_words_find(self, object) : 0;
    if (object)
        modules_note(self, object);
    struct draft draft;
    struct record_scheduler *note =
        draft_begin(&draft, RECORD_SCHEDULER, self->id, RING_KEPT, sizeof *note, frames);
    atomic_fetch_add(&stage.moment, 1);
    if (!note)
        return;
    note->object = object;
    note->lock_word = lock_word;
    note->peer = subject ? subject->thread : 0;
    note->event = (uint16_t)event;
    note->detail = (uint16_t)detail;
    if (stack) {
        note->frame_count = stack->depth;
        draft_add(&draft, stack->frames, frames);
    }
    draft_commit(&draft);
}

uint32_t scheduler_moment(void)
{
    return PEEK(stage.moment);
}

static bool step_is_done(const struct plan_step *step)
{
    uint32_t role = step->role % ROLE_END, point = step->point % POINT_KINDS;
    return !atomic_load(&stage.parties_left[role]) ||
           (point != POINT_END && atomic_load(&stage.counts[role][point]) >= step->ordinal);
}

/* The latch is held. */
static void advance(struct thread *self)
{
    uint32_t step = PEEK(stage.step), first = step;
    while (step < stage.plan->step_count && step_is_done(&stage.plan->steps[step]))
        scheduler_note(self, SCHEDULER_STEP, ++step, NULL, NULL);
    if (step == first)
        return;
    atomic_store(&stage.deadline, 0);
    atomic_store(&stage.renewals, 0);
    atomic_fetch_add(&stage.progress, 1);
    atomic_store(&stage.step, step);
    platform_wake_all(&stage.step);
}

static void add_actor(struct thread *thread, enum role role)
{
    latch_take(&stage.latch);
    uint32_t count = PEEK(stage.actor_count), index = 0;
    while (index < count && PEEK(stage.actors[index].state) != ACTOR_ABSENT)
        index++;
    thread->actor = index < MOST_ACTORS ? &stage.actors[index] : NULL;
    if (thread->actor) {
        *thread->actor =
            (struct actor){.state = ACTOR_RUNNING, .role = (int)role, .thread = thread->id};
        atomic_store(&stage.actor_count, index == count ? count + 1 : count);
    }
    atomic_fetch_add(&stage.progress, 1);
    latch_drop(&stage.latch);
}

static void cast(struct thread *self, enum role role)
{
    atomic_store(&self->actor->role, (int)role);
    self->actor->heads_party = true;
    scheduler_note(self, SCHEDULER_JOINED, role, NULL, NULL);
}

static void cast_by_lineage(struct thread *self)
{
    for (uint32_t i = 0; i < stage.plan->party_count; i++) {
        if (stage.plan->parties[i].lineage == self->lineage)
            cast(self, (enum role)(stage.plan->parties[i].role % ROLE_END));
    }
}

void scheduler_thread_prepared(struct thread *self, struct thread *child)
{
    if (!runtime.directed)
        return;
    bool inherits = self->actor && stage.plan->casting == CAST_BY_TEST;
    add_actor(child, inherits ? (enum role)PEEK(self->actor->role) : ROLE_NONE);
}

void scheduler_thread_abandoned(struct thread *child)
{
    if (runtime.directed && child->actor)
        atomic_store(&child->actor->state, ACTOR_ABSENT);
}

void scheduler_thread_begins(struct thread *self)
{
    if (runtime.directed && !self->actor)
        add_actor(self, ROLE_NONE);
    if (!runtime.directed || !self->actor)
        return;
    atomic_store(&self->actor->os_id, platform_thread_id());
    if (stage.plan->casting == CAST_BY_LINEAGE)
        cast_by_lineage(self);
    scheduler_yield(self, HOLD_ELSEWHERE, false);
}

void scheduler_test_begins(struct thread *self, const char *name)
{
    if (!runtime.directed || !self->actor)
        return;
    if (stage.plan->casting == CAST_BY_LINEAGE)
        cast_by_lineage(self);
    for (uint32_t i = 0; stage.plan->casting == CAST_BY_TEST && i < stage.plan->party_count; i++) {
        if (strcmp(stage.plan->parties[i].test, name) == 0)
            cast(self, (enum role)(stage.plan->parties[i].role % ROLE_END));
    }
    scheduler_yield(self, HOLD_ELSEWHERE, false);
}

void scheduler_thread_ends(struct thread *self)
{
    struct actor *actor = runtime.directed ? self->actor : NULL;
    if (!actor)
        return;
    thread_leave(self);
    scheduler_wake_begins(NULL, (uintptr_t)platform_thread_handle(), WAIT_JOIN);
    self->busy = true;
    latch_take(&stage.latch);
    if (actor->heads_party) {
        if (PEEK(actor->role) == ROLE_LEAD && atomic_load(&stage.stopping))
            platform_exit(0);
        atomic_fetch_sub(&stage.parties_left[PEEK(actor->role)], 1);
        advance(self);
    }
    atomic_fetch_add(&stage.progress, 1);
    atomic_store(&actor->state, ACTOR_ABSENT);
    latch_drop(&stage.latch);
}

void scheduler_after_fork(struct thread *self)
{
    if (runtime.directed && self->actor)
        atomic_store(&self->actor->os_id, platform_thread_id());
}

static bool is_plans_variable(const char *name, size_t length)
{
    return strncmp(name, stage.plan->variable, length) == 0 && !stage.plan->variable[length];
}

void scheduler_before_access(struct thread *self, const char *name, size_t length)
{
    if (!self->actor)
        return;
    if (is_plans_variable(name, length)) {
        self->actor->reached_variable = true;
        latch_take(&stage.latch);
        atomic_fetch_add(&stage.counts[PEEK(self->actor->role)][POINT_ARRIVAL], 1);
        advance(self);
        latch_drop(&stage.latch);
    }
    scheduler_yield(self, HOLD_ELSEWHERE, true);
}

static bool passes_point(enum point point, enum access_op op, enum access_effect effect,
                         bool names_variable)
{
    bool reads = op == OP_GETENV || op == OP_SECURE_GETENV;
    switch (point) {
    case POINT_READ:
        return reads && names_variable;
    case POINT_WRITE:
        return op == OP_CLEARENV || (!reads && op != OP_SPAWN && names_variable);
    case POINT_MOVE:
        return effect != EFFECT_NONE &&
               (effect != EFFECT_OVERWRITE || runtime.description.libc == LIBC_MUSL);
    case POINT_CHILD:
        return op == OP_SPAWN;
    default:
        return false;
    }
}

/* The first thread to reach a step's point takes that step's role. The latch is held. */
static void cast_by_arrival(struct thread *self, enum access_op op, enum access_effect effect,
                            bool names_variable)
{
    uint32_t index = PEEK(stage.step);
    const struct plan_step *step = &stage.plan->steps[index];
    if (index < stage.plan->step_count && index < 2 && PEEK(runtime.threaded) &&
        PEEK(self->actor->role) == ROLE_NONE &&
        passes_point((enum point)step->point, op, effect, names_variable))
        cast(self, (enum role)(step->role % ROLE_END));
}

void scheduler_access(struct thread *self, enum access_op op, enum access_effect effect,
                      const char *name, size_t length)
{
    struct actor *actor = self->actor;
    if (!actor)
        return;
    bool names_variable = is_plans_variable(name, length);
    latch_take(&stage.latch);
    if (stage.plan->casting == CAST_BY_ARRIVAL)
        cast_by_arrival(self, op, effect, names_variable);
    int role = PEEK(actor->role);
    for (int point = POINT_READ; point < POINT_KINDS; point++) {
        if (passes_point((enum point)point, op, effect, names_variable))
            atomic_fetch_add(&stage.counts[role][point], 1);
    }
    uint32_t step = PEEK(stage.step);
    bool at_point = step + 1 < stage.plan->step_count && role == (int)scheduler_turn() &&
                    step_is_done(&stage.plan->steps[step]);
    /* Noted before the others are let go, so that all they do falls within the pause. */
    if (at_point)
        scheduler_note(self, SCHEDULER_HOLD, HOLD_AT_POINT, NULL, NULL);
    advance(self);
    latch_drop(&stage.latch);
    scheduler_yield(self, at_point ? HOLD_AT_POINT : HOLD_ELSEWHERE, true);
}
