/* Which locks keep two accesses apart, and which only leave a doubt. */
#include "analysis/locks/lockset.h"
#include "records_fixture.h"

struct question {
    bool for_memory;
    bool by_thread;
    const owner_facts *facts;
};

struct answer {
    enum exclusion exclusion;
    enum doubt doubt;
    char lock[64];
};

/* About the first and the last access of RECORDS, which it frees. */
static struct answer ask(struct records *records, struct question question)
{
    const struct image *image = records_image(records);
    struct locksets *table = locksets_compute(image, question.facts);
    struct exclusion_result result = locksets_exclude(lockset_of(table, image->accesses.items[0]),
                                                      lockset_of(table, VEC_LAST(image->accesses)),
                                                      question.for_memory, question.by_thread);
    struct answer answer = {result.exclusion, result.doubt, ""};
    if (result.lock && result.lock->name)
        snprintf(answer.lock, sizeof answer.lock, "%s", result.lock->name);
    locksets_free(table);
    records_free(records);
    return answer;
}

static struct records *threads_holding(struct held_lock writers, struct held_lock readers)
{
    struct records *records = records_new(PLAIN_PROGRAM);
    uint32_t writer = records_thread(records, MAIN_THREAD);
    uint32_t reader = records_thread(records, MAIN_THREAD);
    records->held[writer] = writers;
    records->held[reader] = readers;
    records_write(records, writer, ODD);
    records_read(records, reader);
    return records;
}

static enum exclusion between(struct held_lock writers, struct held_lock readers)
{
    return ask(threads_holding(writers, readers), (struct question){0}).exclusion;
}

static void only_a_common_mutex_excludes(void)
{
    struct answer answer =
        ask(threads_holding(mutex_at(0x100), mutex_at(0x100)), (struct question){0});
    CHECK_EQ(answer.exclusion, EXCLUDES);
    CHECK_STR(answer.lock, "the mutex at 0x100");
    CHECK_EQ(between(mutex_at(0x100), mutex_at(0x200)), EXCLUDES_NOT);
    CHECK_EQ(between(mutex_at(0x100), NO_LOCK), EXCLUDES_NOT);
}

static void a_new_mutex_at_an_old_address_is_another(void)
{
    struct held_lock later = mutex_at(0x100);
    later.lifetime++;
    CHECK_EQ(between(mutex_at(0x100), later), EXCLUDES_NOT);
    CHECK_EQ(between(later, later), EXCLUDES);
}

static void a_read_write_lock_needs_one_exclusive_hold(void)
{
    CHECK_EQ(between(rwlock_held(false), rwlock_held(true)), EXCLUDES);
    CHECK_EQ(between(rwlock_held(true), rwlock_held(false)), EXCLUDES);
    CHECK_EQ(between(rwlock_held(true), rwlock_held(true)), EXCLUDES_NOT);
}

static void the_interpreters_lock_guards_only_memory(void)
{
    struct held_lock gil = {.kind = LOCK_INTERPRETER};
    CHECK_EQ(between(gil, gil), EXCLUDES_NOT);
    CHECK_EQ(ask(threads_holding(gil, gil), (struct question){.for_memory = true}).exclusion,
             EXCLUDES);
}

enum {
    WAITED_ON = 1 << 0, /* which shows that it is a lock */
    IN_COMPANY = 1 << 1
};

/* Two tests, in turn, make an access while a static is held. SEQS gets the two. */
static struct records *tests_under_static(unsigned flags, uint32_t seqs[2])
{
    struct records *records = records_new(RUST_TESTS);
    records_static(records, "ENV_LOCK");
    if (flags & IN_COMPANY)
        records_test(records, "bystander");
    for (int i = 0; i < 2; i++) {
        uint32_t test = records_test(records, i ? "reader" : "writer");
        records->static_state = 1;
        seqs[i] = i ? records_read(records, test) : records_write(records, test, ODD);
        records->static_state = 0;
        if (flags & WAITED_ON)
            records_futex(records, test, FUTEX_STEP_WAKE);
        records_end(records, test);
    }
    return records;
}

static void a_static_is_no_lock_by_its_name_alone(void)
{
    uint32_t seqs[2];
    struct answer named = ask(tests_under_static(0, seqs), (struct question){0});
    CHECK_EQ(named.exclusion, EXCLUDES_PERHAPS);
    CHECK_EQ(named.doubt, DOUBT_NOT_A_LOCK);
    struct answer proven = ask(tests_under_static(WAITED_ON, seqs), (struct question){0});
    CHECK_EQ(proven.exclusion, EXCLUDES);
    CHECK_STR(proven.lock, "ENV_LOCK");
}

static void a_sample_does_not_tell_which_thread_holds_it(void)
{
    uint32_t seqs[2];
    struct answer answer =
        ask(tests_under_static(WAITED_ON, seqs), (struct question){.by_thread = true});
    CHECK_EQ(answer.exclusion, EXCLUDES_PERHAPS);
    CHECK_EQ(answer.doubt, DOUBT_OWNER);
}

static void facts_from_reruns_end_a_doubt_about_the_owner(void)
{
    uint32_t seqs[2];
    struct answer answer =
        ask(tests_under_static(WAITED_ON | IN_COMPANY, seqs), (struct question){0});
    CHECK_EQ(answer.exclusion, EXCLUDES_PERHAPS);
    CHECK_EQ(answer.doubt, DOUBT_OWNER);
    for (int reader_held = 0; reader_held < 2; reader_held++) {
        struct owner_fact both[] = {{.image = 1, .seq = seqs[0], .held = true},
                                    {.image = 1, .seq = seqs[1], .held = reader_held}};
        answer = ask(tests_under_static(WAITED_ON | IN_COMPANY, seqs),
                     (struct question){.facts = &(owner_facts){both, 2, 2}});
        CHECK_EQ(answer.exclusion, reader_held ? EXCLUDES : EXCLUDES_NOT);
    }
}

int main(void)
{
    RUN(only_a_common_mutex_excludes);
    RUN(a_new_mutex_at_an_old_address_is_another);
    RUN(a_read_write_lock_needs_one_exclusive_hold);
    RUN(the_interpreters_lock_guards_only_memory);
    RUN(a_static_is_no_lock_by_its_name_alone);
    RUN(a_sample_does_not_tell_which_thread_holds_it);
    RUN(facts_from_reruns_end_a_doubt_about_the_owner);
    return check_status();
}
