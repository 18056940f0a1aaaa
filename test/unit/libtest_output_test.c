#include "check.h"
#include "rerun/hosts/libtest_output.h"

static const char two_failures[] = "running 3 tests\n"
                                   "test a::one ... FAILED\n"
                                   "\nfailures:\n"
                                   "\n---- a::one stdout ----\n"
                                   "a child says:\nfailures:\n    a::three\n"
                                   "\ntest result: FAILED. 0 passed\n"
                                   "---- a::two stdout ----\n"
                                   "chatter\n"
                                   "thread 'a::two' (7) panicked at src/lib.rs:9:5:\n"
                                   "left: 1\n"
                                   "stack backtrace:\n   0: unwind\n"
                                   "\nfailures:\n    a::one\n    a::two\n"
                                   "\ntest result: FAILED. 1 passed; 2 failed\n";

static void only_the_last_list_names_failures(void)
{
    CHECK(test_output_is_whole(two_failures));
    CHECK(test_output_says_failed(two_failures, "a::two"));
    CHECK(!test_output_says_failed(two_failures, "a::three"));
    CHECK(!test_output_says_failed(two_failures, "a::tw"));
    CHECK(!test_output_is_whole("running 3 tests\n"));
}

static void the_message_runs_from_the_panic_to_the_backtrace(void)
{
    char *message = test_output_message(two_failures, "a::two");
    CHECK_STR(message, "panicked at src/lib.rs:9:5:\nleft: 1");
    free(message);
}

static void a_returned_error_is_whole_after_the_tests_last_lines(void)
{
    char *message = test_output_message("---- a stdout ----\na\nError: logged\nc\nd\ne\n"
                                        "Error: loud\n1\n2\n3\n4\n5\n6\n\nfailures:\n    a\n",
                                        "a");
    CHECK_STR(message, "Error: logged\nc\nd\ne\nError: loud\n1\n2\n3\n4\n5\n6");
    free(message);
}

static void a_program_gives_its_last_lines(void)
{
    char *message = test_output_message("1\n2\n3\n4\n5\n6\n7\n8\n", NULL);
    CHECK_STR(message, "3\n4\n5\n6\n7\n8");
    free(message);
}

static void a_programs_backtrace_does_not_crowd_out_its_panic(void)
{
    char *message =
        test_output_message("thread 'a' panicked at a.rs:1:1:\nunset\nstack backtrace:\n"
                            "0\n1\n2\n3\n4\n5\n6\n",
                            NULL);
    CHECK_STR(message, "panicked at a.rs:1:1:\nunset");
    free(message);
}

int main(void)
{
    RUN(only_the_last_list_names_failures);
    RUN(the_message_runs_from_the_panic_to_the_backtrace);
    RUN(a_returned_error_is_whole_after_the_tests_last_lines);
    RUN(a_program_gives_its_last_lines);
    RUN(a_programs_backtrace_does_not_crowd_out_its_panic);
    return check_status();
}
