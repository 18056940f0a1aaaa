#include "analysis/model/load.h"

#include <inttypes.h>

#include "analysis/model/children.h"
#include "analysis/model/deaths.h"
#include "analysis/model/script_lines.h"
#include "trace/hash.h"

enum {
    CACHED_STACKS = 16
};

struct loader {
    struct image *image;
    const struct access *stack_owners[CACHED_STACKS];
    const struct access *recent_stacks[CACHED_STACKS];
    struct map latest_with_handle;
};

/* A resource, with room for its next accesses. */
struct growing_resource {
    struct resource resource;
    struct access *next_access;
    size_t spare_accesses;
};

static struct thread *need_thread(struct image *image, uint32_t id)
{
    void **place = map_place(&image->threads_by_id, &id, sizeof id);
    if (!*place) {
        struct thread *thread = arena_allocate(&image->model->arena, 1, sizeof *thread);
        *thread = (struct thread){.id = id, .image = image, .self.head = thread};
        VEC_PUSH(image->threads, thread);
        *place = thread;
    }
    return *place;
}

static struct growing_resource *need_resource(struct image *image, const char *name)
{
    void **place = map_place(&image->resources_by_name, name, strlen(name));
    if (!*place) {
        struct growing_resource *growing = arena_allocate(&image->model->arena, 1, sizeof *growing);
        growing->resource.name = name;
        VEC_PUSH(image->resources, &growing->resource);
        *place = growing;
    }
    return *place;
}

static void begin_test(struct image *image, struct thread *thread, const char *name, uint32_t seq)
{
    thread->test = arena_allocate(&image->model->arena, 1, sizeof *thread->test);
    *thread->test = (struct party){.name = name, .is_test = true, .head = thread, .began = seq};
    VEC_PUSH(image->tests, thread->test);
    *map_place(&image->tests_by_name, name, strlen(name)) = thread->test;
}

static void end_test(struct thread *thread, uint32_t seq)
{
    if (thread->test && thread->test->head == thread)
        thread->test->ended = seq;
}

static void take_start(struct image *image, const struct record_thread_start *start)
{
    struct thread *thread = need_thread(image, start->head.thread);
    if (thread->start || start->parent >= thread->id)
        return;
    thread->start = start;
    thread->parent = need_thread(image, start->parent);
    thread->test = image_thread_at(image, start->parent, start->parent_seq)->test;
}

static void take_span(struct image *image, struct thread *thread, const struct record_name *record)
{
    struct thread *span = thread->spans;
    if (span && !span->end) {
        span->end = &record->head;
        end_test(span, record->head.seq);
    }
    if (!*name_text(record))
        return;
    span = arena_copy(&image->model->arena, thread, 1, sizeof *thread);
    span->self.head = span;
    span->span_start = &record->head;
    thread->spans = span;
    begin_test(image, span, name_text(record), record->head.seq);
}

static void take_name(struct image *image, const struct record_name *record)
{
    struct thread *thread = need_thread(image, record->head.thread);
    const char *name = name_text(record);
    if (record->head.type == RECORD_THREAD_NAME) {
        thread->name = name;
        thread->name_is_cut = record->head.flags & NAME_CUT;
        if (record->head.flags & NAME_OF_TEST)
            begin_test(image, thread, name, record->head.seq);
    } else if (image->harness->tests_are_spans) {
        take_span(image, thread, record);
    } else if (!image->harness->tests_own_threads) {
        end_test(thread, record->head.seq);
        thread->test = NULL;
        if (*name)
            begin_test(image, thread, name, record->head.seq);
    }
}

/* The analysis goes through one resource at a time, so its accesses lie together in memory. */
static struct access *allocate_access(struct arena *arena, struct growing_resource *growing)
{
    enum {
        LARGEST_BATCH = 256
    };
    if (!growing)
        return arena_allocate(arena, 1, sizeof(struct access));
    if (!growing->spare_accesses) {
        size_t batch = growing->resource.accesses.count / 4 + 1;
        growing->spare_accesses = batch < LARGEST_BATCH ? batch : LARGEST_BATCH;
        growing->next_access =
            arena_allocate(arena, growing->spare_accesses, sizeof(struct access));
    }
    growing->spare_accesses--;
    return growing->next_access++;
}

static const struct access *owner_of_stack(struct loader *loader, uint32_t seq)
{
    const struct access **recent = &loader->stack_owners[seq % CACHED_STACKS];
    if (!*recent || (*recent)->seq != seq)
        *recent = image_access(loader->image, seq);
    return *recent;
}

/* Every write stores its stack. One copy of those that repeat stays in the processor's cache. */
static void share_stack(struct loader *loader, struct access *access)
{
    uint64_t hash = hash_words(0, access->frames, access->depth);
    const struct access **recent = &loader->recent_stacks[hash % CACHED_STACKS];
    if (*recent && (*recent)->depth == access->depth && access->depth &&
        memcmp((*recent)->frames, access->frames, access->depth * sizeof *access->frames) == 0)
        access->frames = (*recent)->frames;
    else
        *recent = access;
}

