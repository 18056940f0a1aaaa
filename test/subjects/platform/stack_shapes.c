/* Holds the default walk against the back ends named as arguments, on stacks of awkward shapes. */
#include <alloca.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>

#include "check.h"
#include "probe.h"

#define FRAME __attribute__((noinline)) static
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory") /* also stops tail calls */
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

enum {
    MAX_BACKENDS = 4,
    THREADS = 4,
    ROUNDS = 300
};

static const char *backends[MAX_BACKENDS];
static unsigned backend_count = 1;
static struct stack_bounds bounds;
static struct probe_walk walks[MAX_BACKENDS];

static bool same_frames(const struct probe_walk *a, const struct probe_walk *b)
{
    return a->count == b->count && memcmp(a->frames, b->frames, a->count * sizeof *a->frames) == 0;
}

static bool walk_includes(uintptr_t address)
{
    for (unsigned i = 0; i < walks[0].count; i++)
        if (walks[0].frames[i] == address)
            return true;
    return false;
}

FRAME void compare_walks(void)
{
    for (int warm = 0; warm < 2; warm++) {
        probe_walk(bounds, backends, backend_count, walks);
        CHECK_EQ(walks[0].frames[1], RETURN_ADDRESS);
        for (unsigned i = 1; i < backend_count; i++)
            if (!CHECK(same_frames(&walks[0], &walks[i])))
                fprintf(stderr, "%u frames; %s: %u\n", walks[0].count, backends[i], walks[i].count);
    }
}

FRAME void descend(unsigned depth, size_t room, void (*bottom)(void))
{
    if (depth == 0) {
        bottom();
    } else {
        char *space = alloca(room + depth);
        KEEP(space);
        descend(depth - 1, room, bottom);
    }
    KEEP(depth);
}

FRAME void plain_frames(void)
{
    compare_walks();
    CHECK(walk_includes(RETURN_ADDRESS));
    CHECK(walks[0].proof.valid);
}

FRAME void frames_with_alloca(void)
{
    for (size_t room = 1; room < 5000; room *= 7) {
        descend(5, room, compare_walks);
        CHECK(walk_includes(RETURN_ADDRESS));
        CHECK(walks[0].proof.valid);
    }
}

FRAME void large_frame(void)
{
    char space[700000];

    KEEP(space);
    compare_walks();
    CHECK(walk_includes(RETURN_ADDRESS));
}

/* gcc describes this frame with DWARF expressions on x86. */
FRAME void realigned_frame(void)
{
    _Alignas(256) char aligned[256];
    char *space = alloca(backend_count * 100);

    KEEP(aligned);
    KEEP(space);
    compare_walks();
    CHECK(walk_includes(RETURN_ADDRESS));
}

FRAME void deeper_than_a_record(void)
{
    descend(2 * RECORD_MAX_FRAMES, 8, compare_walks);
    CHECK_EQ(walks[0].count, RECORD_MAX_FRAMES);
}

static int compare_while_sorting(const void *a, const void *b)
{
    compare_walks();
    return *(const int *)a - *(const int *)b;
}

FRAME void through_libc(void)
{
    int numbers[] = {3, 1, 2};

    qsort(numbers, 3, sizeof *numbers, compare_while_sorting);
    CHECK(walk_includes(RETURN_ADDRESS));
}

/* Only the default back end: libunwind leaves an interrupted pc as it is. */
static void walk_in_handler(int number)
{
    probe_walk(bounds, backends, 1, walks);
    KEEP(number);
}

FRAME void through_a_signal(void)
{
    static char other_stack[256 * 1024];
    stack_t alternate = {.ss_sp = other_stack, .ss_size = sizeof other_stack};

    REQUIRE(sigaltstack(&alternate, NULL) == 0);
    for (int elsewhere = 0; elsewhere < 2; elsewhere++) {
        struct sigaction action = {.sa_handler = walk_in_handler,
                                   .sa_flags = elsewhere ? SA_ONSTACK : 0};
        REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
        raise(SIGUSR1);
        CHECK(!walks[0].proof.valid);
#ifdef __GLIBC__ /* musl's raise has no unwind table */
        CHECK(walk_includes(RETURN_ADDRESS));
#endif
    }
}

