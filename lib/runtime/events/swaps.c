#include "runtime/events/swaps.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/lists.h"
#include "runtime/events/access.h"
#include "runtime/record/fingerprint.h"
#include "runtime/record/process_state.h"
#include "runtime/record/retention.h"
#include "runtime/scheduler/scheduler.h"

static void record_write(struct thread *self, const struct caller *caller, const char *name,
                         char *const *from, char *const *to)
{
    struct access access = {.self = self, .op = OP_SWAP, .name = name, .name_length = strlen(name)};
    if (runtime.directed)
        scheduler_before_access(self, name, access.name_length);
    if (!access_exclude_writers())
        return;
    bool is_current = from == PEEK(process_state.array) || to == PEEK(process_state.array);
    if (is_current) {
        access.effect = EFFECT_OVERWRITE;
        access.old_value = fingerprint_of(environment_find(from, name, access.name_length));
        access.value = fingerprint_of(environment_find(to, name, access.name_length));
        access.flags =
            retention_note_variable_write(hash_text(name), OP_SWAP) ? ACCESS_READS_CYCLED : 0;
        access_open(&access, caller, RING_KEPT);
        access_close(&access);
        self->epoch++;
    }
    access_admit_writers();
    if (is_current && runtime.directed)
        scheduler_access(self, OP_SWAP, access.effect, name, access.name_length);
}

bool swaps_record(struct thread *self, const struct caller *caller, bool undoes)
{
    if (!(runtime.host_flags & HOST_RUST) || runtime.image_flags & IMAGE_BUILD_TOOL ||
        self->ignoring > 0 || !access_exclude_writers())
        return false;
    char **usual = PEEK(process_state.array), **swapped = *platform_environ();
    struct text names = text_over(self->overrides, sizeof self->overrides);
    if (usual != swapped && list_check(usual) != LIST_UNREADABLE && environment_is_readable())
        environment_differences(&names, usual, swapped);
    access_admit_writers();
    if (names.cut)
        ring_count_loss(&runtime.ring);
    for (const char *name = names.bytes; name < names.bytes + names.length;
         name += strlen(name) + 1)
        record_write(self, caller, name, undoes ? swapped : usual, undoes ? usual : swapped);
    return names.length;
}
