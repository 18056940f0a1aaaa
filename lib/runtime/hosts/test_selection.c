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

void test_selection_record(uint32_t thread)
{
    const char *package = environment_get("CARGO_PKG_NAME");
    package = package ? package : "";
    size_t size = draft_text_size(package, RECORD_MAX_NAME);
    struct draft draft;
    if (!draft_begin(&draft, RECORD_TEST_BINARY, thread, RING_KEPT,
                     sizeof(struct record_test_binary), size))
        return;
    draft.head->flags = is_filtered(platform_arguments()) ? TEST_BINARY_FILTERED : 0;
    draft_add_text(&draft, package, size);
    draft_commit(&draft);
}
