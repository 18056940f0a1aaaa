/* Which touches of a variable race, between tests and between threads. */
#include "analysis/races/history.h"
#include "analysis/races/pairs.h"
#include "records_fixture.h"

struct found {
    enum pair_state worst;
    enum doubt doubt;
    size_t guards;
    unsigned racing_readers; /* a bit for each thread */
};

/* The pairs of RECORDS, which it frees. */
static struct found find_with(struct records *records, bool tests_overlap)
{
    const struct image *image = records_image(records);
    lock_list guards = {0};
    struct pairing pairing = {.locksets = locksets_compute(image, NULL),
                              .clocks = clocks_new(image),
                              .tests_overlap = tests_overlap,
                              .writes_conflict = true,
                              .initial = USUAL,
                              .guards = &guards};
    struct histories histories;
    histories_gather(&histories, image, pairing.locksets, NULL);
    REQUIRE(histories.all.count == 1);
    pair_list pairs = {0};
    pairs_find(&pairing, &histories.all.items[0]->touches, &pairs);

    struct found found = {.guards = guards.count};
    VEC_EACH (pair, pairs) {
        const struct access *access = pair->touch->access;
        CHECK_EQ(pair_write(pair)->access->kind, ACCESS_KIND_WRITE);
        if (pair->status.state == PAIR_RACING && access->kind == ACCESS_KIND_READ)
            found.racing_readers |= 1U << access->thread->id;
        if (pair->status.state > found.worst) {
            found.worst = pair->status.state;
            found.doubt = pair->status.doubt;
        }
    }
    VEC_FREE(pairs);
    VEC_FREE(guards);
    histories_free(&histories);
    clocks_free(pairing.clocks);
    locksets_free(pairing.locksets);
    records_free(records);
    return found;
}

static struct found find(struct records *records)
{
    return find_with(records, true);
}

/* A whole test, which sets VALUE and puts the usual one back. */
static void add_writer(struct records *records, const char *name, struct held_lock lock,
                       uint64_t value)
{
    uint32_t test = records_test(records, name);
    records->held[test] = lock;
    records_write(records, test, value);
    records_write(records, test, USUAL);
    records_end(records, test);
}

static uint32_t add_reader(struct records *records, const char *name, struct held_lock lock,
                           enum access_op op)
{
    uint32_t test = records_test(records, name);
    records->held[test] = lock;
    records_access(records, test, op, USUAL);
    records_end(records, test);
    return test;
}

static struct records *writer_then_reader(uint64_t value, struct held_lock readers,
                                          enum access_op op)
{
    struct records *records = records_new(RUST_TESTS);
    add_writer(records, "writer", mutex_at(0x100), value);
    add_reader(records, "reader", readers, op);
    return records;
}

static void tests_race_although_they_ran_in_turn(void)
{
    CHECK_EQ(find(writer_then_reader(ODD, NO_LOCK, OP_GETENV)).worst, PAIR_RACING);
    CHECK_EQ(find_with(writer_then_reader(ODD, NO_LOCK, OP_GETENV), false).worst, PAIR_CLEAR);
}

static void a_common_lock_guards_and_is_noted_once(void)
{
    struct found found = find(writer_then_reader(ODD, mutex_at(0x100), OP_GETENV));
    CHECK_EQ(found.worst, PAIR_CLEAR);
    CHECK_EQ(found.guards, 1);
    found = find(writer_then_reader(ODD, mutex_at(0x200), OP_GETENV));
    CHECK_EQ(found.worst, PAIR_RACING);
    CHECK_EQ(found.guards, 0);
}

static void writing_the_expected_value_is_no_race(void)
{
    CHECK_EQ(find(writer_then_reader(USUAL, NO_LOCK, OP_GETENV)).worst, PAIR_CLEAR);
}

static void a_walk_is_only_a_possible_read(void)
{
    struct found found = find(writer_then_reader(ODD, NO_LOCK, OP_WALK));
    CHECK_EQ(found.worst, PAIR_DOUBTFUL);
    CHECK_EQ(found.doubt, DOUBT_POSSIBLE_READ);
    CHECK_EQ(find(writer_then_reader(ODD, mutex_at(0x100), OP_WALK)).worst, PAIR_CLEAR);
}

static void writers_race_with_each_other_but_not_with_themselves(void)
{
    for (int writers = 1; writers <= 2; writers++) {
        struct records *records = records_new(RUST_TESTS);
        add_writer(records, "one", NO_LOCK, ODD);
        if (writers == 2)
            add_writer(records, "other", NO_LOCK, ODDER);
        CHECK_EQ(find(records).worst, writers == 2 ? PAIR_RACING : PAIR_CLEAR);
    }
}

/* A few touches stand for all that hold the same locks. */
static void one_careless_writer_is_found_among_many(void)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
    for (int is_careless = 0; is_careless < 2; is_careless++) {
        struct records *records = records_new(RUST_TESTS);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            add_writer(records, names[i], mutex_at(0x100), ODDER + i);
        add_writer(records, "last", is_careless ? NO_LOCK : mutex_at(0x100), ODD);
        uint32_t reader = add_reader(records, "reader", mutex_at(0x100), OP_GETENV);
        CHECK_EQ(find(records).racing_readers, is_careless ? 1U << reader : 0);
    }
}

enum link {
    LINK_NONE,
    LINK_LOCK,
    LINK_JOIN
};

static struct found between_threads(unsigned host, enum link link)
{
    struct records *records = records_new(host);
    uint32_t writer = records_thread(records, MAIN_THREAD);
    uint32_t reader = records_thread(records, MAIN_THREAD);
    records_write(records, writer, ODD);
    records_write(records, writer, USUAL);
    if (link)
        records_edge(records, writer, reader, link == LINK_LOCK ? EDGE_WEAK : 0);
    records_read(records, reader);
    return find(records);
}

static void threads_race_unless_they_are_ordered(void)
{
    CHECK_EQ(between_threads(PLAIN_PROGRAM, LINK_NONE).worst, PAIR_RACING);
    CHECK_EQ(between_threads(PLAIN_PROGRAM, LINK_JOIN).worst, PAIR_CLEAR);
}

static void an_order_through_a_lock_leaves_a_doubt(void)
{
    struct found found = between_threads(PLAIN_PROGRAM, LINK_LOCK);
    CHECK_EQ(found.worst, PAIR_DOUBTFUL);
    CHECK_EQ(found.doubt, DOUBT_LOCK_ORDER);
}

static void rusts_threads_may_have_met_through_atomics(void)
{
    struct found found = between_threads(HOST_RUST, LINK_NONE);
    CHECK_EQ(found.worst, PAIR_DOUBTFUL);
    CHECK_EQ(found.doubt, DOUBT_ATOMICS);
    CHECK_EQ(between_threads(HOST_RUST, LINK_JOIN).worst, PAIR_CLEAR);
}

int main(void)
{
    RUN(tests_race_although_they_ran_in_turn);
    RUN(a_common_lock_guards_and_is_noted_once);
    RUN(writing_the_expected_value_is_no_race);
    RUN(a_walk_is_only_a_possible_read);
    RUN(writers_race_with_each_other_but_not_with_themselves);
    RUN(one_careless_writer_is_found_among_many);
    RUN(threads_race_unless_they_are_ordered);
    RUN(an_order_through_a_lock_leaves_a_doubt);
    RUN(rusts_threads_may_have_met_through_atomics);
    return check_status();
}
