/* The reader on files that are cut, altered or no traces at all; appendices; starting runs. */
#include <sys/stat.h>

#include "ring_fixture.h"

static void check_refused(const char *path, const char *cause)
{
    struct error error = {0};
    struct trace *trace = trace_open(path, &error);

    CHECK(!trace);
    CHECK_CONTAINS(error.message, cause);
    trace_close(trace);
}

static void refusals_name_their_cause(void)
{
    struct fixture fixture = fixture_new();
    struct trace_header *header = (struct trace_header *)fixture.memory;
    struct ring ring = fixture_run(&fixture, 0, true);

    sample_write(&ring, RING_KEPT, 1, 1);
    ring.run->state = 0;
    check_refused(fixture.path, "tables disagree");
    REQUIRE(truncate(fixture.path, 1000) == 0);
    check_refused(fixture.path, "cut short");
    header->label.chunk_count++;
    check_refused(fixture.path, "damaged header");
    header->label.version++;
    check_refused(fixture.path, "newer trace format (version 4");
    header->label.magic[0] = '#';
    check_refused(fixture.path, "not an envrace trace");
    REQUIRE(truncate(fixture.path, 0) == 0);
    check_refused(fixture.path, "empty");
    unlink(fixture.path);
    check_refused(fixture.path, "No such file");
    REQUIRE(mkfifo(fixture.path, 0600) == 0);
    check_refused(fixture.path, "not a regular file");
    check_refused(".", "folder");
    fixture_free(&fixture);
}

static void a_cut_trace_gives_what_it_holds(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);
    size_t ends[600];

    for (uint32_t i = 0; i < COUNT_OF(ends); i++) {
        struct ring_slot slot;
        REQUIRE(sample_reserve(&ring, RING_KEPT, 1, i + 1, &slot));
        ring_commit(&slot);
        ends[i] = (size_t)((char *)slot.data - fixture.memory) + slot.size;
    }
    for (size_t whole = COUNT_OF(ends); whole-- > 0;) {
        REQUIRE(truncate(fixture.path, (off_t)(ends[whole] - 1 - whole % 30)) == 0);
        const struct run_records *records = fixture_must_read(&fixture, ring.run_number);
        CHECK_EQ(records->count, whole);
        CHECK(records->cut && !records->damaged);
    }
    fixture_free(&fixture);
}

static void any_flipped_bit_costs_one_record_and_shows(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);
    const struct trace_chunk *chunk = (const void *)(ring.header + 1);
    char *bytes = fixture.memory + chunk_offset(FIXTURE_CHUNKS, 0);

    sample_write_many(&ring, RING_KEPT, 1, 4);
    for (size_t bit = 0; bit < 8 * chunk_used(chunk->state); bit++) {
        bytes[bit / 8] = (char)(bytes[bit / 8] ^ 1 << bit % 8);
        const struct run_records *records = fixture_must_read(&fixture, ring.run_number);
        CHECK_EQ(records->count, 3);
        CHECK_EQ(records->damaged, 1);
        bytes[bit / 8] = (char)(bytes[bit / 8] ^ 1 << bit % 8);
    }
    fixture_free(&fixture);
}

static void an_altered_chunk_table_hides_nothing_silently(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);
    struct trace_chunk *chunk = (void *)(ring.header + 1);
    struct error error;

    sample_write_many(&ring, RING_KEPT, 1, 40);
    uint64_t sound = chunk->state;
    for (unsigned bit = 0; bit <= 64; bit++) {
        chunk->state = bit < 64 ? sound ^ UINT64_C(1) << bit : 0;
        struct trace *trace = trace_open(fixture.path, &error);
        const struct run_records *records = trace ? trace_read_run(trace, 1, &error) : NULL;
        CHECK(!records || records->count == 40 || records->damaged > 0);
        trace_close(trace);
    }
    fixture_free(&fixture);
}

struct plain_access {
    struct record_access access;
    char name[8];
    struct access_result result;
};

static const struct plain_access good_access = {
    .access = {.head = {RECORD_ACCESS, 0, 1, 1, 1, 0}, .op = OP_GETENV, .name_size = 3},
    .name = "TZ"};

/* Whether the reader hands out RECORD, sealed as it should be. Its result is stored afterwards. */
static bool is_accepted(const struct plain_access *record)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);
    struct ring_slot slot;
    struct error error;

    REQUIRE(ring_reserve(&ring, RING_KEPT, sizeof *record, &slot));
    struct plain_access *stored = memcpy(slot.data, record, sizeof *record);
    ring_commit_open(&slot);
    stored->result.calls = 42;
    ring_close(&slot);

    fixture.trace = trace_open(fixture.path, &error);
    REQUIRE(fixture.trace);
    const struct run_records *records = trace_read_run(fixture.trace, 1, &error);
    bool accepted = records->count == 1;
    CHECK_EQ(records->damaged, !accepted);
    if (accepted)
        CHECK_EQ(access_result((const void *)records->items[0])->calls, 42);
    fixture_free(&fixture);
    return accepted;
}

#define CHECK_REJECTS(field, value)                                                                \
    do {                                                                                           \
        struct plain_access record = good_access;                                                  \
        record.field = (value);                                                                    \
        CHECK(!is_accepted(&record));                                                              \
    } while (0)

