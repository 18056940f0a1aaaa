#include "analysis/hosts/libtest_limits.h"

#include "analysis/model/names.h"
#include "symbols/loadable.h"

static bool is_inside_a_test(const struct access *access)
{
    size_t depth;
    const struct frame *stack = names_access_stack(access, &depth);
    for (size_t i = 0; i < depth; i++) {
        const char *function = stack[i].function ? stack[i].function : "";
        if (strcmp(function, "test::run_test") == 0 || starts_with(function, "test::run_test::"))
            return true;
    }
    return false;
}

/* Whether a test wrote without having a name. Only writes are looked at, since libtest itself makes
 * none. A process that started no thread has no host flags, so its file must tell. */
static bool has_nameless_test(const struct image *image)
{
    bool is_libtest = image->host & HOST_LIBTEST;
    if (image->threaded && !is_libtest)
        return false;
    VEC_EACH (access, image->accesses) {
        if ((*access)->test || (*access)->kind != ACCESS_KIND_WRITE)
            continue;
        is_libtest = is_libtest || executable_holds_libtest(image->executable);
        if (!is_libtest || is_inside_a_test(*access))
            return is_libtest;
    }
    return false;
}

const char *libtest_obstacle(const struct image *image)
{
    VEC_EACH (each, image->threads) {
        const struct thread *thread = *each;
        if (thread->test && thread->test->head == thread && thread->name_is_cut)
            return arena_format(&image->model->arena,
                                "has a test whose name could be read only as far as \"%s\"; "
                                "envrace supports Rust 1.70 and later, and names of up to %d "
                                "bytes, and `envrace doctor` tries the toolchain",
                                thread->name, RECORD_MAX_NAME - 1);
    }
    if (has_nameless_test(image))
        return "ran tests that cannot be told apart, as they had no named thread each; envrace "
               "supports Rust 1.70 and later, where that happens only if no thread can be started";
    return NULL;
}
