#include "rerun/set_up_writes.h"

#include "rerun/schedule.h"

/* Whether SEEN's test made the same write in HISTORY, which is of another run, and for itself. */
static bool history_has_own_write(const struct history *history, const struct access *seen)
{
    uint64_t signature = access_signature(seen);
    VEC_EACH (touch, history->touches) {
        const struct access *access = (*touch)->access;
        if (access_sets(access) && !touch_is_set_up(*touch) && access->test &&
            strcmp(access->test->name, seen->test->name) == 0 &&
            access_signature(access) == signature)
            return true;
    }
    return false;
}

/* Putting back what a test found takes another path for an unset variable than for a set one. */
static bool puts_back(const struct resource *resource, const struct access *write)
{
    VEC_EACH (access, resource->accesses) {
        if (access_sets(*access) && (*access)->test == write->test)
            return *access != write && (*access)->record->old_value == write->value;
    }
    return false;
}

/* A set-up is made once, so it is the first write that its test does not make in every run. */
static void add_writes(const struct history *history, const struct image *image,
                       set_up_facts *facts)
{
    const struct resource *resource = image_resource(image, history->name);
    const struct party *maker = NULL;
    uint32_t left = history->found_set_up_writes;
    for (size_t i = 0; resource && left && i < resource->accesses.count; i++) {
        const struct access *access = resource->accesses.items[i];
        if (!access_sets(access) || !access->test || (maker && access->test != maker) ||
            history_has_own_write(history, access) || puts_back(resource, access))
            continue;
        VEC_PUSH(*facts, (struct set_up_fact){image->id, access->seq});
        maker = access->test;
        left--;
    }
}

set_up_facts set_up_writes_in(const struct races *recorded, const struct image *image)
{
    set_up_facts facts = {0};
    VEC_EACH (history, recorded->histories.all)
        add_writes(*history, image, &facts);
    return facts;
}
