#include "runtime/hooks/mimic.h"

#include "runtime/events/test_binary.h"
#include "runtime/events/test_spans.h"
#include "runtime/hosts/mimic.h"

static void read_trials(struct thread *self, size_t count)
{
    struct trial_list list;
    if (!(platform_host_flags() & HOST_MIMIC))
        return;
    test_binary_begin_harness(self, HOST_MIMIC);
    if (mimic_find_list(self, count, &list))
        mimic_take_list(&list);
}

void mimic_after_output(const char *line, size_t size)
{
    size_t count = mimic_count_in_title(line, size);
    struct thread *self = count || runtime.host_flags & HOST_MIMIC ? thread_enter() : NULL;
    if (self && self->id == 1) {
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
