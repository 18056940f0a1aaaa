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
    take_appendix(recording, APPENDIX_SYMBOLS);
    VEC_EACH (image, recording->model->images) {
        if (recording_covers(recording, *image))
            races_find(*image, &recording->cases);
    }
    take_appendix(recording, APPENDIX_VERDICTS);
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    races_free(&recording->cases);
    VEC_FREE(recording->corrections);
    VEC_FREE(recording->warnings);
    model_free(recording->model);
    if (recording->trace)
        trace_close(recording->trace);
    free(recording);
}

struct ruling *recording_rule(struct case_file *file, enum verdict verdict)
{
    file->ruling = arena_allocate(&file->image->model->arena, 1, sizeof *file->ruling);
    file->ruling->verdict = verdict;
    return file->ruling;
}

static const char *guard_of(const struct case_file *file)
{
    const struct claim *claim = &file->claims.items[0];
    struct exclusion_result locks = holds_exclude(holds_of(claim->event), holds_of(claim->partner),
                                                  file->kind == RACE_MEMORY, claim->by_thread);
    const struct lock *lock = locks.lock ? locks.lock : claim->judgement.lock;
    return lock && lock->name ? naming_lock(file->image, lock->name) : "a lock";
}

void recording_apply_corrections(struct recording *recording, struct image *image)
{
    VEC_EACH (correction, recording->corrections) {
        if (correction->event->thread->image == image)
            holds_correct(correction->event, correction->key, correction->held);
    }
    case_list anew = {0};
    struct map by_id = {0};
    races_find(image, &anew);
    VEC_EACH (file, anew)
        *map_place(&by_id, (*file)->id, strlen((*file)->id)) = *file;
    VEC_EACH (each, recording->cases) {
        struct case_file *file = *each, *fresh = map_get(&by_id, file->id, strlen(file->id));
        if (file->image != image)
            continue;
        if (fresh) {
            struct case_file old = *file;
            *file = *fresh;
            *fresh = old;
        } else {
            recording_rule(file, VERDICT_GUARDED)->guard = guard_of(file);
        }
    }
    map_free(&by_id);
    races_free(&anew);
}
