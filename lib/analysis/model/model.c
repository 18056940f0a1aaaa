#include "analysis/model/model.h"

#include <inttypes.h>

#include "analysis/locks/lockset.h"
#include "analysis/model/children.h"
#include "trace/hash.h"

int compare_accesses(const void *left, const void *right)
{
    const struct access *a = *(struct access *const *)left, *b = *(struct access *const *)right;
    return COMPARE(a->seq, b->seq);
}

struct image *model_image(const struct model *model, uint32_t id)
{
    size_t low = 0, high = model->images.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (model->images.items[middle]->id == id)
            return model->images.items[middle];
        if (model->images.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

struct thread *image_thread(const struct image *image, uint32_t id)
{
    return map_get(&image->threads_by_id, &id, sizeof id);
}

struct access *image_access(const struct image *image, uint32_t seq)
{
    struct access wanted = {.seq = seq}, *key = &wanted;
    struct access **found = image->accesses.count
                                ? bsearch(&key, image->accesses.items, image->accesses.count,
                                          sizeof(struct access *), compare_accesses)
                                : NULL;
    return found ? *found : NULL;
}

struct variable *image_variable(const struct image *image, const char *name)
{
    return map_get(&image->variables_by_name, name, strlen(name));
}

const struct module *image_module(const struct image *image, uint64_t address, uint32_t seq)
{
    for (; image; seq = image->record->parent_seq, image = image->forked_from) {
        for (size_t i = image->modules.count; i-- > 0;) {
            const struct record_module *record = image->modules.items[i].record;
            if (record->head.seq <= seq && address >= record->start && address < record->end)
                return &image->modules.items[i];
        }
    }
    return NULL;
}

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

static struct variable *need_variable(struct image *image, const char *name)
{
    void **place = map_place(&image->variables_by_name, name, strlen(name));
    if (!*place) {
        struct variable *variable = arena_allocate(&image->model->arena, 1, sizeof *variable);
        variable->name = name;
        VEC_PUSH(image->variables, variable);
        *place = variable;
    }
    return *place;
}

static void begin_test(struct image *image, struct thread *thread, const char *name)
{
    thread->test = arena_allocate(&image->model->arena, 1, sizeof *thread->test);
    *thread->test = (struct party){.name = name, .is_test = true, .head = thread};
    VEC_PUSH(image->tests, thread->test);
}

static void take_start(struct image *image, const struct record_thread_start *start)
{
    struct thread *thread = need_thread(image, start->head.thread);
    if (thread->start || start->parent >= thread->id)
        return;
    thread->start = start;
    thread->parent = need_thread(image, start->parent);
    thread->test = thread->parent->test;
}

static void take_name(struct image *image, const struct record_name *record)
{
    struct thread *thread = need_thread(image, record->head.thread);
    const char *name = name_text(record);
    if (record->head.type == RECORD_THREAD_NAME) {
        thread->name = name;
        thread->name_is_cut = record->head.flags & NAME_CUT;
        if (record->head.flags & NAME_OF_TEST)
            begin_test(image, thread, name);
    } else if (!image_is_libtest(image)) {
        thread->test = NULL;
        if (*name)
            begin_test(image, thread, name);
    }
}

static enum access_kind kind_of(enum access_op op)
{
    if (op == OP_GETENV || op == OP_SECURE_GETENV || op == OP_WALK || op == OP_PATH ||
        op == OP_CREATE)
        return ACCESS_KIND_READ;
    return op == OP_SPAWN || op == OP_FORK || op == OP_EXEC ? ACCESS_KIND_CHILD : ACCESS_KIND_WRITE;
}

/* The analysis goes through one variable at a time, so its accesses lie together in memory. */
static struct access *allocate_access(struct arena *arena, struct variable *variable)
{
    enum {
        LARGEST_BATCH = 256
    };
    if (!variable)
        return arena_allocate(arena, 1, sizeof(struct access));
    if (!variable->spare_accesses) {
        size_t batch = variable->accesses.count / 4 + 1;
        variable->spare_accesses = batch < LARGEST_BATCH ? batch : LARGEST_BATCH;
        variable->next_access =
            arena_allocate(arena, variable->spare_accesses, sizeof(struct access));
    }
    variable->spare_accesses--;
    return variable->next_access++;
}

static const struct access *holder_of_stack(struct image *image, uint32_t seq)
{
    const struct access **recent = &image->stack_owners[seq % COUNT_OF(image->stack_owners)];
    if (!*recent || (*recent)->seq != seq)
        *recent = image_access(image, seq);
    return *recent;
}

/* Every write stores its stack. One copy of those that repeat stays in the processor's cache. */
static void share_stack(struct image *image, struct access *access)
{
    uint64_t hash = hash_words(0, access->frames, access->depth);
    const struct access **recent = &image->recent_stacks[hash % COUNT_OF(image->recent_stacks)];
    if (*recent && (*recent)->depth == access->depth && access->depth &&
        memcmp((*recent)->frames, access->frames, access->depth * sizeof *access->frames) == 0)
        access->frames = (*recent)->frames;
    else
        *recent = access;
}

static void take_access(struct image *image, const struct record_access *record)
{
    const struct access_result *result = access_result(record);
    const struct access *twin =
        record->frame_count ? NULL : holder_of_stack(image, record->stack_of);
    struct thread *thread = need_thread(image, record->head.thread);
    bool is_named = kind_of(record->op) != ACCESS_KIND_CHILD && record->op != OP_CLEARENV;
    struct variable *variable = is_named ? need_variable(image, access_name(record)) : NULL;
    struct access *access = allocate_access(&image->model->arena, variable);
    uint32_t calls = result->calls;
    *access = (struct access){.record = record,
                              .thread = thread,
                              .test = thread->test,
                              .name = access_name(record),
                              .frames = twin ? twin->frames : access_frames(record),
                              .depth = twin ? twin->depth : record->frame_count,
                              .seq = record->head.seq,
                              .calls = calls < 2 ? 1 : calls / 2,
                              .kind = kind_of(record->op),
                              .flags = record->head.flags,
                              .unfinished = calls % 2,
                              .value = result->value,
                              .child_pid = record->op == OP_EXEC ? image->record->pid : 0,
                              .original = access};
    if (!twin)
        share_stack(image, access);
    VEC_PUSH(image->accesses, access);
    thread->uses_environment = true;
    if (!variable)
        return;
    VEC_PUSH(variable->accesses, access);
    variable->written |= access->kind == ACCESS_KIND_WRITE && image->threaded;
}

static void take_record(struct image *image, const struct record_head *head)
{
    const void *record = head;
    struct access *access;
    switch (head->type) {
    case RECORD_HOST:
        image->host = head->flags;
        image->threaded = head->seq;
        break;
    case RECORD_MODULE:
        VEC_PUSH(image->modules,
                 (struct module){record, symbols_file(image->model->symbols, record,
                                                      module_path(record), image->record->cpu)});
        break;
    case RECORD_THREAD_START:
        take_start(image, record);
        break;
    case RECORD_THREAD_END:
        need_thread(image, head->thread)->end = head;
        break;
    case RECORD_THREAD_NAME:
    case RECORD_PARTY:
        take_name(image, record);
        break;
    case RECORD_ACCESS:
        take_access(image, record);
        break;
    case RECORD_CHILD:
        access = image_access(image, ((const struct record_child *)record)->access_seq);
        if (access)
            access->child_pid = ((const struct record_child *)record)->pid;
        break;
    case RECORD_LOCK_NAME:
        *map_place(&image->lock_names, &((const struct record_lock_name *)record)->address,
                   sizeof(uint64_t)) = arena_text(&image->model->arena, lock_name_text(record));
        break;
    case RECORD_EXIT:
        image->exit = record;
        break;
    default:
        break;
    }
}

/* clearenv removes every variable, so it becomes a write of each one that is ever seen set. */
static void spread_clears(struct image *image)
{
    enum {
        MOST_COPIES = 100000
    };
    access_list clears = {0};
    VEC_EACH (access, image->accesses) {
        if ((*access)->record->op == OP_CLEARENV && image->threaded &&
            (*access)->seq > image->threaded)
            VEC_PUSH(clears, *access);
    }
    size_t copies = 0;
    for (size_t i = 0; clears.count && i < image->variables.count; i++) {
        struct variable *variable = image->variables.items[i];
        bool ever_set = false;
        VEC_EACH (access, variable->accesses)
            ever_set |= (*access)->value != VALUE_UNSET;
        for (size_t c = 0; ever_set && c < clears.count && (!c || copies < MOST_COPIES); c++) {
            struct access *copy =
                arena_copy(&image->model->arena, clears.items[c], 1, sizeof *copy);
            copy->name = variable->name;
            VEC_PUSH(variable->accesses, copy);
            variable->written = true;
            copies++;
        }
        VEC_SORT(variable->accesses, compare_accesses);
    }
    VEC_FREE(clears);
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
    image->records = records;
    image->record_count = count;
    image->has_gaps = records[count - 1]->seq != count;
    if (records[0]->flags & IMAGE_FORKED)
        image->forked_from = model_image(model, image->record->parent_image);
    need_thread(image, 1);
    for (size_t i = 1; i < count; i++)
        take_record(image, records[i]);
    VEC_SORT(image->threads, compare_threads);
    spread_clears(image);
    VEC_PUSH(model->images, image);
}

static const struct module *main_module(const struct image *image)
{
    VEC_EACH (module, image->modules) {
        if (module->record->head.flags & MODULE_MAIN)
            return module;
    }
    return NULL;
}

/* A shell that has the library loaded makes one run of "test, fix, test again". */
static void mark_superseded(struct model *model)
{
    struct map latest = {0};
    for (size_t i = model->images.count; i-- > 0;) {
        struct image *image = model->images.items[i];
        const struct module *module = image->threaded ? main_module(image) : NULL;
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
    if (!records)
        return NULL;
    struct model *model = must_allocate(1, sizeof *model);
    *model = (struct model){.summary = *run, .records = records, .symbols = symbols};
    for (size_t first = 0, end; first < records->count; first = end) {
        const struct record_head *head = records->items[first];
        for (end = first; end < records->count && records->items[end]->image == head->image;)
            end++;
        if (head->type == RECORD_IMAGE)
            load_image(model, records->items + first, end - first);
    }
    children_link(model);
    mark_superseded(model);
    return model;
}

static void free_image(struct image *image)
{
    VEC_EACH (variable, image->variables) {
        VEC_FREE((*variable)->accesses);
        VEC_FREE((*variable)->inherited);
        VEC_FREE((*variable)->guards);
    }
    locksets_free(image);
    VEC_FREE(image->modules);
    VEC_FREE(image->threads);
    VEC_FREE(image->tests);
    VEC_FREE(image->accesses);
    VEC_FREE(image->variables);
    map_free(&image->threads_by_id);
    map_free(&image->variables_by_name);
    map_free(&image->lock_names);
}

void model_free(struct model *model)
{
    if (!model)
        return;
    VEC_EACH (image, model->images)
        free_image(*image);
    VEC_FREE(model->images);
    map_free(&model->traits);
    arena_free(&model->arena);
    free(model);
}
