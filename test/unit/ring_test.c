/* What the ring keeps, and what gives way, with one writer at a time. */
#include "ring_fixture.h"

enum {
    TESTS = RUN_HAD_THREADS | RUN_RAN_TESTS,
    PER_CHUNK = 270, /* samples, roughly */
    FLOOD = 5 * FIXTURE_CHUNKS * PER_CHUNK,
};

static void records_read_back_in_order(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);

    for (uint32_t seq = 2000; seq > 0; seq--)
        CHECK(sample_write(&ring, seq % 2 ? RING_KEPT : RING_CYCLING, 1, seq));
    const struct run_records *records = fixture_must_read(&fixture, ring.run_number);
    REQUIRE(records->count == 2000);
    for (uint32_t i = 0; i < 2000; i++)
        CHECK_EQ(records->items[i]->seq, i + 1);
    CHECK(!records->cut && !records->damaged && !records->unfinished);
    fixture_free(&fixture);
}

static void sizes_out_of_range_are_refused(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);
    struct ring_slot slot;
    struct trace_label label;

    CHECK(!ring_reserve(&ring, RING_KEPT, RECORD_MAX_BYTES + 8, &slot));
    CHECK(!ring_reserve(&ring, RING_KEPT, 33, &slot));
    CHECK(ring_reserve(&ring, RING_KEPT, RECORD_MAX_BYTES, &slot));
    CHECK(!label_make(&label, ring_bytes(TRACE_MIN_CHUNKS) - 1));
    CHECK(!label_make(&label, TRACE_MAX_BYTES + 1));
    CHECK(label_make(&label, TRACE_MAX_BYTES) && ring_bytes(label.chunk_count) <= TRACE_MAX_BYTES);
    fixture_free(&fixture);
}

static void a_dead_writer_hides_only_its_own_record(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);
    struct ring_slot slot;

    CHECK(sample_reserve(&ring, RING_KEPT, 2, 1, &slot));
    CHECK_EQ(sample_write_many(&ring, RING_KEPT, 1, 1000), 1000);
    const struct run_records *records = fixture_must_read(&fixture, ring.run_number);
    CHECK_EQ(records->count, 1000);
    CHECK_EQ(records->unfinished, 1);
    CHECK_EQ(records->damaged, 0);
    fixture_free(&fixture);
}

static void many_dead_writers_stall_nobody(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);
    struct ring_slot slot;

    for (int i = 0; i < 1000; i++)
        CHECK(ring_reserve(&ring, RING_KEPT, 24, &slot));
    CHECK_EQ(sample_write_many(&ring, RING_KEPT, 1, 10), 10);
    CHECK_EQ(fixture_must_read(&fixture, ring.run_number)->damaged, 0);
    fixture_free(&fixture);
}

static void a_flood_spares_a_slow_writer(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, 0, true);
    struct ring_slot slot;

    CHECK(sample_reserve(&ring, RING_CYCLING, 2, 1, &slot));
    CHECK_EQ(sample_write_many(&ring, RING_CYCLING, 1, FLOOD), FLOOD);
    ring_commit(&slot);
    const struct run_records *records = fixture_must_read(&fixture, ring.run_number);
    CHECK_EQ(count_of_image(records, 2), 1);
    CHECK_EQ(records->damaged, 0);
    fixture_free(&fixture);
}

static void a_flood_neither_evicts_nor_excludes_kept_records(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, TESTS, true);

    CHECK_EQ(sample_write_many(&ring, RING_KEPT, 1, 1000), 1000);
    CHECK_EQ(sample_write_many(&ring, RING_CYCLING, 2, FLOOD), FLOOD);
    CHECK_EQ(sample_write_many(&ring, RING_KEPT, 3, 4000), 4000);

    const struct run_records *records = fixture_must_read(&fixture, ring.run_number);
    size_t left = count_of_image(records, 2);
    CHECK_EQ(records->count - left, 5000);
    REQUIRE(left > 0);
    CHECK_EQ(records->items[1000]->seq, FLOOD - left + 1); /* the newest stay */
    CHECK_EQ(fixture_summary(&fixture, ring.run_number).cycled, FLOOD - left);
    CHECK_EQ(fixture_summary(&fixture, ring.run_number).lost, 0);
    fixture_free(&fixture);
}

