#include "report/blind_spots/unrecorded.h"

#include "report/blind_spots/assurance.h"
#include "report/texts.h"

/* In a run that has tests, this is only a program that starts them or that they start. */
static void assess_unfollowed(struct report *report, const struct image *image, const char *name)
{
    bool has_tests = image->model->summary.marks & RUN_RAN_TESTS;
    assurance_limit(report, has_tests ? LISTED : VOIDS_ASSURANCE,
                    "%s changed %s while it had other threads, and their uses of that are followed "
                    "only in tests; change it before they start, or name the work with "
                    "envrace_party_begin() from envrace.h",
                    path_base(image->executable), texts_resource(name));
}

static void assess_copy(struct report *report, const struct image *image,
                        const struct record_unrecorded *copy)
{
    const char *own = image->harness->own_variable;
    VEC_EACH (each, image->accesses) {
        const struct access *write = *each;
        if (op_writes_variable(write->op) && write->flags & ACCESS_AMONG_THREADS &&
            write->record->effect != EFFECT_NONE && write->thread->id != copy->head.thread &&
            !(own && strcmp(write->name, own) == 0)) {
            assurance_limit(
                report, LISTED,
                "a thread of %s copies the environment, and another changes %s; what is "
                "read from a copy is not seen, so keep the two apart, or read by name",
                path_base(image->executable), *write->name ? write->name : "it");
            return;
        }
    }
}

static void assess_call(struct report *report, const struct image *image,
                        const struct record_unrecorded *call)
{
    const char *name = unrecorded_name(call);
    bool is_read = op_is_getenv(call->op);
    if (call->head.flags & UNRECORDED_COPY)
        assess_copy(report, image, call);
    else if (call->head.flags & UNRECORDED_LOAN)
        assurance_limit(report, LISTED,
                        "%s gave putenv a string for %s that is not watched, so freeing it too "
                        "early would not show; setenv makes a copy",
                        path_base(image->executable), name);
    else if (!resource_is_variable(name))
        assess_unfollowed(report, image, name);
    else if (!is_read || image_writes(image, name))
        assurance_limit(report, VOIDS_ASSURANCE,
                        "%s %s %s in a signal handler, a fork handler or a thread's last "
                        "destructor, where the call could not be checked; move it out of there",
                        path_base(image->executable), is_read ? "read" : "changed",
                        *name ? name : "the environment");
}

static void assess_edit(struct report *report, const struct image *image,
                        const struct record_direct_edit *edit)
{
    VEC_EACH (access, image->accesses) {
        enum access_op op = (*access)->record->op;
        bool uses_environment =
            op != OP_CHDIR && op != OP_PATH && op != OP_UMASK && op != OP_CREATE;
        if (uses_environment && (*access)->seq > edit->since_seq &&
            (!edit->until_seq || (*access)->seq <= edit->until_seq)) {
            assurance_limit(report, VOIDS_ASSURANCE,
                            "%s changed `environ` itself, with no call to libc, while it had "
                            "threads and the environment was in use; that can crash a getenv, and "
                            "cannot be checked; make such changes before the threads start, or "
                            "after they are joined",
                            path_base(image->executable));
            return;
        }
    }
}

void unrecorded_assess(struct report *report, const struct image *image)
{
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_head *head = image->records[i];
        if (head->type == RECORD_UNRECORDED)
            assess_call(report, image, (const void *)head);
        else if (head->type == RECORD_DIRECT_EDIT)
            assess_edit(report, image, (const void *)head);
    }
}
