/* Who held a Rust Mutex that a sample shows as held. */
#include "analysis/locks/owner.h"
#include "records_fixture.h"

enum {
    LOCKED = 1, /* the states of its word */
    CONTENDED = 2
};

enum owner {
    OWNER_UNKNOWN,
    OWNER_ITSELF,
    OWNER_ANOTHER
};

struct suite {
    struct records *records;
    uint32_t reader;
    uint32_t other;
};

static struct suite two_tests(void)
{
    struct suite suite = {.records = records_new(RUST_TESTS)};
    records_static(suite.records, "ENV_LOCK");
    suite.reader = records_test(suite.records, "reader");
    suite.other = records_test(suite.records, "other");
    return suite;
}

static void read_while(struct records *records, uint32_t thread, uint32_t state)
{
    records->static_state = state;
    records_read(records, thread);
    records->static_state = 0;
}

/* At the first access of RECORDS, which it frees. */
static enum owner holder_in(struct records *records)
{
    const struct image *image = records_image(records);
    struct statics statics = {0};
    statics_find_locks(&statics, image);
    REQUIRE(statics.locks.count == 1);
    struct owners *owners = owners_survey(image);
    bool is_own = owners_certain(owners, image->accesses.items[0], statics.locks.items);
    bool is_others = owners_rule_out(owners, image->accesses.items[0], statics.locks.items);
    CHECK(!(is_own && is_others));
    owners_free(owners);
    VEC_FREE(statics.locks);
    records_free(records);
    return is_own ? OWNER_ITSELF : is_others ? OWNER_ANOTHER : OWNER_UNKNOWN;
}

static void a_test_without_company_holds_it(void)
{
    for (int is_alone = 0; is_alone < 2; is_alone++) {
        struct suite suite = two_tests();
        records_end(suite.records, suite.reader);
        if (is_alone)
            records_end(suite.records, suite.other);
        read_while(suite.records, records_test(suite.records, "late"), LOCKED);
        CHECK_EQ(holder_in(suite.records), is_alone ? OWNER_ITSELF : OWNER_UNKNOWN);
    }
}

static void a_test_that_has_only_just_ended_may_have_held_it(void)
{
    /* The sample is taken some time after the thread's previous record. */
    for (int has_later_record = 0; has_later_record < 2; has_later_record++) {
        struct suite suite = two_tests();
        records_end(suite.records, suite.other);
        if (has_later_record)
            records_edge(suite.records, MAIN_THREAD, suite.reader, 0);
        read_while(suite.records, suite.reader, LOCKED);
        CHECK_EQ(holder_in(suite.records), has_later_record ? OWNER_ITSELF : OWNER_UNKNOWN);
    }
}

static void it_holds_what_all_the_others_wait_for(void)
{
    for (int has_bystander = 0; has_bystander < 2; has_bystander++) {
        struct suite suite = two_tests();
        if (has_bystander)
            records_test(suite.records, "bystander");
        records_futex(suite.records, suite.other, FUTEX_STEP_SLEEP);
        read_while(suite.records, suite.reader, CONTENDED);
        CHECK_EQ(holder_in(suite.records), has_bystander ? OWNER_UNKNOWN : OWNER_ITSELF);
    }
}

static void it_holds_what_it_has_slept_on_and_will_wake(void)
{
    for (int has_slept = 0; has_slept < 2; has_slept++) {
        struct suite suite = two_tests();
        if (has_slept) {
            records_futex(suite.records, suite.reader, FUTEX_STEP_SLEEP);
            records_futex(suite.records, suite.reader, FUTEX_STEP_RESUME);
        }
        read_while(suite.records, suite.reader, LOCKED);
        records_futex(suite.records, suite.reader, FUTEX_STEP_WAKE);
        CHECK_EQ(holder_in(suite.records), has_slept ? OWNER_ITSELF : OWNER_UNKNOWN);
    }
}

/* The reader finds the mutex in STATE, and then one of the two tests wakes it. */
static struct records *woken_by(bool reader, uint32_t state)
{
    struct suite suite = two_tests();
    read_while(suite.records, suite.reader, state);
    records_futex(suite.records, reader ? suite.reader : suite.other, FUTEX_STEP_WAKE);
    records_end(suite.records, suite.reader);
    return suite.records;
}

static void a_contended_mutex_belongs_to_its_next_waker(void)
{
    CHECK_EQ(holder_in(woken_by(true, CONTENDED)), OWNER_ITSELF);
    CHECK_EQ(holder_in(woken_by(false, CONTENDED)), OWNER_ANOTHER);
    CHECK_EQ(holder_in(woken_by(false, LOCKED)), OWNER_UNKNOWN);
}

static void a_missing_wake_proves_nothing_once_records_are_lost(void)
{
    struct records *records = woken_by(false, CONTENDED);
    records->summary.lost = 1;
    CHECK_EQ(holder_in(records), OWNER_UNKNOWN);
}

static void a_thread_that_outlives_its_test_may_serve_others(void)
{
    for (int outlives = 0; outlives < 2; outlives++) {
        struct suite suite = two_tests();
        uint32_t helper = records_thread(suite.records, suite.reader);
        records_read(suite.records, helper);
        records_end(suite.records, outlives ? suite.reader : helper);
        records_end(suite.records, outlives ? helper : suite.reader);
        CHECK_EQ(owners_may_serve_others(records_image(suite.records)->accesses.items[0]),
                 outlives);
        records_free(suite.records);
    }
}

int main(void)
{
    RUN(a_test_without_company_holds_it);
    RUN(a_test_that_has_only_just_ended_may_have_held_it);
    RUN(it_holds_what_all_the_others_wait_for);
    RUN(it_holds_what_it_has_slept_on_and_will_wake);
    RUN(a_contended_mutex_belongs_to_its_next_waker);
    RUN(a_missing_wake_proves_nothing_once_records_are_lost);
    RUN(a_thread_that_outlives_its_test_may_serve_others);
    return check_status();
}