static void every_refused_record_is_counted(void)
{
    struct fixture fixture = fixture_new();
    struct ring ring = fixture_run(&fixture, TESTS, true);

    uint32_t written = sample_write_many(&ring, RING_KEPT, 1, FLOOD);
    CHECK(written > (FIXTURE_CHUNKS - 3) * PER_CHUNK);
    ring_count_loss(&ring);
    CHECK_EQ(fixture_must_read(&fixture, ring.run_number)->count, written);
    CHECK_EQ(fixture_summary(&fixture, ring.run_number).lost, FLOOD - written + 1);
    fixture_free(&fixture);
}

static void thousands_of_small_runs_spare_full_ones(void)
{
    for (int live = 0; live <= 1; live++) {
        struct fixture fixture = fixture_new();
        struct ring first = fixture_run(&fixture, live ? 0 : TESTS, live);
        uint32_t written = sample_write_many(&first, RING_KEPT, 1, FLOOD);

        for (unsigned i = 0; i < 3000; i++) {
            struct ring later = fixture_run(&fixture, i % 100 ? 0 : RUN_HAD_THREADS, false);
            CHECK_EQ(sample_write_many(&later, RING_KEPT, 1, 3), 3);
        }
        CHECK_EQ(fixture_must_read(&fixture, first.run_number)->count, written);
        CHECK(!fixture_summary(&fixture, first.run_number).partly_replaced);
        CHECK_EQ(fixture_must_read(&fixture, 3001)->count, 3);
        CHECK(!fixture_read(&fixture, 3));
        fixture_free(&fixture);
    }
}

static void a_later_build_spares_a_test_run(void)
{
    struct fixture fixture = fixture_new();
    struct ring tests = fixture_run(&fixture, TESTS, false);

    sample_write_many(&tests, RING_KEPT, 1, 3000);
    sample_write_many(&tests, RING_CYCLING, 2, 3000);
    struct ring build = fixture_run(&fixture, RUN_HAD_THREADS, true);
    CHECK_EQ(sample_write_many(&build, RING_CYCLING, 1, FLOOD), FLOOD);
    CHECK_EQ(sample_write_many(&build, RING_KEPT, 2, 100), 100);
    CHECK_EQ(fixture_must_read(&fixture, tests.run_number)->count, 6000);
    fixture_free(&fixture);
}

static void a_new_test_run_displaces_an_old_one(void)
{
    struct fixture fixture = fixture_new();
    struct ring old = fixture_run(&fixture, TESTS, false);
    struct ring_slot slot;

    CHECK(sample_reserve(&old, RING_KEPT, 2, 1, &slot));
    ring_commit(&slot);
    sample_write_many(&old, RING_KEPT, 1, FLOOD);
    CHECK(ring_still_holds(&slot));

    struct ring new = fixture_run(&fixture, TESTS, true);
    CHECK_EQ(sample_write_many(&new, RING_CYCLING, 2, 1000), 1000);
    CHECK_EQ(sample_write_many(&new, RING_KEPT, 1, 6000), 6000);
    CHECK(!ring_still_holds(&slot));
    CHECK_EQ(fixture_must_read(&fixture, new.run_number)->count, 7000);
    CHECK(fixture_summary(&fixture, old.run_number).partly_replaced);
    CHECK_EQ(fixture_must_read(&fixture, old.run_number)->damaged, 0);
    fixture_free(&fixture);
}

