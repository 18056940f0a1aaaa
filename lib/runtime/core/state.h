/* The process's attachment to a trace. */
#ifndef ENVRACE_RUNTIME_CORE_STATE_H
#define ENVRACE_RUNTIME_CORE_STATE_H

#include "runtime/platform/platform.h"
#include "trace/ring.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define OWN __attribute__((visibility("hidden"))) /* so that it is addressed directly */
#define PEEK(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define POKE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

enum runtime_phase {
    PHASE_NEW,
    PHASE_STARTING,
    PHASE_RECORDING,
    PHASE_OFF
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the counters get their own line */
struct runtime {
    _Atomic int phase;
    _Atomic bool threaded; /* it has, or has had, a second thread */
    bool directed;
    bool is_audit;      /* `envrace audit` is recording */
    bool only_children; /* of all that it does, only they and its end are recorded */
    bool is_forked;
    _Atomic bool runs_tests;
    _Atomic bool follows_files; /* the uses of the folder and the umask */
    _Atomic bool tries_orders;  /* a plain program that `envrace run` will rerun, or is rerunning */
    _Atomic bool is_transient;  /* see long_run.h */
    _Atomic uint32_t era;       /* of a long run, as this image last saw it; else 0 */
    _Atomic uint64_t read_generation;
    unsigned image_flags;
    unsigned host_flags;
    uint32_t image;
    uint32_t pid;
    struct record_image description;
    struct ring ring;
    const char *executable;
    char *(*foreign_getenv)(const char *);
    _Alignas(64) _Atomic uint32_t seq;
    _Atomic uint32_t threads;
};

extern OWN struct runtime runtime;

static inline bool runtime_is_recording(void)
{
    /* Pairs with the release in runtime_attach_once(). */
    return atomic_load_explicit(&runtime.phase, memory_order_acquire) == PHASE_RECORDING;
}

/* Have every thread record each of its reads once more, in place of counting it as a repeat. */
static inline void runtime_renew_reads(void)
{
    atomic_fetch_add(&runtime.read_generation, UINT64_C(1) << 32);
}

/* KIND, unless this image is a build tool. */
static inline enum ring_class runtime_class(enum ring_class kind)
{
    return runtime.image_flags & IMAGE_BUILD_TOOL ? RING_CYCLING : kind;
}

#endif
