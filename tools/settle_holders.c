#include "settle.h"

/* The accesses of a rerun that one recorded access could be. */
struct twin {
    struct event *event;
    struct twin *next;
};

static bool has_doubtful_hold(struct event *event)
{
    const struct lockset *set = holds_of(event);
    for (size_t i = 0; i < set->count; i++) {
        if (set->holds[i].lock->sampled && !set->holds[i].certain)
            return event->test;
    }
    return false;
}

/* Equal for the same call of the same test in any run of one binary. */
static uint64_t signature_of(const struct event *event, bool with_name)
{
    uint64_t hash = hash_mix(hash_text(event->test->name), event->record->op);
    if (with_name && event->kind != EVENT_CHILD)
        hash = hash_mix(hash, hash_text(access_name(event->record)));
    for (uint32_t i = 0; i < event->depth; i++) {
        const struct module *module =
            image_module(event->thread->image, event->frames[i] - 1, event->seq);
        hash = hash_mix(hash, module ? event->frames[i] - module->record->bias : 0);
    }
    return hash;
}

static struct map index_twins(struct model *model, const struct image *recorded)
{
    struct map twins = {0};
    VEC_EACH (image, model->images) {
        if ((*image)->started_by || strcmp((*image)->executable, recorded->executable) != 0)
            continue;
        VEC_EACH (event, (*image)->events) {
            for (int with_name = 0; (*event)->test && with_name < 2; with_name++) {
                uint64_t signature = signature_of(*event, with_name);
                void **place = map_place(&twins, &signature, sizeof signature);
                *place = arena_copy(&model->arena, &(struct twin){*event, *place}, 1,
                                    sizeof(struct twin));
            }
        }
    }
    return twins;
}

/* A loop over whatever is set may meet other names in the rerun. */
static const struct twin *twins_of(const struct map *twins, const struct event *event)
{
    const struct twin *same =
        map_get(twins, &(uint64_t){signature_of(event, true)}, sizeof(uint64_t));
    return same ? same : map_get(twins, &(uint64_t){signature_of(event, false)}, sizeof(uint64_t));
}

static void correct(struct recording *recording, struct event *event, const struct twin *twins)
{
    const struct lockset *set = holds_of(event);
    for (const struct hold *hold = set->holds; twins && hold < set->holds + set->count; hold++) {
        if (!hold->lock->sampled || hold->certain)
            continue;
        bool always = true, never = true;
        for (const struct twin *twin = twins; twin; twin = twin->next) {
            const struct lockset *seen = holds_of(twin->event);
            const struct hold *same = NULL;
            for (size_t i = 0; i < seen->count; i++)
                same = seen->holds[i].lock->sampled && seen->holds[i].lock->key == hold->lock->key
                           ? &seen->holds[i]
                           : same;
            /* A reader of a write-held lock was not its holder, whatever it holds when alone. */
            always &= same && same->certain &&
                      !(same->mode == HOLD_SHARED && hold->mode == HOLD_EXCLUSIVE);
            never &= !same;
        }
        if (always || never)
            VEC_PUSH(recording->corrections, (struct correction){event, hold->lock->key, always});
    }
}

static void rerun_alone(struct rerunner *runner, const struct case_file *file,
                        const party_list *tests, const event_list *doubtful)
{
    for (size_t first = 0; first < tests->count; first += PLAN_MAX_PARTIES) {
        struct schedule schedule = {
            .casting = CAST_BY_TEST, .flags = PLAN_SERIAL, .lead = tests->items[first]};
        for (size_t i = first + 1; i < tests->count && i < first + PLAN_MAX_PARTIES; i++)
            schedule.others[schedule.other_count++] = tests->items[i];
        struct rerun *rerun = rerun_perform(runner, file, &schedule, 1);
        if (!rerun)
            return;
        struct map twins = index_twins(rerun->direction.model, file->image);
        VEC_EACH (event, *doubtful)
            correct(runner->recording, *event, twins_of(&twins, *event));
        map_free(&twins);
        rerun_free(rerun);
    }
}

static void settle_image(struct rerunner *runner, struct case_file **files, size_t count)
{
    struct map seen = {0};
    party_list tests = {0};
    event_list doubtful = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (claim, files[i]->claims) {
            struct event *pair[] = {claim->event->original, claim->partner->original};
            for (size_t end = 0; end < COUNT_OF(pair) && !claim->by_thread; end++) {
                void **place = map_place(&seen, &pair[end], sizeof(struct event *));
                if (*place || !has_doubtful_hold(pair[end]))
                    continue;
                *place = &seen;
                VEC_PUSH(doubtful, pair[end]);
                place = map_place(&seen, &pair[end]->test, sizeof(struct party *));
                if (!*place)
                    VEC_PUSH(tests, pair[end]->test);
                *place = &seen;
            }
        }
    }
    size_t known = runner->recording->corrections.count;
    rerun_alone(runner, files[0], &tests, &doubtful);
    if (runner->recording->corrections.count > known)
        recording_apply_corrections(runner->recording, files[0]->image);
    VEC_FREE(tests);
    VEC_FREE(doubtful);
    map_free(&seen);
}

void settle_holders(struct rerunner *runner, struct case_file **files, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && files[end]->image == files[first]->image)
            end++;
        if (image_is_libtest(files[first]->image))
            settle_image(runner, files + first, end - first);
    }
}
