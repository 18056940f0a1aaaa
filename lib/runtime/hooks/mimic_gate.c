#include "runtime/hooks/mimic_gate.h"

#include "runtime/events/test_spans.h"
#include "runtime/scheduler/scheduler.h"

struct gated_trial {
    struct rust_closure body;
    const char *name;
};

/* Never looked into: like Rust's, it is too large for registers, so the caller gives its place. */
struct outcome {
    uintptr_t words[3];
};

/* The span ends when the worker begins its next gated trial, or runs out of them. */
static struct outcome run_gated(struct gated_trial *trial, bool is_test)
{
    struct thread *self = thread_enter();
    if (self)
        test_span_begin(self, trial->name);
    thread_leave(self);
    return ((struct outcome(*)(void *, bool))trial->body.vtable->call)(trial->body.data, is_test);
}

static void drop_nothing(void *data)
{
    (void)data;
}

void mimic_gate_trials(struct thread *self, const struct trial_list *list)
{
    /* Of size 0, so that Rust frees nothing. */
    static const struct rust_vtable gate = {drop_nothing, 0, 1, (platform_function)run_gated};
    struct gated_trial *trials = platform_map(list->count * sizeof *trials);
    for (size_t i = 0; trials && i < list->count; i++) {
        struct text name = text_over(self->name, sizeof self->name);
        trial_list_describe(list, i, &name);
        trials[i].name = scheduler_planned_test(self->name);
        trial_list_set_ignored(list, i, !trials[i].name);
        if (trials[i].name)
            trials[i].body = trial_list_exchange(list, i, (struct rust_closure){&trials[i], &gate});
    }
}