static void the_hundredth_test_run_is_whole(void)
{
    struct fixture fixture = fixture_new();

    for (int i = 0; i < 100; i++) {
        struct ring ring = fixture_run(&fixture, 0, false);
        sample_write_many(&ring, RING_KEPT, 1, 5);
        ring_mark_run(&ring, RUN_HAD_THREADS);
        sample_write_many(&ring, RING_CYCLING, 2, 600);
        ring_mark_run(&ring, RUN_RAN_TESTS);
        sample_write_many(&ring, RING_KEPT, 3, 900);
        CHECK_EQ(fixture_must_read(&fixture, ring.run_number)->count, 1505);
    }
    fixture_free(&fixture);
}

static void a_live_run_keeps_its_slot_and_chunks(void)
{
    struct fixture fixture = fixture_new();
    struct ring first = fixture_run(&fixture, 0, true);
    struct ring second = fixture_run(&fixture, TESTS, true);
    struct ring extra;

    sample_write_many(&first, RING_KEPT, 1, 3000);
    CHECK(sample_write_many(&second, RING_KEPT, 1, FLOOD) < FLOOD);
    for (int i = 2; i < TRACE_RUN_SLOTS; i++)
        fixture_run(&fixture, 0, true);
    CHECK(!ring_start_run(&extra, fixture.memory, 1, fixture_is_alive));
    CHECK_EQ(fixture_must_read(&fixture, first.run_number)->count, 3000);
    fixture_free(&fixture);
}

static void a_daemon_of_a_forgotten_run_writes_nothing(void)
{
    struct fixture fixture = fixture_new();
    struct ring daemon = fixture_run(&fixture, 0, false);
    struct ring last;

    CHECK(ring_join_run(&last, fixture.memory, daemon.run_number));
    sample_write(&daemon, RING_KEPT, 1, 1);
    for (int i = 0; i < TRACE_RUN_SLOTS; i++) {
        last = fixture_run(&fixture, 0, false);
        sample_write(&last, RING_KEPT, 1, 1);
    }
    CHECK(last.run == daemon.run);
    CHECK_EQ(sample_write_many(&daemon, RING_KEPT, 2, 10), 0);
    CHECK_EQ(fixture_must_read(&fixture, last.run_number)->count, 1);
    CHECK_EQ(fixture_summary(&fixture, last.run_number).lost, 0);
    CHECK(!ring_join_run(&last, fixture.memory, daemon.run_number));
    fixture_free(&fixture);
}

static void scribbled_tables_do_not_harm_the_writer(void)
{
    uint64_t random = 1;

    for (int round = 0; round < 200; round++) {
        struct fixture fixture = fixture_new();
        struct ring ring = fixture_run(&fixture, TESTS, true);
        size_t span = sizeof(struct trace_header) + FIXTURE_CHUNKS * sizeof(struct trace_chunk);

        for (uint32_t seq = 1; seq < 2000; seq++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            fixture.memory[(random >> 33) % span] = (char)(random >> 20);
            struct ring_slot slot;
            if (!sample_reserve(&ring, seq % 2 ? RING_KEPT : RING_CYCLING, 1, seq, &slot))
                continue;
            size_t offset = (size_t)((char *)slot.data - fixture.memory);
            CHECK(offset > chunk_offset(FIXTURE_CHUNKS, 0) && offset + slot.size <= fixture.size);
            ring_commit(&slot);
        }
        fixture_free(&fixture);
    }
}

int main(void)
{
    RUN(records_read_back_in_order);
    RUN(sizes_out_of_range_are_refused);
    RUN(a_dead_writer_hides_only_its_own_record);
    RUN(many_dead_writers_stall_nobody);
    RUN(a_flood_spares_a_slow_writer);
    RUN(a_flood_neither_evicts_nor_excludes_kept_records);
    RUN(every_refused_record_is_counted);
    RUN(thousands_of_small_runs_spare_full_ones);
    RUN(a_later_build_spares_a_test_run);
    RUN(a_new_test_run_displaces_an_old_one);
    RUN(the_hundredth_test_run_is_whole);
    RUN(a_live_run_keeps_its_slot_and_chunks);
    RUN(a_daemon_of_a_forgotten_run_writes_nothing);
    RUN(scribbled_tables_do_not_harm_the_writer);
    return check_status();
}
