#include "rerun/recording.h"

#include "analysis/model/names.h"

bool recording_covers(const struct recording *recording, const struct image *image)
{
    return !image->superseded && (recording->build_tools || !image_is_tool(image));
}

static void take_appendix(struct recording *recording, enum appendix_kind kind)
{
    struct model *model = recording->model;
    struct error error = {"they are damaged"};
    bool damaged = false;
    size_t size;
    const char *text =
        trace_appendix(recording->trace, model->summary.number, kind, &size, &damaged);
    bool is_symbols = kind == APPENDIX_SYMBOLS;
    if (text)
        damaged = is_symbols ? !symbols_import(model->symbols, text, size, &error)
                             : !rulings_import(recording, text, size, &error);
    if (damaged)
        VEC_PUSH(recording->warnings,
                 arena_format(&model->arena, "%s: the stored %s are not used: %s", recording->path,
                              is_symbols ? "symbols" : "verdicts", error.message));
}

struct recording *recording_open(const char *path, uint32_t run, bool build_tools,
                                 struct symbols *symbols, struct error *error)
{
    struct recording *recording = must_allocate(1, sizeof *recording);
    recording->build_tools = build_tools;
    recording->trace = trace_open(path, error);
    recording->model = recording->trace ? model_load(recording->trace, run, symbols, error) : NULL;
    if (!recording->model) {
        recording_close(recording);
        return NULL;
    }
    recording->path = arena_text(&recording->model->arena, path);
    if (recording->model->images.count)
        symbols_add_workspace(symbols, image_folder(recording->model->images.items[0]->record));
    take_appendix(recording, APPENDIX_SYMBOLS);
    VEC_EACH (image, recording->model->images) {
        if (recording_covers(recording, *image))
            races_find(*image, &recording->races);
    }
    take_appendix(recording, APPENDIX_VERDICTS);
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    races_free(&recording->races);
    VEC_FREE(recording->corrections);
    VEC_FREE(recording->warnings);
    model_free(recording->model);
    if (recording->trace)
        trace_close(recording->trace);
    free(recording);
}

struct ruling *recording_rule(struct race *race, enum verdict_kind verdict)
{
    race->ruling = arena_allocate(&race->image->model->arena, 1, sizeof *race->ruling);
    race->ruling->verdict = verdict;
    return race->ruling;
}

static const char *guard_of(const struct race *race)
{
    const struct pair *pair = &race->pairs.items[0];
    struct exclusion_result locks =
        locksets_exclude(lockset_of(pair->access), lockset_of(pair->partner),
                         race->kind == RACE_MEMORY, pair->by_thread);
    const struct lock *lock = locks.lock ? locks.lock : pair->status.lock;
    return lock && lock->name ? names_lock(race->image, lock->name) : "a lock";
}

void recording_apply_corrections(struct recording *recording, struct image *image)
{
    VEC_EACH (correction, recording->corrections) {
        if (correction->access->thread->image == image)
            lockset_correct(correction->access, correction->key, correction->held);
    }
    race_list anew = {0};
    struct map by_id = {0};
    races_find(image, &anew);
    VEC_EACH (race, anew)
        *map_place(&by_id, (*race)->id, strlen((*race)->id)) = *race;
    VEC_EACH (each, recording->races) {
        struct race *race = *each, *fresh = map_get(&by_id, race->id, strlen(race->id));
        if (race->image != image)
            continue;
        if (fresh) {
            struct race old = *race;
            *race = *fresh;
            *fresh = old;
        } else {
            recording_rule(race, VERDICT_GUARDED)->guard = guard_of(race);
        }
    }
    map_free(&by_id);
    races_free(&anew);
}
