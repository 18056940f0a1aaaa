#include "launch/direction.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "analysis/model/load.h"
#include "launch/crowding.h"
#include "launch/test_choice.h"

enum {
    LARGEST_TRACE_MIB = 1 << 20
};

static char *absolute_path(const char *path)
{
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = folder ? must_format("%s/%s", folder, path) : must_copy(path);
    free(folder);
    return absolute;
}

static bool wanted_size(const struct environment *environment, size_t *size, struct error *error)
{
    const char *text = environment_get(environment, "ENVRACE_SIZE");
    *size = 0;
    if (!text || !*text)
        return true;
    unsigned long long mebibytes = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || mebibytes > LARGEST_TRACE_MIB)
        return error_set(error, "ENVRACE_SIZE is not a number of MiB, such as 256");
    *size = (size_t)mebibytes << 20;
    return true;
}

uint32_t direction_record(struct environment *environment, const char *path, struct error *error)
{
    size_t size;
    if (!wanted_size(environment, &size, error))
        return 0;
    struct error cause;
    char *absolute = absolute_path(path), ticket[24];
    uint32_t run = trace_begin_run(absolute, size, &cause);
    if (!run)
        error_set(error, "%s: %s", path, cause.message);
    snprintf(ticket, sizeof ticket, "%" PRIu64, run_ticket(absolute, run));
    environment_set(environment, "ENVRACE_TRACE", absolute);
    environment_set(environment, "ENVRACE_RUN", ticket);
    environment_unset(environment, "ENVRACE_PLAN");
    environment_unset(environment, "ENVRACE_NARROWED");
    free(absolute);
    return run;
}

static bool write_plan(const char *path, const struct plan *plan, struct error *error)
{
    unlink(path);
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(plan, plan->size, 1, file) == 1;
    if ((file && fclose(file)) || !written)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    return true;
}

/* Reserving a trace's space can take longer than a rerun, so one file serves several. */
static void remove_unless_reusable(const char *path)
{
    struct error ignored;
    struct trace *trace = trace_open(path, &ignored);
    if (!trace || !trace_is_nearly_empty(trace))
        unlink(path);
    trace_close(trace);
}

/* On tmpfs, reserving a trace takes longer than most reruns, and 48 MiB of memory for each. */
static const char *trace_name(const struct environment *environment, const char *scratch,
                              const struct schedule *schedule)
{
    struct statvfs disk;
    struct error ignored;
    size_t size;
    bool has_ample_room = schedule->flags & PLAN_QUIET &&
                          wanted_size(environment, &size, &ignored) &&
                          statvfs(scratch, &disk) == 0 &&
                          (uint64_t)disk.f_bavail * disk.f_frsize / MOST_DEFAULT_JOBS >=
                              (size ? size : TRACE_DEFAULT_BYTES);
    return has_ample_room ? SPARSE_TRACE_NAME : "rerun.bin";
}

bool direction_prepare(struct direction *direction, struct environment *environment,
                       const char *scratch, const struct schedule *schedule,
                       const struct image *image, uint64_t patience, struct error *error)
{
    struct plan *plan = direction->plan =
        schedule_to_plan(schedule, path_base(image->executable), patience);
    plan_watch_changes(plan, image);
    char *plan_path = must_format("%s/plan", scratch);
    direction->trace_path =
        must_format("%s/%s", scratch, trace_name(environment, scratch, schedule));
    remove_unless_reusable(direction->trace_path);
    bool ready = test_choice_arrange(plan, environment, scratch, image, schedule, error) &&
                 write_plan(plan_path, plan, error) &&
                 (direction->run = direction_record(environment, direction->trace_path, error));
    environment_set(environment, "ENVRACE_PLAN", plan_path);
    environment_unset(environment, "ENVRACE_VALUES");
    environment_drop_coverage(environment);
    free(plan_path);
    return ready;
}

bool direction_load(struct direction *direction, struct symbols *symbols, struct error *error)
{
    direction->trace = trace_open(direction->trace_path, error);
    direction->model =
        direction->trace ? model_load(direction->trace, direction->run, symbols, error) : NULL;
    return direction->model;
}

void direction_free(struct direction *direction)
{
    model_free(direction->model);
    if (direction->trace)
        trace_close(direction->trace);
    free(direction->trace_path);
    free(direction->plan);
    *direction = (struct direction){0};
}
