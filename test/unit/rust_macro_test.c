#include "patch/rust/rust_macro.h"

#include <unistd.h>

#include "check.h"
#include "fix/whole_file.h"
#include "patch/rust/callers.h"
#include "patch/rust/reach.h"

/* Each test function's body is one word, by which it is known here. */
static const char source[] =
    "static LOCK: Mutex<()> = Mutex::new(());\n"
    "macro_rules! one { ($n:ident) => { #[test] fn $n() { One } }; }\n"
    "macro_rules! many { ($($(#[$m:meta])* $n:ident: $e:expr,)*) => {\n"
    "    $( #[test] $(#[$m])* async fn $n() { Many } )* } }\n"
    "macro_rules! nests { ($m:ident) => {\n"
    "    mod $m { #[test] fn fixed() { Fixed } one!(in_module); } } }\n"
    "macro_rules! pastes { ($n:ident) => {\n"
    "    paste::paste! { #[test] fn [<test_ $n:lower>]() { Pasted } } } }\n"
    "macro_rules! munches { () => {}; ($n:ident $($r:tt)*) => {\n"
    "    #[test] fn $n() { Munched } munches!($($r)*); } }\n"
    "macro_rules! no_block { ($n:ident $b:block) => { #[test] fn $n() $b fn help() { Help } } }\n"
    "#[macro_export] macro_rules! exported { ($n:ident) => { #[test] fn $n() { Exported } } }\n"
    "one!(first); nests!(outer); pastes!(Z); munches!(x y); no_block!(bare {}); exported!(far);\n"
    "mod inner {\n"
    "    one!(second);\n"
    "    many! { third: LOCK.lock(), #[should_panic] fourth: 4, }\n"
    "    #[test] fn first() { Plain }\n"
    "    mod shadow { macro_rules! one { ($n:ident) => { #[test] fn $n() { Shadow } } } one!(s); "
    "}\n"
    "}\n"
    "#[test] fn calls_one() { y(); }\n";

static struct sources sources;
static struct crate crate;

static const struct item *function_of(const char *test)
{
    item_list found = {0};
    crate_find_test(&crate, test, &found);
    CHECK(found.count <= 1);
    const struct item *function = found.count ? found.items[0] : NULL;
    VEC_FREE(found);
    return function;
}

static const char *body_of(const char *test)
{
    const struct item *function = function_of(test);
    return function ? tokens_text(&sources.arena, function->body + 1, function->body + 1) : NULL;
}

static void test_a_name_leads_to_the_macro_that_wrote_it(void)
{
    static const char *const due[][2] = {{"first", "One"},
                                         {"inner::second", "One"},
                                         {"inner::fourth", "Many"},
                                         {"outer::fixed", "Fixed"},
                                         {"outer::in_module", "One"},
                                         {"test_z", "Pasted"},
                                         {"y", "Munched"},
                                         {"inner::first", "Plain"},
                                         {"inner::shadow::s", "Shadow"},
                                         {"third", NULL},
                                         {"inner::fixed", NULL},
                                         {"check_z", NULL},
                                         {"bare", NULL},
                                         {"far", NULL}};
    for (size_t i = 0; i < COUNT_OF(due); i++)
        CHECK_STR(body_of(due[i][0]), due[i][1]);
}

static void test_what_a_call_hands_in_counts(void)
{
    struct reach lock = reach_find(&crate, crate.items.items[0]);
    CHECK(reach_holds(&lock, function_of("inner::third")));
    CHECK(!reach_holds(&lock, function_of("first")));
    CHECK(item_attribute(function_of("inner::third"), "should_panic"));
    CHECK(!item_attribute(function_of("first"), "should_panic"));
    VEC_FREE(lock.items);
}

static void test_a_test_that_another_calls_is_noticed(void)
{
    CHECK(callers_find(&crate, function_of("x")).escapes);
    CHECK(!callers_find(&crate, function_of("inner::third")).escapes);
}

int main(void)
{
    char path[] = "/tmp/envrace-macro-XXXXXX";
    struct error error;
    REQUIRE(close(mkstemp(path)) == 0);
    crate.root_path = path;
    bool is_read = whole_file_create(path, 0600, source, strlen(source), &error) &&
                   crate_read(&crate, &sources);
    unlink(path);
    REQUIRE(is_read);
    RUN(test_a_name_leads_to_the_macro_that_wrote_it);
    RUN(test_what_a_call_hands_in_counts);
    RUN(test_a_test_that_another_calls_is_noticed);
    VEC_FREE(crate.items);
    sources_free(&sources);
    return check_status();
}
