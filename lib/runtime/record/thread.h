/* What the runtime keeps for each running thread. */
#ifndef ENVRACE_RUNTIME_RECORD_THREAD_H
#define ENVRACE_RUNTIME_RECORD_THREAD_H

#include "runtime/core/record.h"

enum {
    CLOCK_FACTS = 32,
    QUIET_LOCKS = 4,
    CACHED_STACKS = 4,
    CACHED_READS = 128,
    NAME_HINTS = 4,
    RENEWED_NAME_BYTES = 64,
};

/* A thread's records up to these are known to have happened; weak counts locks as order. */
struct fact {
    uint32_t thread;
    uint32_t strong;
    uint32_t weak;
};

struct clock {
    uint32_t count;
    struct fact facts[CLOCK_FACTS];
};

/* The stamps at which taking, or dropping, a lock was last seen to change no clock. */
struct quiet_lock {
    uintptr_t address;
    uint32_t acquired_at;
    uint32_t released_at;
};

struct cached_stack {
    struct caller caller;
    uintptr_t top; /* of the stack it was taken on, as this memory passes between threads */
    uint64_t hash;
    uint32_t module_generation;
    uint32_t stored_image;
    uint32_t stored_seq; /* a kept access that lists these frames, or 0 */
    uint32_t depth;
    uint64_t frames[RECORD_MAX_FRAMES];
    struct stack_proof proof;
};

struct cached_read {
    uint64_t key;
    uint64_t value_hash;
    struct access_result *result; /* NULL if the record may cycle out */
    struct ring_slot slot;        /* these two are its record's; seq is 0 if it has none */
    uint32_t seq;
};

/* A read or a write that has been passed on to another preload. */
struct wrapped_call {
    bool is_under_way;
    const char *name; /* of a write */
    size_t length;
    uintptr_t before;
    uintptr_t lock;       /* that the wrapper holds now */
    uintptr_t covered_by; /* that it held while libc did the work */
};

/* The functions for which glibc reads the environment only on a first call. */
enum once_reader {
    ONCE_GETADDRINFO,
    ONCE_LOCALTIME,
    ONCE_READERS
};

struct thread {
    volatile bool busy; /* inside the runtime: hooks only forward */
    bool is_test;
    bool is_worker; /* of libtest-mimic */
    bool is_named;  /* by its creator, in name */
    bool is_forking;
    bool in_once;
    bool is_writing;      /* inside libc, for a write that is recorded */
    bool starts_child;    /* likewise, for a spawn or an exec */
    bool starts_shell;    /* inside system or popen, whose own spawn is not another child */
    bool words_cut;       /* in the latest sample */
    bool reaches_outside; /* it has named a file or a socket, where those are followed */
    bool has_connected;
    bool has_own_files;    /* its folder and umask are not the process's */
    bool child_own_folder; /* the child that it is about to start has been sent to a folder */
    uint32_t id;
    uint32_t parent;
    uint32_t trial;          /* the latest that a worker has taken, from 1 */
    unsigned static_set_ups; /* of C++, that it is inside */
    int ignoring;
    unsigned held_count;
    unsigned creator_lock_count;
    bool creator_locks_cut;
    unsigned unlisted_locks; /* held, but missing from held */
    uint32_t epoch;          /* reads on either side of a change do not collapse */
    uint32_t weak_epoch;     /* likewise, but only for reads that hold no lock */
    uint32_t clock_version;
    uint32_t futex_records;
    uint32_t state_reads[3]; /* records made: of walks, of the folder, of the umask */
    struct quiet_lock quiet[QUIET_LOCKS];
    struct held_lock held[RECORD_MAX_LOCKS];
    int held_files[RECORD_MAX_LOCKS];
    uintptr_t first_mutex; /* that a test has made, on macOS */
    struct stack_bounds bounds;
    uint64_t lineage;
    uint64_t children;
    uint64_t span; /* the lineage of the test that it runs among others, or 0 */
    uint64_t span_children;
    struct wrapped_call wrapped;
    struct actor *actor;
    const struct once_call *once_call;
    struct thread *next_spare;
    struct repeat_mark *mark;
    struct access_result unseen_result; /* counted in for want of a mark */

    /* For events/meetings.c. The numbers are seqs. */
    bool is_reader;
    uint32_t latest_read;
    uint32_t met_write;
    uint32_t once_reads[ONCE_READERS];

    /* In a long run its start and its name are recorded again, before they can cycle out. */
    uint16_t start_flags;
    uint32_t start_kept_in; /* an image, or 0 */
    uint32_t start_era;
    uint32_t start_claims;
    char renewed_name[RENEWED_NAME_BYTES];

    /* From the creator, for the thread's first record. */
    void *(*routine)(void *);
    void *argument;
    uint32_t parent_seq;
    uint32_t creator_depth;
    size_t stack_size;
    uintptr_t name_hints[NAME_HINTS];
    uint32_t fork_seq;
    struct clock clock;

    /* Not cleared when the memory is reused, and untouched by most threads. */
    uint64_t creator_frames[RECORD_MAX_FRAMES];
    struct held_lock creator_locks[RECORD_MAX_LOCKS];
    struct word_state lock_words[RECORD_MAX_LOCK_WORDS];
    char name[RECORD_MAX_NAME];
    struct cached_read reads[CACHED_READS];
    struct cached_stack stacks[CACHED_STACKS];
    char overrides[RECORD_MAX_OVERRIDES];
    struct cached_stack host_stack; /* with the frames of Python or Go */
};

/* Have ADOPT make the state of each thread whose creation was not seen. */
void thread_set_adopter(struct thread *(*adopt)(void));

/* For a thread that the runtime has not met. NULL if it cannot be followed. */
struct thread *thread_adopt(void);

void thread_record_start(struct thread *self, unsigned flags);

/* Record it again, with the name, unless it is kept already. */
void thread_renew_start(struct thread *self, bool keeps);

void thread_record_name(struct thread *self, enum record_type type, const char *name,
                        unsigned flags);

/* The calling thread if it is being followed and is not inside the runtime, else NULL. */
static inline struct thread *thread_idle(void)
{
    struct thread *self = platform_self();
    if (UNLIKELY(!self))
        return thread_adopt();
    return self->busy ? NULL : self;
}

/* thread_idle(), marked busy until thread_leave(). */
static inline struct thread *thread_enter(void)
{
    struct thread *self = thread_idle();
    if (self)
        self->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return self;
}

static inline void thread_leave(struct thread *self)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (self)
        self->busy = false;
}

#endif
