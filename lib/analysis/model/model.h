/* One run of a trace, with its records tied together. Nothing in it is judged yet. */
#ifndef ENVRACE_ANALYSIS_MODEL_MODEL_H
#define ENVRACE_ANALYSIS_MODEL_MODEL_H

#include "symbols/symbols.h"
#include "trace/file/load.h"
#include "trace/tails.h"

typedef VEC(struct access *) access_list;
typedef VEC(struct party *) party_list;

struct module {
    const struct record_module *record;
    struct symbol_file *file;
};

/* A test with the threads that it starts, or one thread. */
struct party {
    const char *name; /* for a thread, NULL until party_name() */
    bool is_test;
    bool takes_over_once; /* when it goes first, it runs a Once that another ran in this run */
    struct thread *head;
    uint32_t swept_at;     /* see sweeps.h */
    uint32_t live_threads; /* scratch, for passes through the image */
};

struct thread {
    uint32_t id;
    const struct record_thread_start *start; /* NULL for the main thread */
    const struct record_head *end;
    const char *name;
    struct thread *parent;
    struct party self;
    struct party *test; /* the latest, where parties are declared */
    bool uses_environment;
    bool name_is_cut;
    struct image *image;
};

enum access_kind {
    ACCESS_KIND_READ,
    ACCESS_KIND_WRITE,
    ACCESS_KIND_CHILD
};

struct access {
    const struct record_access *record;
    struct thread *thread;
    struct party *test; /* NULL outside a test */
    const char *name;
    const uint64_t *frames;
    uint32_t depth;
    uint32_t seq;
    uint32_t calls;
    enum access_kind kind;
    uint16_t flags;  /* the record's, which is far away in memory */
    bool unfinished; /* the process ended, or still was, inside the call */
    uint64_t value;

    /* ACCESS_KIND_CHILD. A copy stands for each variable that the child may inherit. */
    uint32_t child_pid;
    struct image *child;
    const struct access *child_read;
    bool inherited_in_doubt;

    /* Filled in as the analysis goes. */
    struct access *original; /* itself, unless it is a copy made for one variable */
    unsigned traits;         /* enum trait */
    const struct lockset *locks;
    const struct clock *strong;
    const struct clock *weak;
    uint64_t expected; /* what a read finds if no other party interferes */
    bool racing;
    bool sweeps; /* a removal by a line that clears what other tests left */
};

struct variable {
    const char *name;
    struct access *next_access; /* room for spare_accesses more */
    size_t spare_accesses;
    access_list accesses;  /* reads and writes, by seq */
    access_list inherited; /* copies of ACCESS_KIND_CHILD */
    bool written;          /* while there were threads */
    VEC(const char *) guards;
};

struct image {
    struct model *model;
    const struct record_image *record;
    const char *executable;
    uint32_t id;
    const struct access *stack_owners[16]; /* two caches, for loading */
    const struct access *recent_stacks[16];
    unsigned host;     /* enum host_flag */
    uint32_t threaded; /* the seq at which it started its first thread, or 0 */
    bool has_gaps;     /* records were lost or cycled out */
    bool superseded;   /* the same run went on to rebuild and rerun this executable */
    const struct record_end *exit;
    const struct record_head **records;
    size_t record_count;
    struct image *forked_from;
    const struct access *started_by;
    VEC(struct module) modules;
    VEC(struct thread *) threads;
    party_list tests;
    access_list accesses;
    VEC(struct variable *) variables;
    struct map threads_by_id;
    struct map variables_by_name;
    struct map lock_names;
    struct lock_table *locks;
    bool has_clocks;
    bool has_inheritance;
    bool has_sweeps;
};

struct model {
    struct run_summary summary;
    const struct run_records *records;
    struct symbols *symbols;
    VEC(struct image *) images; /* by id */
    struct map traits;
    struct arena arena;
};

/* Run NUMBER of TRACE, which must outlive it; 0 picks the run that matters most. */
struct model *model_load(struct trace *trace, uint32_t number, struct symbols *symbols,
                         struct error *error);
void model_free(struct model *model);

struct image *model_image(const struct model *model, uint32_t id);
struct thread *image_thread(const struct image *image, uint32_t id);
struct access *image_access(const struct image *image, uint32_t seq);
struct variable *image_variable(const struct image *image, const char *name);

/* The module that held ADDRESS at SEQ, or NULL. */
const struct module *image_module(const struct image *image, uint64_t address, uint32_t seq);

static inline bool image_is_tool(const struct image *image)
{
    return image->record->head.flags & IMAGE_BUILD_TOOL;
}

static inline bool image_is_libtest(const struct image *image)
{
    return image->host & HOST_LIBTEST;
}

/* libtest's own thread, which races with no test. */
static inline bool access_is_harness(const struct access *access)
{
    return image_is_libtest(access->thread->image) && access->thread->id == 1;
}

static inline unsigned access_flags(const struct access *access)
{
    return access->flags;
}

static inline struct party *access_party(const struct access *access, bool by_thread)
{
    return by_thread || !access->test ? &access->thread->self : access->test;
}

int compare_accesses(const void *left, const void *right); /* of two struct access *, by seq */

#endif
