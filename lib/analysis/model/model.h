/*
 * One run of a trace, with its records tied together. Nothing in it is judged, and no later stage
 * changes it: each keeps its results in a table of its own, by an access's index.
 */
#ifndef ENVRACE_ANALYSIS_MODEL_MODEL_H
#define ENVRACE_ANALYSIS_MODEL_MODEL_H

#include "analysis/hosts/harness.h"
#include "symbols/symbols.h"
#include "trace/file/load.h"
#include "trace/libc.h"
#include "trace/tails.h"

typedef VEC(const struct access *) access_list;
typedef VEC(const struct party *) party_list;

struct module {
    const struct record_module *record;
    struct symbol_file *file;
};

/* A test with the threads that it starts, or one thread. */
struct party {
    const char *name; /* of a test; see names_party() */
    bool is_test;
    const struct thread *head;
    uint32_t began; /* of a test: the seq at which it got its name */
    uint32_t ended; /* and at which its thread or its span ended, or 0 */
};

/* Where tests are spans of a thread, each span is one more of these, with that thread's id. */
struct thread {
    uint32_t id;
    const struct record_thread_start *start; /* NULL for the main thread */
    const struct record_head *end;
    const char *name;
    struct thread *parent;
    struct party self;
    struct party *test;                   /* the latest, where parties are declared */
    const struct record_head *span_start; /* of a span */
    struct thread *spans;                 /* a thread's latest span, or a span's previous one */
    bool uses_environment;
    bool name_is_cut;
    bool is_joined;
    uint32_t joined_at; /* the seq of that join */
    const struct image *image;
};

enum access_kind {
    ACCESS_KIND_READ,
    ACCESS_KIND_WRITE,
    ACCESS_KIND_CHILD
};

/* The index of an access that only a rerun showed. */
#define ACCESS_UNRECORDED UINT32_MAX

struct access {
    const struct record_access *record;
    const struct thread *thread;
    const struct party *test; /* NULL outside a test */
    const char *name;
    const uint64_t *frames;
    uint32_t depth;
    uint32_t seq;
    uint32_t index; /* in its image's accesses */
    uint32_t calls;
    enum access_kind kind;
    uint8_t op; /* these two are the record's, which is far away in memory */
    uint16_t flags;
    bool unfinished;      /* the process ended, or still was, inside the call */
    uint32_t overlaps;    /* a read: the seq of a write that ran meanwhile, or 0 */
    uint32_t first_write; /* an unfinished one: those from this seq on did; 0 if unknown */
    uint32_t missing;     /* how many of its image's earlier records are not in the trace */
    uint32_t child_pid;
    uint64_t value;
    const struct image *child;
};

static inline bool access_is_recorded(const struct access *access)
{
    return access->index != ACCESS_UNRECORDED;
}

struct resource {
    const char *name;
    access_list accesses; /* those that name it, by seq */
    bool written;         /* while there were threads */
};

struct image {
    struct model *model;
    const struct record_image *record;
    const char *executable;
    uint32_t id;
    const struct harness *harness;
    unsigned host;     /* enum host_flag */
    uint32_t threaded; /* the seq at which it started its first thread, or 0 */
    bool has_gaps;     /* records were lost or cycled out */
    bool superseded;   /* the same run went on to rebuild and rerun this executable */
    bool is_replaced;  /* by an exec, or by the image that continues it */
    bool libc_keeps_arrays;
    bool is_running;
    bool is_endless;  /* it has no tests, and ran until another process stopped it, or still runs */
    uint64_t warm_up; /* of such a one: nanoseconds until it had made each of its distinct calls */
    uint32_t long_since; /* the seq after which its history may have cycled out, or 0 */
    const struct record_end *exit;
    const struct record_head **records;
    size_t record_count;
    struct image *forked_from;
    const struct access *started_by;
    VEC(struct module) modules;
    VEC(struct thread *) threads;
    party_list tests;
    access_list accesses;
    access_list wide_accesses; /* walks, children and clearenv, which name no resource */
    access_list open_calls;    /* the unfinished, if it has not exited */
    VEC(struct resource *) resources;
    struct map threads_by_id;
    struct map tests_by_name;
    struct map resources_by_name;
    struct map lock_names;
};

struct model {
    struct run_summary summary;
    const struct run_records *records;
    struct symbols *symbols;
    VEC(struct image *) images; /* by id */
    struct map script_frames;   /* by address */
    struct map thread_names;    /* for names_party(), which needs symbols */
    struct arena arena;
};