FRAME void within_narrow_bounds(void)
{
    char middle = 0;
    struct stack_bounds narrow = {bounds.low, (uintptr_t)&middle};

    KEEP(&middle);
    probe_walk(narrow, backends, 1, walks);
    for (uint32_t i = 0; i < walks[0].proof.count; i++)
        CHECK(walks[0].caller.sp + walks[0].proof.offsets[i] < narrow.high);
    CHECK(walks[0].count <= 2);

    probe_walk((struct stack_bounds){0, 0}, backends, 1, walks);
    CHECK(walk_includes(RETURN_ADDRESS));
    CHECK(!walks[0].proof.valid);
}

/* ---- Proofs ---- */

static struct probe_walk remembered;
static struct probe_walk latest;
static bool proof_held;

FRAME void try_proof(void)
{
    proof_held = probe_proof_holds(&remembered, &latest);
    KEEP(proof_held);
}

/* The two allocas always add up to the same size, so the innermost frame does not move. */
FRAME void inner_share(size_t room)
{
    char *space = alloca(room);

    KEEP(space);
    try_proof();
    KEEP(space);
}

FRAME void outer_share(size_t room, bool by_other_call)
{
    char *space = alloca(room);

    KEEP(space);
    if (by_other_call) {
        __asm__ volatile("nop"); /* keeps the two calls apart */
        inner_share(4096 - room);
        __asm__ volatile("nop");
    } else {
        inner_share(4096 - room);
        KEEP(space);
    }
}

FRAME void proofs_reject_changed_stacks(void)
{
    /* The third step leaves the second one's return address behind, inside its alloca. */
    static const struct {
        size_t room;
        bool by_other_call;
        bool holds;
    } steps[] = {{1024, false, false},
                 {1024, false, true},
                 {3072, true, false},
                 {3072, true, true},
                 {3072, false, false}};

    for (volatile size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        outer_share(steps[i].room, steps[i].by_other_call);
        CHECK_EQ(proof_held, steps[i].holds);
        CHECK_EQ(same_frames(&remembered, &latest), steps[i].holds);
        CHECK(i == 0 || latest.caller.sp == remembered.caller.sp);
        remembered = latest;
    }
}

/* ---- Threads that fill and empty the cache of rules at once ---- */

FRAME void walk_repeatedly(void)
{
    struct stack_bounds any = {1, UINTPTR_MAX};
    struct probe_walk pair[2];

    for (volatile int round = 0; round < ROUNDS; round++) {
        probe_forget();
        probe_walk(any, backends, 1, &pair[round > 0]);
        CHECK(same_frames(&pair[0], &pair[round > 0]));
    }
    CHECK(pair[0].count >= 7);
}

static void *walking_thread(void *unused)
{
    descend(5, 40, walk_repeatedly);
    return unused;
}

static void threads_share_the_cache(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, walking_thread, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* A forked child may inherit the loader's lock from a thread that it does not have. */
static int walk_while_holding_loader(struct dl_phdr_info *object, size_t size, void *unused)
{
    pthread_t thread;

    (void)object;
    (void)size;
    REQUIRE(pthread_create(&thread, NULL, walking_thread, unused) == 0);
    pthread_join(thread, NULL);
    return 1;
}

static void walks_need_no_loader_lock(void)
{
    CHECK_EQ(dl_iterate_phdr(walk_while_holding_loader, NULL), 1);
}

int main(int argc, char **argv)
{
    REQUIRE(argc <= MAX_BACKENDS);
    for (int i = 1; i < argc; i++)
        backends[backend_count++] = argv[i];
    bounds = probe_main_stack();

    RUN(plain_frames);
    RUN(frames_with_alloca);
    RUN(large_frame);
    RUN(realigned_frame);
    RUN(deeper_than_a_record);
#ifdef __GLIBC__
    RUN(through_libc);
#endif
    RUN(through_a_signal);
    RUN(within_narrow_bounds);
    RUN(proofs_reject_changed_stacks);
    RUN(threads_share_the_cache);
    RUN(walks_need_no_loader_lock);
    return check_status();
}
