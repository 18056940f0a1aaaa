#include "audit/company.h"

#include "analysis/model/names.h"
#include "trace/hash.h"

typedef VEC(struct audit_threads) group_list;

static bool is_among_tests(const struct access *write)
{
    return write->test && write->thread->image->harness->tests_overlap;
}

bool company_is_absent(const struct access *write)
{
    const struct image *image = write->thread->image;
    /* A harness that had one thread here has more on a machine with more cores. And a tool's writes
     * give way when the trace is full, so the one that was not alone may be gone. */
    return write->flags & ACCESS_ALONE && !is_among_tests(write) &&
           !(image_is_tool(image) && image->has_gaps);
}

const char *company_may_be_lost(const struct recording *recording)
{
    const struct model *model = recording->model;
    if (model->summary.lost || model->summary.partly_replaced || model->records->cut ||
        model->records->damaged)
        return "the trace has lost events";
    VEC_EACH (image, model->images) {
        if ((*image)->long_since && model->summary.cycled)
            return "the run was so long that some of its events gave way to newer ones";
        for (size_t i = 0; (*image)->threaded && i < (*image)->record_count; i++) {
            const struct record_unrecorded *call = (const void *)(*image)->records[i];
            if (call->head.type == RECORD_UNRECORDED && !call->head.flags &&
                op_writes_variable(call->op))
                return "a write could not be recorded";
        }
    }
    return NULL;
}

/* One that has ended counts until it is joined, since it may take longer another time. */
static bool may_be_alive(const struct thread *thread, const struct access *write)
{
    return (!thread->start || thread->start->parent_seq < write->seq) &&
           !(thread->is_joined && thread->joined_at < write->seq);
}

/* Other tests and their threads are summed up, since any of them may run beside this one. */
static bool is_worth_naming(const struct thread *thread, const struct access *write)
{
    if (thread->id == write->thread->id || !may_be_alive(thread, write))
        return false;
    if (!is_among_tests(write))
        return true;
    return thread->id != 1 && (!thread->test || thread->test == write->test);
}

static struct audit_threads describe_thread(struct project *project, const struct thread *thread)
{
    bool is_unseen = thread->start && thread->start->head.flags & THREAD_ADOPTED;
    const char *name = names_party(&thread->self);
    return (struct audit_threads){
        .name =
            is_unseen ? arena_format(project->arena, "%s, whose start was not seen", name) : name,
        .count = 1,
        .started = project_line_of(project, stack_users_line(stack_of_start(thread)))};
}

static void group_threads(struct project *project, const struct access *write, group_list *groups)
{
    struct map by_start = {0};
    VEC_EACH (each, write->thread->image->threads) {
        const struct thread *thread = *each;
        if (!is_worth_naming(thread, write))
            continue;
        const struct record_thread_start *start = thread->start;
        uint64_t key = start ? hash_words(start->routine, start_frames(start), start->frame_count)
                             : thread->id;
        void **number = map_place(&by_start, &key, sizeof key);
        if (*number) {
            groups->items[(uintptr_t)*number - 1].count++;
            continue;
        }
        VEC_PUSH(*groups, describe_thread(project, thread));
        *number = (void *)(uintptr_t)groups->count;
    }
    map_free(&by_start);
}

static const char *evidence_of(struct arena *arena, const struct access *write, bool has_named)
{
    size_t others = write->thread->image->tests.count - 1;
    if (is_among_tests(write) && others)
        return arena_format(
            arena,
            "it ran in a test, beside the harness's main thread and the threads that "
            "it starts for %zu other test%s",
            others, others == 1 ? "" : "s");
    if (is_among_tests(write))
        return "it ran in a test, beside the harness's main thread";
    if (has_named)
        return "other threads were alive, or had not been joined";
    if (write->flags & ACCESS_AMONG_THREADS)
        return "another thread was alive, whose start the library did not see";
    return "the threads were not counted, so it is not known to have been alone: the trace is an "
           "earlier release's, or the process could not ask the OS";
}

void company_describe(struct project *project, const struct access *write, struct audit_site *site)
{
    group_list groups = {0};
    group_threads(project, write, &groups);
    site->threads = arena_copy(project->arena, groups.items, groups.count, sizeof *groups.items);
    site->thread_count = groups.count;
    site->evidence = evidence_of(project->arena, write, groups.count);
    VEC_FREE(groups);
}

const struct thread *company_first_thread(const struct access *write)
{
    VEC_EACH (each, write->thread->image->threads) {
        const struct thread *thread = *each;
        if (!thread->start || !may_be_alive(thread, write))
            continue;
        while (thread->parent->start)
            thread = thread->parent;
        return thread;
    }
    return NULL;
}
