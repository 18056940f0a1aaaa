/* Writes the records of one process, as the library would, and makes a model of them. */
#ifndef ENVRACE_TEST_RECORDS_FIXTURE_H
#define ENVRACE_TEST_RECORDS_FIXTURE_H

#include "analysis/model/load.h"
#include "check.h"

/* Accesses are to one variable, which stays set, so that the environment never moves. */
#define VARIABLE "APP_URL"

enum {
    USUAL = 10, /* fingerprints of its values; it starts with this one */
    ODD,
    ODDER
};

enum {
    MAIN_THREAD = 1,
    MOST_THREADS = 16,
    PLAIN_PROGRAM = 0,
    RUST_TESTS = HOST_RUST | HOST_LIBTEST
};

struct records {
    uint64_t value;
    struct held_lock held[MOST_THREADS]; /* by thread; none if its kind is 0 */
    uint32_t static_state;               /* of the word that records_static() declares */
    struct run_summary summary;
    struct model *model;

    uint32_t threads;
    VEC(const struct record_head *) heads;
    struct run_records run;
    struct symbols *symbols;
    struct arena arena;
};

static inline void *records_add(struct records *records, enum record_type type, uint32_t thread,
                                size_t size)
{
    struct record_head *head = arena_allocate(&records->arena, 1, record_padded(size));
    uint32_t seq = (uint32_t)records->heads.count + 1;
    *head = (struct record_head){
        .type = type, .image = 1, .thread = thread, .seq = seq, .time = seq * UINT64_C(1000)};
    VEC_PUSH(records->heads, head);
    return head;
}

/* A record of SIZE bytes, with TEXT and two empty strings as its tail. */
static inline void *records_add_named(struct records *records, enum record_type type,
                                      uint32_t thread, size_t size, const char *text)
{
    char *record = records_add(records, type, thread, size + strlen(text) + 3);
    memcpy(record + size, text, strlen(text) + 1);
    return record;
}

static inline struct records *records_new(unsigned host)
{
    struct records *records = must_allocate(1, sizeof *records);
    *records = (struct records){
        .value = USUAL, .summary = {.number = 1, .version = 2}, .threads = MAIN_THREAD};
    struct record_image *image =
        records_add_named(records, RECORD_IMAGE, MAIN_THREAD, sizeof *image, "/no/such/suite");
    image->head.flags = IMAGE_ROOT;
    image->libc = LIBC_GLIBC;
    struct record_host *record = records_add(records, RECORD_HOST, MAIN_THREAD, sizeof *record);
    record->head.flags = (uint16_t)host;
    return records;
}

static inline uint32_t records_thread(struct records *records, uint32_t parent)
{
    uint32_t id = ++records->threads;
    REQUIRE(id < MOST_THREADS);
    struct record_thread_start *start =
        records_add(records, RECORD_THREAD_START, id, sizeof *start);
    start->handle = start->lineage = id;
    start->parent = parent;
    start->parent_seq = start->head.seq - 1;
    return id;
}

/* Starts a test's thread, as libtest does. */
static inline uint32_t records_test(struct records *records, const char *name)
{
    uint32_t id = records_thread(records, MAIN_THREAD);
    struct record_name *record =
        records_add_named(records, RECORD_THREAD_NAME, id, sizeof *record, name);
    record->head.flags = NAME_OF_TEST;
    return id;
}

static inline void records_end(struct records *records, uint32_t thread)
{
    records_add(records, RECORD_THREAD_END, thread, sizeof(struct record_end));
}

/* All that FROM has done happens before what THREAD does next. */
static inline void records_edge(struct records *records, uint32_t from, uint32_t thread,
                                unsigned flags)
{
    struct record_edge *edge = records_add(records, RECORD_EDGE, thread, sizeof *edge);
    edge->head.flags = (uint16_t)flags;
    edge->from_thread = from;
    edge->from_seq = edge->head.seq - 1;
}

/* A Rust static of a Mutex's size, whose first word is sampled. */
static inline void records_static(struct records *records, const char *name)
{
    struct record_sampled *sampled =
        records_add_named(records, RECORD_SAMPLED, MAIN_THREAD, sizeof *sampled, name);
    sampled->address = 0x5000;
    sampled->size = 8;
    sampled->words = 1;
}

static inline void records_futex(struct records *records, uint32_t thread, enum futex_step step)
{
    struct record_futex *futex = records_add(records, RECORD_FUTEX, thread, sizeof *futex);
    futex->step = step;
}

static inline struct record_scheduler *records_note(struct records *records, uint32_t thread,
                                                    enum scheduler_event event, unsigned detail,
                                                    uint32_t peer)
{
    struct record_scheduler *note = records_add(records, RECORD_SCHEDULER, thread, sizeof *note);
    note->event = event;
    note->detail = (uint16_t)detail;
    note->peer = peer;
    return note;
}

/* Returns its seq, as do the next two. */
static inline uint32_t records_access(struct records *records, uint32_t thread, enum access_op op,
                                      uint64_t value)
{
    struct record_access shape = {.old_value = op == OP_SETENV ? records->value : 0,
                                  .op = op,
                                  .effect = op == OP_SETENV ? EFFECT_OVERWRITE : EFFECT_NONE,
                                  .lock_count = records->held[thread].kind != 0,
                                  .lock_word_count = records->static_state != 0,
                                  .name_size = op == OP_WALK ? 1 : sizeof VARIABLE};
    struct record_access *record = records_add(records, RECORD_ACCESS, thread, access_size(&shape));
    shape.head = record->head;
    *record = shape;
    memcpy((void *)access_locks(record), &records->held[thread],
           shape.lock_count * sizeof(struct held_lock));
    memcpy((void *)access_lock_words(record), &(struct word_state){0, records->static_state},
           shape.lock_word_count * sizeof(struct word_state));
    memcpy((void *)access_name(record), VARIABLE, shape.name_size - 1U);
    struct access_result *result = (void *)access_result(record);
    result->value = value;
    result->calls = 2;
    return shape.head.seq;
}

static inline uint32_t records_read(struct records *records, uint32_t thread)
{
    return records_access(records, thread, OP_GETENV, records->value);
}

static inline uint32_t records_write(struct records *records, uint32_t thread, uint64_t value)
{
    uint32_t seq = records_access(records, thread, OP_SETENV, value);
    records->value = value;
    return seq;
}

/* Ends the writing. */
static inline const struct image *records_image(struct records *records)
{
    records->run =
        (struct run_records){.items = records->heads.items, .count = records->heads.count};
    records->symbols = symbols_new();
    records->model = model_build(&records->summary, &records->run, records->symbols);
    REQUIRE(records->model->images.count == 1);
    return records->model->images.items[0];
}

/* Whoever takes the model over sets it to NULL first. */
static inline void records_free(struct records *records)
{
    model_free(records->model);
    symbols_free(records->symbols);
    VEC_FREE(records->heads);
    arena_free(&records->arena);
    free(records);
}

static inline struct held_lock mutex_at(uint64_t address)
{
    return (struct held_lock){.address = address, .kind = LOCK_MUTEX, .lifetime = 1};
}

static inline struct held_lock rwlock_held(bool shared)
{
    return (struct held_lock){
        .address = 0x900, .kind = LOCK_RWLOCK, .shared = shared, .lifetime = 1};
}

#define NO_LOCK ((struct held_lock){0})

#endif
