/* The parts of the runtime that decide, from text and numbers alone, what a trace may hold. */
#include "check.h"
#include "runtime/hosts/rust_statics.h"
#include "runtime/record/command_line.h"
#include "trace/hash.h"
#include "trace/lock_words.h"

#define LIST(...) ((char *const *)(uintptr_t)(const char *const[]){__VA_ARGS__, NULL})

static const char *described(char *const *arguments)
{
    static char bytes[256];
    struct text text = text_over(bytes, sizeof bytes);
    command_line_describe(&text, arguments,
                          LIST("TOKEN=hunter2-token", "MODE=test", "PIN=pw12",
                               "KEY_FILE=/ZQ7Kd9f\n", "PWD=/home/app/x", "TOP=/home/app",
                               "odd.name=odd-secret", "INPUT_COMMAND=cargo test --all",
                               "WORD=spac"));
    return bytes;
}

static void a_command_can_be_pasted_into_a_shell(void)
{
    CHECK_STR(described(LIST("cargo", "test", "--", "--test-threads=4")),
              "cargo test -- --test-threads=4");
    CHECK_STR(described(LIST("./a b", "it's", "")), "'./a b' 'it'\\''s' ''");
}

static void an_inherited_value_becomes_a_reference(void)
{
    CHECK_STR(described(LIST("prog", "--token=hunter2-token")), "prog --token=\"${TOKEN}\"");
    CHECK_STR(described(LIST("prog", "-phunter2-token", "-ppw12")),
              "prog -p\"${TOKEN}\" -p\"${PIN}\"");
    CHECK_STR(described(LIST("prog", "a /ZQ7Kd9f b")), "prog 'a '\"${KEY_FILE}\"' b'");
    CHECK_STR(described(LIST("prog", "odd-secret")), "prog ***");
    CHECK_STR(described(LIST("env", "COPY=hunter2-token")), "env COPY=\"${TOKEN}\"");
}

static void words_and_folders_are_left(void)
{
    CHECK_STR(described(LIST("cargo", "test", "--workspace", "/home/app/y")),
              "cargo test --workspace /home/app/y");
    CHECK_STR(described(LIST("bash", "-c", "cargo test --all")), "bash -c 'cargo test --all'");
}

static void an_assigned_value_is_asked_for(void)
{
    CHECK_STR(described(LIST("env", "KEY=abc", "prog")), "env KEY=\"${KEY?}\" prog");
    CHECK_STR(described(LIST("env", "KEY=a b", "prog")), "env 'KEY='\"${KEY?}\" prog");
    CHECK_STR(described(LIST("git", "-c", "KEY=a b")), "git -c 'KEY='\"${KEY?}\"");
    CHECK_STR(described(LIST("sh", "-c", "cd x; KEY='a b'c\\ d prog")),
              "sh -c 'cd x; KEY=\"${KEY?}\" prog'");
    CHECK_STR(described(LIST("sh", "-ec", "env \"KEY=a b\" prog")),
              "sh -ec 'env \"KEY=\"\"${KEY?}\" prog'");
    CHECK_STR(described(LIST("sh", "-c", "KEY=$(echo a b) prog")), "sh -c 'KEY=***'");
}

static void a_command_that_is_cut_says_so(void)
{
    char argument[300] = {0};
    memset(argument, 'x', sizeof argument - 1);
    CHECK_CONTAINS(described(LIST("prog", argument)), "xx***");
}

static void only_lock_states_are_stored(void)
{
    const uint32_t locks[] = {
        0, 1, 2, 0x101, LOCK_WORD_WRITE_LOCKED, 0x7fffffff, LOCK_WORD_ALL_PERMITS};
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        CHECK_EQ(lock_word_state(locks[i]), locks[i]);
    CHECK_EQ(lock_word_state(0x746e7568), LOCK_WORD_OPAQUE);
    CHECK_EQ(lock_word_state(1234), LOCK_WORD_OPAQUE);
}

static void statics_are_ranked_in_both_manglings(void)
{
    CHECK_EQ(rust_statics_rank("_RNvNtNtNtCsjrHS_3std3sys3env4unix8ENV_LOCK"), RANK_STD_LOCK);
    CHECK_EQ(rust_statics_rank("_ZN3std3sys2os8ENV_LOCK17h0123456789abcdefE"), RANK_STD_LOCK);
    CHECK_EQ(rust_statics_rank("_ZN3app8ENV_LOCK17h0123456789abcdefE"), RANK_LIKELY);
    /* tests/test.rs is a crate named like libtest, and tokio has tests of its own. */
    CHECK_EQ(rust_statics_rank("_ZN4test5STATE17h0123456789abcdefE"), RANK_POSSIBLE);
    CHECK_EQ(rust_statics_rank("_ZN5tokio4LOCK17h0123456789abcdefE"), RANK_LIKELY);
    CHECK_EQ(rust_statics_rank("_ZN5tokio7NEXT_ID17h0123456789abcdefE"), RANK_NEVER);
    CHECK_EQ(rust_statics_rank("_RNvCsjrHS_3app5STATE"), RANK_POSSIBLE);
    CHECK_EQ(rust_statics_rank("_RNvNtNtCsjrHS_3std2io5stdio6STDOUT"), RANK_NEVER);
}

/* Stored traces hold lineages, and baselines hold ids, that were made with it. */
static void the_hash_never_changes(void)
{
    CHECK(hash_mix(hash_text("server::talks_to_daemon"), 1) == UINT64_C(0xe0adfab95d817082));
}

int main(void)
{
    RUN(a_command_can_be_pasted_into_a_shell);
    RUN(an_inherited_value_becomes_a_reference);
    RUN(words_and_folders_are_left);
    RUN(an_assigned_value_is_asked_for);
    RUN(a_command_that_is_cut_says_so);
    RUN(only_lock_states_are_stored);
    RUN(statics_are_ranked_in_both_manglings);
    RUN(the_hash_never_changes);
    return check_status();
}
