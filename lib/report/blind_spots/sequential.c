#include "report/blind_spots/sequential.h"

#include "analysis/hosts/test_threads.h"
#include "rerun/recording.h"

const char *sequential_reason(struct arena *arena, const struct recording *recording)
{
    const char *file = NULL;
    VEC_EACH (races, recording->images)
        file = file ? file : recording_promise(recording, (*races)->image);
    if (!file || recording->options.sequential)
        return NULL;
    const char *folder = image_folder(recording->model->images.items[0]->record);
    size_t length = strlen(folder);
    if (starts_with(file, folder) && file[length] == '/')
        file += length + 1;
    return arena_format(
        arena, "%s sets RUST_TEST_THREADS to 1, so the suite is checked as with --sequential",
        file);
}

static bool needs_two_tests_at_once(const struct race *race)
{
    if (race->kind == RACE_LEAK || race->kind == RACE_CACHED)
        return false;
    VEC_EACH (pair, race->pairs) {
        if (pair->by_thread || access_outlives_test(pair->touch->access) ||
            access_outlives_test(pair->partner->access))
            return false;
    }
    return true;
}

static bool would_be_dropped(const struct finding *finding)
{
    const struct races *among = finding->race ? finding->race->among : NULL;
    return among && among->tests_overlap && needs_two_tests_at_once(finding->race) &&
           test_threads_is_one(among->image);
}

const char *sequential_suggestion(const struct report *report)
{
    bool helps = false;
    VEC_EACH (finding, report->findings)
        helps = helps || would_be_dropped(finding);
    VEC_EACH (suspect, report->suspects)
        helps = helps || would_be_dropped(suspect);
    return helps ? "the tests ran one at a time; if they always do, --sequential leaves out the "
                   "races that need two at once"
                 : NULL;
}
