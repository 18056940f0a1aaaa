/* A real trace file, written through the ring and read back through the reader. */
#ifndef ENVRACE_TEST_RING_FIXTURE_H
#define ENVRACE_TEST_RING_FIXTURE_H

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "trace/file/load.h"
#include "trace/layout.h"
#include "trace/tails.h"

enum {
    FIXTURE_CHUNKS = 32
};

struct fixture {
    char *path;
    char *memory;
    size_t size;
    struct trace *trace;
};

/* Roots with these pids count as running; see fixture_run(). */
enum {
    FIRST_LIVE_PID = 1 << 30
};

static inline bool fixture_is_alive(uint32_t pid)
{
    return pid >= FIRST_LIVE_PID;
}

static inline struct fixture fixture_new(void)
{
    const char *folder = getenv("TMPDIR");
    struct fixture fixture = {.path = must_format("%s/ring-XXXXXX", folder ? folder : "/tmp"),
                              .size = ring_bytes(FIXTURE_CHUNKS)};

    int fd = mkstemp(fixture.path);
    REQUIRE(fd >= 0 && ftruncate(fd, (off_t)fixture.size) == 0);
    fixture.memory = mmap(NULL, fixture.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(fixture.memory != MAP_FAILED && ring_format(fixture.memory, fixture.size));
    close(fd);
    return fixture;
}

static inline void fixture_free(struct fixture *fixture)
{
    trace_close(fixture->trace);
    munmap(fixture->memory, fixture->size);
    unlink(fixture->path);
    free(fixture->path);
}

/* A run that is not LIVE counts as ended once the next one starts. */
static inline struct ring fixture_run(struct fixture *fixture, unsigned marks, bool live)
{
    static uint32_t pid;
    struct ring ring;

    pid++;
    REQUIRE(ring_start_run(&ring, fixture->memory, live ? FIRST_LIVE_PID + pid : pid,
                           fixture_is_alive));
    if (marks & RUN_HAD_THREADS)
        ring_mark_run(&ring, RUN_HAD_THREADS);
    if (marks & RUN_RAN_TESTS)
        ring_mark_run(&ring, RUN_RAN_TESTS);
    return ring;
}

/* The size and every byte of a sample record follow from its image and seq. */
static inline size_t sample_length(uint32_t image, uint32_t seq)
{
    return (seq * 37 + image * 11) % 400;
}

static inline char sample_byte(uint32_t image, uint32_t seq, size_t at)
{
    return (char)('a' + (seq + image * 7 + at) % 26);
}

static inline bool sample_reserve(struct ring *ring, enum ring_class kind, uint32_t image,
                                  uint32_t seq, struct ring_slot *slot)
{
    size_t length = sample_length(image, seq);
    size_t size = sizeof(struct record_name) + record_padded(length + 1);

    if (!ring_reserve(ring, kind, size, slot))
        return false;
    struct record_name *record = memset(slot->data, 0, size);
    record->head = (struct record_head){
        .type = RECORD_PARTY, .flags = (uint16_t)kind, .image = image, .thread = 1, .seq = seq};
    for (size_t at = 0; at < length; at++)
        ((char *)(record + 1))[at] = sample_byte(image, seq, at);
    return true;
}

static inline bool sample_write(struct ring *ring, enum ring_class kind, uint32_t image,
                                uint32_t seq)
{
    struct ring_slot slot;

    if (!sample_reserve(ring, kind, image, seq, &slot))
        return false;
    ring_commit(&slot);
    return true;
}

/* Write seq 1 to COUNT; returns how many found room. */
static inline uint32_t sample_write_many(struct ring *ring, enum ring_class kind, uint32_t image,
                                         uint32_t count)
{
    uint32_t written = 0;

    for (uint32_t seq = 1; seq <= count; seq++)
        written += sample_write(ring, kind, image, seq);
    return written;
}

static inline bool sample_is_whole(const struct record_head *head)
{
    const char *text = name_text((const struct record_name *)head);

    if (head->type != RECORD_PARTY || strlen(text) != sample_length(head->image, head->seq))
        return false;
    for (size_t at = 0; text[at]; at++)
        if (text[at] != sample_byte(head->image, head->seq, at))
            return false;
    return true;
}

/* Read the file afresh and check that no record is torn. NULL if the run has given way. */
static inline const struct run_records *fixture_read(struct fixture *fixture, uint32_t run)
{
    struct error error = {0};

    trace_close(fixture->trace);
    fixture->trace = trace_open(fixture->path, &error);
    CHECK_STR(error.message, "");
    REQUIRE(fixture->trace);

    const struct run_records *records = trace_read_run(fixture->trace, run, &error);
    for (size_t i = 0; records && i < records->count; i++)
        REQUIRE(sample_is_whole(records->items[i]));
    return records;
}

static inline const struct run_records *fixture_must_read(struct fixture *fixture, uint32_t run)
{
    const struct run_records *records = fixture_read(fixture, run);

    REQUIRE(records);
    return records;
}

/* As of the last read. */
static inline struct run_summary fixture_summary(const struct fixture *fixture, uint32_t run)
{
    size_t count;
    const struct run_summary *runs = trace_runs(fixture->trace, &count);

    while (count > 0 && runs[count - 1].number != run)
        count--;
    REQUIRE(count > 0);
    return runs[count - 1];
}

static inline size_t count_of_image(const struct run_records *records, uint32_t image)
{
    size_t count = 0;

    for (size_t i = 0; i < records->count; i++)
        count += records->items[i]->image == image;
    return count;
}

#endif