static void take_access(struct loader *loader, const struct record_access *record)
{
    struct image *image = loader->image;
    const struct access_result *result = access_result(record);
    const struct access *twin =
        record->frame_count ? NULL : owner_of_stack(loader, record->stack_of);
    need_thread(image, record->head.thread)->uses_environment = true;
    struct thread *thread = image_thread_at(image, record->head.thread, record->head.seq);
    enum access_kind kind = access_kind_of(record->op);
    bool is_wide = kind == ACCESS_KIND_CHILD || record->op == OP_CLEARENV || record->op == OP_WALK;
    bool has_failed = result->value == VALUE_FAILED;
    struct growing_resource *growing =
        is_wide || has_failed ? NULL : need_resource(image, access_name(record));
    struct access *access = allocate_access(&image->model->arena, growing);
    uint32_t calls = result->calls;
    *access = (struct access){.record = record,
                              .thread = thread,
                              .test = thread->test,
                              .name = access_name(record),
                              .frames = twin ? twin->frames : access_frames(record),
                              .depth = twin ? twin->depth : record->frame_count,
                              .seq = record->head.seq,
                              .index = (uint32_t)image->accesses.count,
                              .calls = calls < 2 ? 1 : calls / 2,
                              .kind = kind,
                              .op = record->op,
                              .flags = record->head.flags,
                              .unfinished = calls % 2,
                              .missing = record->head.seq - (uint32_t)image->record_count,
                              .value = result->value,
                              .child_pid = record->op == OP_EXEC ? image->record->pid : 0};
    if (result->overlaps & OVERLAPS_FROM)
        access->first_write = result->overlaps & ~OVERLAPS_FROM;
    else
        access->overlaps = result->overlaps;
    if (!twin)
        share_stack(loader, access);
    VEC_PUSH(image->accesses, access);
    if (is_wide)
        VEC_PUSH(image->wide_accesses, access);
    if (!growing)
        return;
    VEC_PUSH(growing->resource.accesses, access);
    growing->resource.written |= kind == ACCESS_KIND_WRITE && image->threaded;
}

static void take_child(struct image *image, const struct record_child *child)
{
    struct access *start = (struct access *)(uintptr_t)image_access(image, child->access_seq);
    if (start)
        start->child_pid = child->pid;
}

static void take_join(struct loader *loader, const struct record_join *join)
{
    struct thread *thread =
        map_get(&loader->latest_with_handle, &join->handle, sizeof join->handle);
    if (!thread || thread->id > join->newest_thread)
        return;
    thread->is_joined = true;
    thread->joined_at = join->head.seq;
}

static void take_record(struct loader *loader, const struct record_head *head)
{
    struct image *image = loader->image;
    const void *record = head;
    switch (head->type) {
    case RECORD_HOST:
        image->host = head->flags;
        image->harness = harness_of(image->host);
        image->threaded = image->threaded ? image->threaded : head->seq;
        break;
    case RECORD_MODULE:
        VEC_PUSH(image->modules,
                 (struct module){record, symbols_file(image->model->symbols, record,
                                                      module_path(record), image->record->cpu)});
        break;
    case RECORD_THREAD_START:
        take_start(image, record);
        *map_place(&loader->latest_with_handle,
                   &((const struct record_thread_start *)record)->handle, sizeof(uint64_t)) =
            image_thread(image, head->thread);
        break;
    case RECORD_THREAD_END:
        need_thread(image, head->thread)->end = head;
        end_test(need_thread(image, head->thread), head->seq);
        break;
    case RECORD_JOIN:
        take_join(loader, record);
        break;
    case RECORD_THREAD_NAME:
    case RECORD_PARTY:
        take_name(image, record);
        break;
    case RECORD_ACCESS:
        take_access(loader, record);
        break;
    case RECORD_CHILD:
        take_child(image, record);
        break;
    case RECORD_LOCK_NAME:
        *map_place(&image->lock_names, &((const struct record_lock_name *)record)->address,
                   sizeof(uint64_t)) = arena_text(&image->model->arena, lock_name_text(record));
        break;
    case RECORD_SCRIPT_LINE:
        script_lines_note(image->model, record);
        break;
    case RECORD_LONG_RUN:
        image->long_since = image->long_since ? image->long_since : head->seq;
        break;
    case RECORD_SAFE_LIBC:
        image->libc_keeps_arrays = true;
        break;
    case RECORD_EXIT:
        image->exit = record;
        break;
    default:
        break;
    }
}

/*
 * A long run's oldest history may hold a call without the start of its thread, which would then
 * seem to run beside everything. Its site has an example that is whole.
 */
