#include "audit/look_ahead.h"

#include "analysis/locks/lockset.h"
#include "analysis/model/load.h"
#include "audit/project.h"
#include "base/clock.h"
#include "base/sets.h"
#include "report/blind_spots/bypasses.h"

/* The files get mapped, so the command must not be about to overwrite one, as `cp` would. */
static bool has_lasting_files(const struct image *image)
{
    if (!is_cargo_test_name(path_base(image->executable)) || is_doctest_binary(image->executable))
        return false;
    VEC_EACH (module, image->modules) {
        if (!(module->record->head.flags & (MODULE_MAIN | MODULE_LIBC)) &&
            !module_is_of_runtime(module_path(module->record)))
            return false;
    }
    return true;
}

static void ask_about(struct look_ahead *ahead, const struct image *image)
{
    bool has_news = false;
    VEC_EACH (access, image->accesses) {
        uint64_t key[] = {image->id,
                          op_writes_variable((*access)->op) ? access_stack_hash(*access) : 0};
        if (key[1] && set_add_key(&ahead->stacks, key, sizeof key)) {
            stack_of_access(*access);
            has_news = true;
        }
    }
    if (has_news) {
        locksets_free(locksets_compute(image, NULL));
        bypasses_search(image);
    }
}

double look_ahead(struct look_ahead *ahead, const char *path, uint32_t run)
{
    struct error ignored; /* it is reported when the trace is read in earnest */
    struct symbols *symbols = analysis_symbols(ahead->analysis);
    double start = clock_seconds();
    struct trace *trace = trace_open(path, &ignored);
    const struct run_records *records = trace ? trace_read_run(trace, run, &ignored) : NULL;
    struct model *model =
        records ? model_build(&(struct run_summary){.number = run}, records, symbols) : NULL;
    double seconds = clock_seconds() - start;
    if (model && model->images.count) {
        symbols_add_workspace(symbols, image_folder(model->images.items[0]->record));
        VEC_EACH (image, model->images) {
            if (has_lasting_files(*image))
                ask_about(ahead, *image);
        }
    }
    if (model)
        model_free(model);
    if (trace)
        trace_close(trace);
    return seconds;
}

void look_ahead_free(struct look_ahead *ahead)
{
    map_free(&ahead->stacks);
}
