#include "patch/lasting.h"

#include <string.h>

#include "report/advice/fix.h"

static bool is_due(const struct need *need, const struct part *part)
{
    return part->writes && !part->is_examined && need_can_be_met(need);
}

bool lasting_is_due(const struct needs *needs)
{
    size_t writers = 0, readers = 0;
    VEC_EACH (need, needs->all) {
        VEC_EACH (part, (*need)->parts) {
            writers += is_due(*need, part);
            readers += !part->writes;
        }
    }
    return writers && (needs->style == PATCH_WITH_TEMP_ENV || fix_is_crowd(1, readers));
}

static void examine_use(const struct need *need, struct part *part, const struct use *use,
                        const struct suite_records *records, struct arena *arena)
{
    const char *resource = use->history->name;
    if (strcmp(resource, need->resource) == 0)
        part->uses_inherited |= use->dependence && use->history->resting != VALUE_UNSET;
    if (use->set_up || (use->leftover && !leftovers_may_undo(need, resource, records)))
        VEC_PUSH(part->lasting, arena_text(arena, resource));
}

static void examine_process(struct need *need, const struct races *races,
                            const struct suite_records *records, struct arena *arena)
{
    VEC_EACH (part, need->parts) {
        const struct party *test = is_due(need, part) ? image_test(races->image, part->test) : NULL;
        VEC_EACH (history, races->histories.all) {
            VEC_EACH (use, (*history)->uses) {
                if (test && (*use)->test == test)
                    examine_use(need, part, *use, records, arena);
            }
        }
    }
}

void lasting_examine(struct needs *needs, const struct suite_records *records)
{
    VEC_EACH (need, needs->all) {
        for (size_t i = 0; i < COUNT_OF(records->both) && records->both[i].recording; i++) {
            VEC_EACH (races, records->both[i].recording->images) {
                if (strcmp((*races)->image->executable, (*need)->program) == 0)
                    examine_process(*need, *races, records, &needs->arena);
            }
        }
        VEC_EACH (part, (*need)->parts)
            part->is_examined |= is_due(*need, part);
    }
}
