#include "report/findings/crashes.h"

#include "analysis/model/children.h"
#include "analysis/model/deaths.h"
#include "analysis/model/load.h"
#include "report/findings/finding.h"

enum {
    MOST_CRASHES = 8,
    MOST_WRITE_SITES = 64
};

static struct report_access describe(const struct races *races, const struct access *access)
{
    struct touch touch = touch_of_access(access);
    return describe_touch(races->locksets, &touch, true, true);
}

static const struct race *sure_dangling_pointer(const struct races *races)
{
    VEC_EACH (race, races->standalone) {
        if ((*race)->kind == RACE_DANGLING && (*race)->state == PAIR_RACING)
            return *race;
    }
    return NULL;
}

/* The latest write of each site, newest first: those in flight, and then the others. */
static void describe_writes(struct report *report, struct crash *crash, const struct races *races,
                            const struct access *call, const struct access *culprit)
{
    const struct image *image = races->image;
    uint64_t end = image->records[image->record_count - 1]->time;
    VEC(struct crash_write) writes = {0};
    struct map seen = {0};
    /* The culprit has the first turn. */
    for (size_t i = image->accesses.count + 1; i-- > 0 && writes.count < MOST_WRITE_SITES;) {
        const struct access *write = i < image->accesses.count ? image->accesses.items[i] : culprit;
        if (!write || write == call || !op_writes_variable(write->op) ||
            (write != culprit && (!image->threaded || write->seq < image->threaded)))
            continue;
        void **place = map_place(&seen, write->frames, write->depth * sizeof *write->frames);
        uint64_t time = write->record->head.time;
        if (!*place)
            VEC_PUSH(writes, (struct crash_write){.access = describe(races, write),
                                                  .is_culprit = write == culprit,
                                                  .age = end > time ? end - time : 0});
        *place = &seen;
    }
    crash->writes = arena_copy(&report->arena, writes.items, writes.count, sizeof *writes.items);
    crash->write_count = writes.count;
    VEC_FREE(writes);
    map_free(&seen);
}

static const char *explain(const struct access *call, bool met_write, bool met_dangling)
{
    if (call->flags & ACCESS_AT_STD_LOCK)
        return "it was forked while another thread held or awaited Rust's environment lock, and "
               "waited for that lock";
    if (met_write)
        return "another thread changed the environment during that call";
    if (met_dangling)
        return "the environment pointed at memory that was gone";
    if (call->kind != ACCESS_KIND_WRITE)
        return "no write ran during that call: the process was killed there, or a string given to "
               "putenv had been freed, or the trace was copied while it ran";
    if (call->thread->image->record->head.flags & IMAGE_FORKED_IN_WRITE)
        return "it was forked while another thread was inside a write, and waited for that "
               "thread's lock";
    return "the write never returned; any thread that was walking environ may have crashed";
}

static void describe_crash(struct report *report, const struct races *races,
                           const struct access *call, uint32_t later_run)
{
    const struct image *image = races->image;
    const struct record_head *last = image->records[image->record_count - 1];
    const struct access *met = deaths_write_met(call);
    const struct race *dangling = met ? NULL : sure_dangling_pointer(races);
    struct crash crash = {.program = image->executable,
                          .pid = image->record->pid,
                          .run = image->model->summary.number,
                          .later_run = later_run,
                          .time = deaths_unix_time(image, last),
                          .call = describe(races, call),
                          .reason = explain(call, met, dangling)};
    describe_writes(report, &crash, races, call,
                    dangling ? pair_write(dangling->pairs.items)->access : met);
    VEC_PUSH(report->crashes, crash);
}

void crashes_describe(struct report *report, const struct recording *recording, uint32_t later_run)
{
    for (size_t i = recording->images.count; i-- > 0 && report->crashes.count < MOST_CRASHES;) {
        const struct races *races = recording->images.items[i];
        const struct access *call = deaths_last_call(races->image);
        /* A test may well kill what it has started. */
        if (call && (deaths_write_met(call) || !children_serves_test(races->image->started_by)))
            describe_crash(report, races, call, later_run);
    }
}

/* The image that died during a write, or NULL. A read alone may only have been stopped. */
static const struct image *find_crashed(const struct model *model)
{
    VEC_EACH (image, model->images) {
        const struct access *call = deaths_last_call(*image);
        if (call && (call->kind == ACCESS_KIND_WRITE || deaths_write_met(call)))
            return *image;
    }
    return NULL;
}

static bool could_be_a_service(const struct run_summary *run)
{
    return !(run->marks & RUN_RAN_TESTS) && run->ending.kind == ENDING_UNKNOWN;
}

uint32_t crashes_earlier_run(const struct recording *recording)
{
    const struct model *latest = recording->model;
    if (!recording->trace || !could_be_a_service(&latest->summary) || find_crashed(latest))
        return 0;
    size_t count;
    const struct run_summary *runs = trace_runs(recording->trace, &count);
    while (count-- > 0) {
        const struct run_summary *run = &runs[count];
        if (run->number >= latest->summary.number || !(run->marks & RUN_HAD_THREADS) ||
            !could_be_a_service(run))
            continue;
        struct model *model =
            model_load(recording->trace, run->number, latest->symbols, &(struct error){0});
        bool has_crashed = model && find_crashed(model);
        model_free(model);
        if (has_crashed)
            return run->number;
    }
    return 0;
}

bool crashes_can_recur(const struct recording *earlier, const struct recording *later)
{
    const struct image *crashed = find_crashed(earlier->model);
    const struct module *program = crashed ? image_main_module(crashed) : NULL;
    VEC_EACH (image, later->model->images) {
        const struct module *own = image_main_module(*image);
        if (program && own && own->file == program->file)
            return true;
    }
    return false;
}
