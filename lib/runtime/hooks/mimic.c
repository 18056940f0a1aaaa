#include "runtime/hooks/mimic.h"

#include "runtime/events/test_binary.h"
#include "runtime/events/test_spans.h"
#include "runtime/hooks/mimic_gate.h"
#include "runtime/hosts/mimic.h"
#include "runtime/scheduler/scheduler.h"

static void read_trials(struct thread *self, size_t count)
{
    struct trial_list list;
    if (!(platform_host_flags() & HOST_MIMIC))
        return;
    test_binary_begin_harness(self, HOST_MIMIC);
    if (!mimic_find_list(self, count, &list))
        return;
    if (scheduler_plans_trials())
        mimic_gate_trials(self, &list);
    else
        mimic_take_list(&list);
}

/* It may still have used a value that another trial cached. */
static void note_silent_trial(struct thread *self, const char *name)
{
    test_span_begin(self, name);
    test_span_end(self);
}

void mimic_after_output(const char *line, size_t size)
{
    size_t count = mimic_count_in_title(line, size);
    struct thread *self = count || runtime.host_flags & HOST_MIMIC ? thread_enter() : NULL;
    if (self && self->id == 1) {
        mimic_each_unseen_trial(line, size, self, note_silent_trial);
        const char *trial = mimic_announced_trial(line, size);
        if (trial && *trial)
            test_span_begin(self, trial);
        else if (trial)
            test_span_end(self);
        else if (count && !self->span)
            read_trials(self, count);
    }
    thread_leave(self);
}
