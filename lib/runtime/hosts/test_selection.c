#include "runtime/hosts/test_selection.h"

#include "runtime/core/environment.h"
#include "runtime/core/record.h"
#include "runtime/core/text.h"

static bool is_filtered(char *const *arguments)
{
    for (size_t i = 1; arguments[0] && arguments[i]; i++) {
        const char *argument = arguments[i];
        if (text_is_one_of(argument, "--test-threads --logfile --format --color -Z --shuffle-seed"))
            i += arguments[i + 1] != NULL;
        else if (*argument != '-' ||
                 text_is_one_of(argument, "--skip* --ignored --exclude-should-panic --bench"))
            return true;
    }
    return false;
}

static bool has_one_thread(char *const *arguments)
{
    const char *threads = environment_get("RUST_TEST_THREADS");
    for (size_t i = 1; arguments[0] && arguments[i] && !text_is_one_of(arguments[i], "--"); i++) {
        if (text_is_one_of(arguments[i], "--test-threads"))
            threads = arguments[i + 1];
        else if (text_starts_with(arguments[i], "--test-threads="))
            threads = arguments[i] + sizeof "--test-threads=" - 1;
    }
    uint64_t count;
    return text_to_number(threads, &count) && count == 1;
}

void test_selection_record(uint32_t thread)
{
    const char *package = environment_get("CARGO_PKG_NAME");
    package = package ? package : "";
    size_t size = draft_text_size(package, RECORD_MAX_NAME);
    struct draft draft;
    if (!draft_begin(&draft, RECORD_TEST_BINARY, thread, RING_KEPT,
                     sizeof(struct record_test_binary), size))
        return;
    draft.head->flags = (is_filtered(platform_arguments()) ? TEST_BINARY_FILTERED : 0) |
                        (has_one_thread(platform_arguments()) ? TEST_BINARY_ONE_THREAD : 0);
    draft_add_text(&draft, package, size);
    draft_commit(&draft);
}

static bool has_option(char *const *arguments, const char *words)
{
    for (size_t i = 1; arguments[0] && arguments[i] && !text_is_one_of(arguments[i], "--"); i++) {
        if (text_is_one_of(arguments[i], words))
            return true;
    }
    return false;
}

unsigned test_selection_after_failure(void)
{
    char *const *arguments = platform_arguments();
    if (runtime.host_flags & (HOST_LIBTEST | HOST_MIMIC))
        return has_option(arguments, "--fail-fast") ? 0 : EXIT_RUNS_ALL;
    if (!text_is_one_of(text_base_name(runtime.executable), "cargo cargo-nextest") ||
        !has_option(arguments, "test t nextest"))
        return 0;
    return has_option(arguments, "--no-fail-fast --nff --max-fail=all") ? EXIT_RUNS_ALL
                                                                        : EXIT_STOPS_TESTS;
}
