#include "report/findings/accesses.h"

#include <inttypes.h>

#include "analysis/hosts/node_api.h"
#include "analysis/model/children.h"
#include "analysis/model/deaths.h"
#include "analysis/model/names.h"
#include "report/findings/lock_refs.h"
#include "report/findings/sentences.h"

static const char *const op_names[OP_END] = {
    "",      "getenv", "secure_getenv", "setenv", "unsetenv", "putenv", "clearenv", "spawn",
    "spawn", "spawn",  "walk",          "chdir",  "path",     "umask",  "create",   "exec"};

struct report_access describe_touch(struct locksets *locksets, const struct touch *touch,
                                    bool by_thread, bool with_stack)
{
    const struct access *access = touch->access;
    const struct thread *thread = access->thread;
    struct arena *arena = &thread->image->model->arena;
    bool is_child = access->kind == ACCESS_KIND_CHILD;
    struct lock_refs held = locksets ? describe_locks(locksets, access) : (struct lock_refs){0};
    struct report_access described = {
        .op = access_is_guessed(access) ? "loop" : op_names[access->op],
        .writes = access->kind == ACCESS_KIND_WRITE,
        .variable = touch->name,
        .value = !is_child && access_is_recorded(access) && access->record->extra_size
                     ? access_extra(access->record)
                     : NULL,
        .test = touch->test ? touch->test->name : NULL,
        .thread = thread->name ? thread->name : arena_format(arena, "thread %" PRIu32, thread->id),
        .party = names_party(touch_party(touch, by_thread)),
        .through = is_child              ? children_program(access)
                   : node_api_of(access) ? node_api_of(access)
                                         : names_libc_entry(access),
        .locks = sentences_locks(arena, &held, true),
        .doubtful_locks = sentences_locks(arena, &held, false),
        .held = held,
        .removes = op_writes_variable(access->op) && access->value == VALUE_UNSET,
        .count = access->calls,
        .crashed = access_died(access) &&
                   (access == deaths_last_call(thread->image) || deaths_write_met(access)),
        .in_flight = deaths_was_in_flight(access),
        .possible = touch_is_possible(touch),
        .for_client = touch->test != access->test,
        .only_in_rerun = !access_is_recorded(access),
        .outlives_test = touch->test == access->test && access_is_recorded(access) &&
                         access_outlives_test(access)};
    if (with_stack)
        described.stack = names_access_stack(access, &described.depth);
    return described;
}

const struct report_access *describe_kept_touch(struct locksets *locksets,
                                                const struct touch *touch, bool by_thread)
{
    struct report_access described = describe_touch(locksets, touch, by_thread, true);
    return arena_copy(&touch->access->thread->image->model->arena, &described, 1, sizeof described);
}