static bool is_fragment(const struct image *image, const struct record_head *head)
{
    if (!image->long_since || head->type != RECORD_ACCESS || head->thread == 1 ||
        !image->model->summary.cycled)
        return false;
    const struct thread *thread = image_thread(image, head->thread);
    return !(thread && thread->start) && access_result((const void *)head)->calls % 2 == 0;
}

static int compare_threads(const void *left, const void *right)
{
    return COMPARE((*(struct thread *const *)left)->id, (*(struct thread *const *)right)->id);
}

static void load_image(struct model *model, const struct record_head **records, size_t count)
{
    struct image *image = arena_allocate(&model->arena, 1, sizeof *image);
    image->model = model;
    image->record = (const void *)records[0];
    image->executable = image_executable(image->record);
    image->id = records[0]->image;
    image->harness = harness_of(0);
    image->records = arena_copy(&model->arena, records, count, sizeof(struct record_head *));
    image->has_gaps = records[count - 1]->seq != count;
    if (records[0]->flags & IMAGE_FORKED)
        image->forked_from = model_image(model, image->record->parent_image);
    need_thread(image, 1);
    struct loader loader = {.image = image};
    for (size_t i = 0; i < count; i++) {
        if (is_fragment(image, records[i]))
            continue;
        image->records[image->record_count++] = records[i];
        take_record(&loader, records[i]);
    }
    map_free(&loader.latest_with_handle);
    VEC_SORT(image->threads, compare_threads);
    VEC_PUSH(model->images, image);
}

/* A shell that has the library loaded makes one run of "test, fix, test again". */
static void mark_superseded(struct model *model)
{
    struct map latest = {0};
    for (size_t i = model->images.count; i-- > 0;) {
        struct image *image = model->images.items[i];
        const struct module *module = image->threaded ? image_main_module(image) : NULL;
        if (!module)
            continue;
        void **place = map_place(&latest, image->executable, strlen(image->executable));
        if (!*place)
            *place = module->file;
        image->superseded = *place != module->file;
    }
    map_free(&latest);
}

static int weight_of(const struct run_summary *run)
{
    return run->marks & RUN_RAN_TESTS ? 2 : run->marks & RUN_HAD_THREADS ? 1 : 0;
}

static const struct run_summary *choose_run(const struct trace *trace, uint32_t number,
                                            struct error *error)
{
    size_t count;
    const struct run_summary *runs = trace_runs(trace, &count), *best = NULL;
    if (!runs || !count) {
        error_set(error, "holds no run");
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (number ? runs[i].number == number : !best || weight_of(&runs[i]) >= weight_of(best))
            best = &runs[i];
    }
    if (!best)
        error_set(error, "has no run %" PRIu32 "; it holds %zu, from %" PRIu32 " to %" PRIu32,
                  number, count, runs[0].number, runs[count - 1].number);
    return best;
}

struct model *model_load(struct trace *trace, uint32_t number, struct symbols *symbols,
                         struct error *error)
{
    const struct run_summary *run = choose_run(trace, number, error);
    const struct run_records *records = run ? trace_read_run(trace, run->number, error) : NULL;
    struct model *model = records ? model_build(run, records, symbols) : NULL;
    if (model)
        deaths_find_running(model);
    return model;
}

struct model *model_build(const struct run_summary *run, const struct run_records *records,
                          struct symbols *symbols)
{
    struct model *model = must_allocate(1, sizeof *model);
    *model = (struct model){.summary = *run, .records = records, .symbols = symbols};
    for (size_t first = 0, end; first < records->count; first = end) {
        const struct record_head *head = records->items[first];
        for (end = first; end < records->count && records->items[end]->image == head->image;)
            end++;
        /* In a long run the opening record may have cycled out, and been made again. */
        while (first < end && records->items[first]->type != RECORD_IMAGE)
            first++;
        if (first < end)
            load_image(model, records->items + first, end - first);
    }
    children_link(model);
    deaths_link(model);
    mark_superseded(model);
    return model;
}

static void free_image(struct image *image)
{
    VEC_EACH (resource, image->resources)
        VEC_FREE((*resource)->accesses);
    VEC_FREE(image->wide_accesses);
    VEC_FREE(image->open_calls);
    VEC_FREE(image->modules);
    VEC_FREE(image->threads);
    VEC_FREE(image->tests);
    VEC_FREE(image->accesses);
    VEC_FREE(image->resources);
    map_free(&image->threads_by_id);
    map_free(&image->tests_by_name);
    map_free(&image->resources_by_name);
    map_free(&image->lock_names);
}

void model_free(struct model *model)
{
    if (!model)
        return;
    VEC_EACH (image, model->images)
        free_image(*image);
    VEC_FREE(model->images);
    map_free(&model->thread_names);
    map_free(&model->script_frames);
    arena_free(&model->arena);
    free(model);
}