struct image *model_image(const struct model *model, uint32_t id);
struct thread *image_thread(const struct image *image, uint32_t id);
/* The span that thread ID was in at SEQ, or else the thread itself. */
struct thread *image_thread_at(const struct image *image, uint32_t id, uint32_t seq);

const struct access *image_access(const struct image *image, uint32_t seq);
const struct party *image_test(const struct image *image, const char *name);
const struct resource *image_resource(const struct image *image, const char *name);

static inline bool image_writes(const struct image *image, const char *name)
{
    const struct resource *resource = image_resource(image, name);
    return resource && resource->written;
}

/* Its RECORD_TEST_BINARY, or NULL. */
const struct record_head *image_test_binary(const struct image *image);

/* When the record at SEQ, or the last before it, was made. */
uint64_t image_time_at(const struct image *image, uint32_t seq);

/* The module that held ADDRESS at SEQ, or NULL. */
const struct module *image_module(const struct image *image, uint64_t address, uint32_t seq);

/* NULL if no record points into its executable. */
const struct module *image_main_module(const struct image *image);

static inline bool image_is_tool(const struct image *image)
{
    return image->record->head.flags & IMAGE_BUILD_TOOL;
}

/* The harness's own thread races with no test. */
static inline bool access_is_harness(const struct access *access)
{
    return access->thread->image->harness->tests_own_threads && access->thread->id == 1;
}

static inline bool access_is_concurrent(const struct access *access)
{
    return access->seq > access->thread->image->threaded && !access_is_harness(access);
}

/* Whether it moves, shifts or frees part of the environment on the recorded libc. */
static inline bool access_moves(const struct access *access)
{
    return access->kind == ACCESS_KIND_WRITE &&
           libc_call_moves(access->thread->image->record->libc, access->op, access->record->effect);
}

/* Whether THREAD is a test's own, and not one that the test started. */
static inline bool thread_is_test(const struct thread *thread)
{
    return (thread->span_start || thread->image->harness->tests_own_threads) && thread->test &&
           thread->test->head == thread;
}

static inline bool test_has_ended(const struct party *test)
{
    return test->ended;
}

/* Whether ACCESS only stands for the reads that its test may make with no call. */
static inline bool access_is_presumed(const struct access *access)
{
    return access->op == OP_WALK && access->thread->image->harness->reads_unseen;
}

/* Whether it only stands for a loop over environ that its thread may go on to make. */
static inline bool access_is_guessed(const struct access *access)
{
    return access->op == OP_WALK && !(access->thread->image->host & HOST_RUST) &&
           !access_is_presumed(access);
}

/* Whether ACCESS came from a thread whose test had ended. Where tests run one at a time, that is a
 * thread like any other, which clocks order. */
static inline bool access_outlives_test(const struct access *access)
{
    const struct party *test = access->test;
    return test && test->head != access->thread && thread_is_test(test->head) &&
           test->head->image->harness->tests_overlap && test_has_ended(test) &&
           test->ended < access->seq;
}

/* Whether a test has started THREAD, and no join shows that it ends before the test does. */
static inline bool thread_may_outlive_test(const struct thread *thread)
{
    const struct party *test = thread->test;
    if (!test || !thread_is_test(test->head) || !thread->image->harness->tests_overlap)
        return false;
    for (; thread->start && thread->id > test->head->id; thread = thread->parent) {
        if (!thread->is_joined || (test_has_ended(test) && test->ended < thread->joined_at))
            return true;
    }
    return false;
}

/* Among tests with a thread each, one that no test has started, such as a constructor's. */
static inline bool access_is_outsiders(const struct access *access)
{
    const struct thread *thread = access->thread;
    return !access->test && thread->id != 1 && thread->image->harness->tests_own_threads;
}

static inline const struct party *access_party(const struct access *access, bool by_thread)
{
    return by_thread || !access->test ? &access->thread->self : access->test;
}

static inline bool resource_is_variable(const char *name)
{
    return strcmp(name, FOLDER_RESOURCE) != 0 && strcmp(name, UMASK_RESOURCE) != 0;
}

enum access_kind access_kind_of(enum access_op op);

/* Equal for one stack in any run of the same binaries. */
uint64_t access_stack_hash(const struct access *access);

int compare_accesses(const void *left, const void *right); /* of two struct access *, by seq */

#endif
