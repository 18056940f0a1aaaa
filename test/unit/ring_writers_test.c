/*
 * The ring under writers that run at once and die at random. A scenario also runs this under
 * ThreadSanitizer. Usage: ring_writers_test [KILLS [SEED]]
 */
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "ring_fixture.h"

enum {
    WRITERS = 6,
    KEPT_EACH = 500,
    CYCLING_PER_KEPT = 60,
    VICTIMS = 3
};

struct writer {
    struct ring ring;
    uint32_t image;
    uint32_t kept;
    pthread_t thread;
};

static enum ring_class class_of(uint32_t seq)
{
    return seq % CYCLING_PER_KEPT == 0 ? RING_KEPT : RING_CYCLING;
}

static void *write_all(void *argument)
{
    struct writer *writer = argument;

    writer->image = ring_next_image(&writer->ring);
    /* The first record stays in flight while the ring turns several times. */
    struct ring_slot slow;
    bool reserved = sample_reserve(&writer->ring, RING_CYCLING, writer->image, 1, &slow);
    for (uint32_t seq = 2; seq <= KEPT_EACH * CYCLING_PER_KEPT; seq++)
        if (sample_write(&writer->ring, class_of(seq), writer->image, seq))
            writer->kept += class_of(seq) == RING_KEPT;
    if (reserved) {
        CHECK(sample_is_whole(slow.data));
        ring_commit(&slow);
    }
    return NULL;
}

static size_t kept_of_image(const struct run_records *records, uint32_t image)
{
    size_t count = 0;

    for (size_t i = 0; i < records->count; i++)
        count += records->items[i]->image == image && records->items[i]->flags == RING_KEPT;
    return count;
}

static void threads_of_two_runs_lose_no_kept_record(void)
{
    struct fixture fixture = fixture_new();
    struct ring runs[2] = {fixture_run(&fixture, 0, true), fixture_run(&fixture, 0, true)};
    struct writer writers[WRITERS];

    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){.ring = runs[i % 2]};
        REQUIRE(pthread_create(&writers[i].thread, NULL, write_all, &writers[i]) == 0);
    }
    for (int i = 0; i < 20; i++)
        CHECK_EQ(fixture_must_read(&fixture, runs[0].run_number)->damaged, 0);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(writers[i].thread, NULL);

    for (int i = 0; i < WRITERS; i++) {
        uint32_t run = writers[i].ring.run_number;
        const struct run_records *records = fixture_must_read(&fixture, run);
        CHECK_EQ(writers[i].kept, KEPT_EACH);
        CHECK_EQ(kept_of_image(records, writers[i].image), KEPT_EACH);
        CHECK_EQ(records->damaged + records->unfinished, 0);
        CHECK_EQ(records->count + fixture_summary(&fixture, run).cycled,
                 WRITERS / 2 * KEPT_EACH * CYCLING_PER_KEPT);
    }
    fixture_free(&fixture);
}

/* ---- Writers that die ---- */

/* Publishes how many kept records it has committed, and goes on until it is killed. */
static _Noreturn void write_until_killed(struct ring *ring, uint32_t image, _Atomic uint32_t *kept)
{
    alarm(60);
    for (uint32_t seq = 1;; seq++) {
        enum ring_class kind = *kept < KEPT_EACH ? class_of(seq) : RING_CYCLING;
        if (sample_write(ring, kind, image, seq) && kind == RING_KEPT)
            ++*kept;
    }
}

static uint64_t unfinished_records;

static void kill_writers(struct fixture *fixture, _Atomic uint32_t *kept)
{
    struct ring ring = fixture_run(fixture, RUN_HAD_THREADS | RUN_RAN_TESTS, false);
    pid_t pids[VICTIMS];

    for (uint32_t i = 0; i < VICTIMS; i++) {
        kept[i] = 0;
        pids[i] = fork();
        REQUIRE(pids[i] >= 0);
        if (pids[i] == 0)
            write_until_killed(&ring, i + 1, &kept[i]);
    }
    for (uint32_t i = 0; i < VICTIMS; i++) {
        int signal_number = random() % 2 ? SIGKILL : SIGSEGV;
        int status = 0;
        usleep((useconds_t)(random() % 3000)); /* the random moment */
        kill(pids[i], signal_number);
        waitpid(pids[i], &status, 0);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == signal_number);
    }

    CHECK_EQ(sample_write_many(&ring, RING_KEPT, VICTIMS + 1, 300), 300);
    const struct run_records *records = fixture_must_read(fixture, ring.run_number);
    for (uint32_t i = 0; i < VICTIMS; i++) {
        size_t found = kept_of_image(records, i + 1);
        CHECK(found == kept[i] || found == kept[i] + 1);
    }
    CHECK_EQ(count_of_image(records, VICTIMS + 1), 300);
    CHECK_EQ(records->damaged, 0);
    CHECK(records->unfinished <= VICTIMS);
    unfinished_records += records->unfinished;
}

static void killed_writers_tear_nothing(long kills)
{
    struct fixture fixture = fixture_new();
    _Atomic uint32_t *kept = mmap(NULL, VICTIMS * sizeof *kept, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    long done = 0;

    REQUIRE(kept != MAP_FAILED && setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    for (; done < kills; done += VICTIMS)
        kill_writers(&fixture, kept);
    printf("%ld kills, %llu of them inside a record\n", done,
           (unsigned long long)unfinished_records);
    fixture_free(&fixture);
}

int main(int argc, char **argv)
{
    srandom(argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1);
    RUN(threads_of_two_runs_lose_no_kept_record);
    check_current = "killed_writers_tear_nothing";
    killed_writers_tear_nothing(argc > 1 ? strtol(argv[1], NULL, 10) : 60);
    return check_status();
}