static void well_sealed_nonsense_is_rejected(void)
{
    CHECK(is_accepted(&good_access));
    CHECK_REJECTS(access.head.type, RECORD_TYPE_END);
    CHECK_REJECTS(access.head.type, RECORD_SAMPLED);
    CHECK_REJECTS(access.head.image, 0);
    CHECK_REJECTS(access.head.seq, 0);
    CHECK_REJECTS(access.op, OP_END);
    CHECK_REJECTS(access.effect, 99);
    CHECK_REJECTS(access.frame_count, 1);
    CHECK_REJECTS(access.name_size, 2);
    CHECK_REJECTS(access.name_size, 0);
    CHECK_REJECTS(access.extra_size, UINT32_MAX);
}

static void store(const struct fixture *fixture, uint32_t run, enum appendix_kind kind,
                  const char *text)
{
    struct error error = {0};

    CHECK(trace_store_appendix(fixture->path, run, kind, text, strlen(text), &error));
    CHECK_STR(error.message, "");
}

static const char *stored(struct fixture *fixture, uint32_t run, enum appendix_kind kind)
{
    size_t size;
    bool damaged;

    fixture_read(fixture, run);
    const char *text = trace_appendix(fixture->trace, run, kind, &size, &damaged);
    CHECK_EQ(size, text ? strlen(text) : 0);
    return damaged ? "(damaged)" : text;
}

static void appendices_are_replaced_and_dropped(void)
{
    struct fixture fixture = fixture_new();
    struct error error;

    fixture_run(&fixture, 0, false);
    fixture_run(&fixture, RUN_RAN_TESTS, false);
    store(&fixture, 1, APPENDIX_SYMBOLS, "of the first run");
    store(&fixture, 2, APPENDIX_SYMBOLS, "a long text that a shorter one replaces");
    store(&fixture, 2, APPENDIX_VERDICTS, "verdicts");
    store(&fixture, 2, APPENDIX_SYMBOLS, "short");
    CHECK_STR(stored(&fixture, 1, APPENDIX_SYMBOLS), "of the first run");
    CHECK_STR(stored(&fixture, 1, APPENDIX_VERDICTS), NULL);
    CHECK_STR(stored(&fixture, 2, APPENDIX_SYMBOLS), "short");
    CHECK(!trace_store_appendix(fixture.path, 3, APPENDIX_SYMBOLS, "", 0, &error));

    for (int i = 0; i < TRACE_RUN_SLOTS; i++)
        fixture_run(&fixture, 0, false);
    store(&fixture, 2, APPENDIX_SYMBOLS, "last");
    CHECK_STR(stored(&fixture, 1, APPENDIX_SYMBOLS), NULL);

    struct stat status;
    REQUIRE(stat(fixture.path, &status) == 0 && truncate(fixture.path, status.st_size - 1) == 0);
    CHECK_STR(stored(&fixture, 2, APPENDIX_VERDICTS), "verdicts");
    CHECK_STR(stored(&fixture, 2, APPENDIX_SYMBOLS), "(damaged)");
    fixture_free(&fixture);
}

static void a_tool_creates_a_trace_but_overwrites_nothing(void)
{
    struct fixture fixture = fixture_new();
    char *link_path = must_format("%s.link", fixture.path);
    struct error error;
    struct stat status;

    REQUIRE(symlink(fixture.path, link_path) == 0);
    CHECK_EQ(trace_begin_run(link_path, 0, &error), 0);
    CHECK_CONTAINS(error.message, "symbolic link");
    fixture.memory[0] = '#';
    CHECK_EQ(trace_begin_run(fixture.path, 0, &error), 0);
    CHECK_EQ(((struct trace_header *)fixture.memory)->last_run, 0);

    unlink(fixture.path);
    CHECK_EQ(trace_begin_run(fixture.path, 4096, &error), 0);
    CHECK_CONTAINS(error.message, "ENVRACE_SIZE");
    CHECK_EQ(trace_begin_run(fixture.path, 1 << 20, &error), 1);
    CHECK_EQ(trace_begin_run(fixture.path, 0, &error), 2);
    REQUIRE(stat(fixture.path, &status) == 0);
    CHECK_EQ(status.st_mode & 0777, 0600);
    CHECK(status.st_size <= 1 << 20);
    unlink(link_path);
    free(link_path);
    fixture_free(&fixture);
}

static bool is_nearly_empty(struct fixture *fixture, const struct ring *ring)
{
    fixture_must_read(fixture, ring->run_number);
    return trace_is_nearly_empty(fixture->trace);
}

static void a_trace_is_nearly_empty_until_space_or_slots_run_short(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);

    sample_write(&ring, RING_KEPT, 1, 1);
    CHECK(is_nearly_empty(&fixture, &ring));
    sample_write_many(&ring, RING_KEPT, 2, (uint32_t)(fixture.size / 1000));
    CHECK(!is_nearly_empty(&fixture, &ring));
    fixture_free(&fixture);

    fixture = fixture_new();
    for (int runs = 1; runs <= TRACE_RUN_SLOTS; runs++) {
        ring = fixture_run(&fixture, 0, false);
        CHECK_EQ(is_nearly_empty(&fixture, &ring), runs < TRACE_RUN_SLOTS);
    }
    fixture_free(&fixture);
}

int main(void)
{
    RUN(refusals_name_their_cause);
    RUN(a_cut_trace_gives_what_it_holds);
    RUN(any_flipped_bit_costs_one_record_and_shows);
    RUN(an_altered_chunk_table_hides_nothing_silently);
    RUN(well_sealed_nonsense_is_rejected);
    RUN(appendices_are_replaced_and_dropped);
    RUN(a_tool_creates_a_trace_but_overwrites_nothing);
    RUN(a_trace_is_nearly_empty_until_space_or_slots_run_short);
    return check_status();
}
