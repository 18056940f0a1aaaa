#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "symbols/atos.h"
#include "symbols/cache.h"
#include "symbols/symbols.h"

static void demangles_without_hashes(void)
{
    static const char *const names[][2] = {
        {"_ZN3app6runner8ENV_LOCK17h0123456789abcdefE", "app::runner::ENV_LOCK"},
        {"_ZN3app4LOCK17h0123456789abcdefE.llvm.42", "app::LOCK"},
        {"_ZN3app4LOCK17h0123456789abcdefE.0", "app::LOCK"},
        {"__ZN3app1t28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "app::t::{{closure}}"},
        {"_RNvNtCs1234_3app6runner8ENV_LOCK", "app::runner::ENV_LOCK"},
        {"_ZN6config5outerEi.cold", "config::outer"},
        {"_ZL8env_lock", "env_lock"},
        {"_ZZ4loadvE4lock", "load()::lock"},
        {"helper.constprop.0.isra.0", "helper"},
        {"lock.3", "lock"},
        {"realpath@@GLIBC_2.3", "realpath"},
        {"main.init.0", "main.init.0"},
        {"_Znonsense", "_Znonsense"},
        {"i", "i"},
        {"", ""},
    };
    struct symbols *symbols = symbols_new();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        CHECK_STR(symbols_demangle(symbols, names[i][0]), names[i][1]);

    char *huge = must_format("_RNvC3app9000%09000d", 0);
    memset(huge + strlen("_RNvC3app9000"), 'x', 9000);
    CHECK_EQ(strlen(symbols_demangle(symbols, huge)), 4096);
    free(huge);
    symbols_free(symbols);
}

static bool is_users_in(const char *workspace, const char *module, const char *function,
                        const char *file)
{
    struct symbols *symbols = symbols_new();
    symbols_add_workspace(symbols, workspace);
    struct frame frame = {.module = module, .function = function, .file = file};
    bool is_user = frame_is_users(symbols, &frame, 0, false);
    symbols_free(symbols);
    return is_user;
}

static bool is_users(const char *module, const char *function, const char *file)
{
    return is_users_in("/", module, function, file);
}

static void tells_the_users_frames_by_name(void)
{
    static const char *const users[] = {"app::server::talks_to_daemon",
                                        "test::gnu_flag_if_supported",
                                        "test::run_tests_twice",
                                        "core_utils::load",
                                        "main",
                                        "main.readConfig",
                                        "testing::reads_home",
                                        "<app::Guard as core::ops::drop::Drop>::drop",
                                        "<&mut app::Reader>::read",
                                        "<alloc::string::String as app::Setting>::load",
                                        "<fn() -> u8 as app::Hook>::run",
                                        "(anonymous namespace)::worker"};
    static const char *const others[] = {
        "std::env::_var_os",
        "core::ops::function::FnOnce::call_once",
        "core::ptr::drop_in_place<app::Guard>",
        "test::run_test::{closure#0}",
        "test::__rust_begin_short_backtrace::<app::Error>",
        "<T as core::any::Any>::type_id",
        "<alloc::boxed::Box<dyn app::Job> as core::ops::drop::Drop>::drop",
        "<app::t::{closure#0} as core::ops::function::FnOnce<()>>::call_once",
        "<std::sys::thread::unix::Thread>::new::thread_start",
        "tokio::runtime::Runtime::block_on",
        "serial_test::serial_code_lock::local_serial_core",
        "temp_env::with_vars",
        "_start",
        "std::thread::_State_impl<app::Job>::_M_run",
        "runtime.asmcgocall",
        "x_cgo_setenv",
        "_cgo_1a2b_Cfunc_getenv",
        "main._Cfunc_getenv",
        "testing::internal::UnitTestImpl::RunAllTests"};
    for (size_t i = 0; i < COUNT_OF(users); i++)
        CHECK_STR(is_users("/src/app", users[i], NULL) ? users[i] : "folded", users[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK_STR(is_users("/src/app", others[i], NULL) ? "shown" : others[i], others[i]);
}

static void tells_the_users_frames_by_file_and_module(void)
{
    CHECK(is_users("/usr/src/app/target/t", "tokio::spawn", "/usr/src/app/tokio/src/lib.rs"));
    CHECK(is_users("/src/python_tests", NULL, NULL));
    CHECK(!is_users("/src/app", "f", "/rustc/59807616e/library/std/src/env.rs"));
    CHECK(
        !is_users("/src/app", "dep::f", "/home/u/.cargo/registry/src/index/dep-1.0.0/src/lib.rs"));
    CHECK(!is_users("/src/app", "f", "/usr/include/c++/12/bits/invoke.h"));
    CHECK(!is_users("/src/app", "f", "/tmp/go-build/cgo-gcc-prolog"));
    CHECK(!is_users("/lib/x86_64-linux-gnu/libc.so.6", "mktime", "time/mktime.c"));
    CHECK(!is_users("/opt/gcc/lib/libstdc++.so.6", NULL, NULL));
    CHECK(!is_users("/opt/py/bin/python3.11", "os_putenv", "/build/Modules/posixmodule.c"));
    CHECK(!is_users(NULL, NULL, NULL));
}

static void tells_the_users_frames_by_the_workspace(void)
{
    static const char *const users[][2] = {
        {"registry::load", "/ws/registry/src/lib.rs"},
        {"registry::auth::load", "/ws/crates/registry/src/auth/mod.rs"},
        {"googletest::verify", "/ws/googletest/src/lib.rs"},
        {"tempfile::dir", "/ws/src/dir.rs"},
        {"app::f", "/ws/git/checkouts/src/lib.rs"},
        {"shared::f", "/beside/registry/src/lib.rs"},
    };
    static const char *const others[][2] = {
        {"f", "/builddir/build/BUILD/rustc-1.84.0-src/library/std/src/env.rs"},
        {"f", "/private/tmp/rust-20250109-1-x/rustc-1.84.0-src/vendor/hashbrown/src/map.rs"},
        {"f", "/var/tmp/any/build/library/std/src/env.rs"},
        {"f", "library/std/src/env.rs"},
        {"hashbrown::map::get", "/var/tmp/any/build/vendor/hashbrown/src/map.rs"},
        {"dep::f", "/ws/.cargo/registry/src/index-6f17d22bba15001f/dep-1.0.0-rc.1/src/lib.rs"},
        {"dep::f", "/ws/.cargo/git/checkouts/dep-0123456789abcdef/1a2b3c4/src/lib.rs"},
        {"f", "/ws/.rustup/toolchains/stable/lib/rustlib/src/rust/library/std/src/env.rs"},
        {"f", "/ws/.cargo/registry/src/index-6f17d22bba15001f/z-sys-1.1.0/src/z.c"},
        {"f", "/ws/build/_deps/googletest-src/googletest/src/gtest.cc"},
    };
    for (size_t i = 0; i < COUNT_OF(users); i++)
        CHECK_STR(is_users_in("/ws", "/out/t", users[i][0], users[i][1]) ? users[i][1] : "folded",
                  users[i][1]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK_STR(is_users_in("/ws", "/out/t", others[i][0], others[i][1]) ? "shown" : others[i][1],
                  others[i][1]);
    CHECK(is_users_in("/c/registry/src/i/dep-1.0.0", "/out/t", "dep::f",
                      "/c/registry/src/i/dep-1.0.0/src/lib.rs"));
    CHECK(is_users_in("/home/googletest/app", "/out/t", "f", "/home/googletest/app/test.cc"));
    CHECK(is_users_in("/lib/app", "/lib/app/target/libffi.rs-1", "f", "/lib/app/src/lib.rs"));
}

static void ranges_agree_with_a_plain_search(void)
{
    unsigned seed = 1;
    for (int round = 0; round < 200; round++) {
        struct ranges ranges = {0};
        for (uint32_t i = 0; i < 20; i++) {
            uint64_t start = (uint64_t)rand_r(&seed) % 100;
            ranges_add(&ranges, start, start + (uint64_t)rand_r(&seed) % 30, i, NULL);
        }
        for (uint64_t address = 0; address < 130; address++) {
            const struct range *found = ranges_find(&ranges, address), *last = NULL;
            VEC_EACH (range, ranges.all)
                last = range->start <= address && address < range->end ? range : last;
            REQUIRE(found == last);
        }
        ranges_free(&ranges);
    }
}

#define STORED(answers)                                                                            \
    "{\"version\":1,\"strings\":[\"/gone\",\"caf\\u00e9\"],\"files\":[[1,0,0,0,0,[7],[" answers    \
    "]]]}"

static void import_takes_all_or_nothing(void)
{
    static const char *const damaged[] = {
        "",
        "[]",
        "{\"version\":1}",
        STORED("[1,16,2],[1,17,3]"),
        STORED("[1,16,2],[99,16,0]"),
        STORED("[1,16,2],[0,16,[]]"),
        STORED("[1,16,2],[0,16,[[2,-1,1,1,true]]]"),
        "{\"version\":1,\"strings\":[\"\\u20ac\"],\"files\":[]}",
        "{\"version\":1,\"strings\":[],\"files\":[[0,0,0,0,0,[],[]]]}"};
    struct symbols *symbols = symbols_new();
    struct record_module module = {.build_id_size = 1, .build_id = {7}};
    struct symbol_file *file = symbols_file(symbols, &module, "/gone", CPU_UNKNOWN);
    struct error error;
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        CHECK(!symbols_import(symbols, damaged[i], strlen(damaged[i]), &error));
        CHECK_CONTAINS(error.message, "damaged");
    }
    CHECK(!symbols_import(symbols, "{\"version\":2}", 13, &error));
    CHECK_CONTAINS(error.message, "newer");
    CHECK_STR(symbols_function(file, 16), NULL);

    CHECK(symbols_import(symbols, STORED("[1,16,2]"), strlen(STORED("[1,16,2]")), &error));
    CHECK_STR(symbols_function(file, 16), "caf\xe9");
    CHECK(symbols_file(symbols, &module, "/gone", CPU_UNKNOWN) == file);
    module.build_id[0]++;
    CHECK_STR(symbols_function(symbols_file(symbols, &module, "/gone", CPU_UNKNOWN), 16), NULL);
    symbols_free(symbols);
}

static void parses_atos_lines(void)
{
    static const struct {
        const char *text, *name, *file;
        unsigned line;
    } lines[] = {
        {"main (in app) (/src/app.c:12)", "main", "/src/app.c", 12},
        {"main (in app) + 40", "main", NULL, 0},
        {"f (in My App (beta)) (/a (b)/c:d.c:7:3)", "f", "/a (b)/c:d.c", 7},
        {"(anonymous namespace)::A::operator()(void (*)(int)) const (in app) (a.cc:3)",
         "(anonymous namespace)::A::operator()", "a.cc", 3},
        {"thunk (in app) (/<compiler-generated>:0)", "thunk", NULL, 0},
        {"app::t::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef (in app) (/s/lib.rs:9)",
         "app::t::{{closure}}", "/s/lib.rs", 9},
        {"_RNvCs1234_3app4load (in app) + 8", "app::load", NULL, 0},
    };
    struct symbols *symbols = symbols_new();
    struct arena arena = {0};
    struct source_frame frame;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        REQUIRE(atos_parse(lines[i].text, &arena, &frame));
        CHECK_STR(frame.name ? frame.name : symbols_demangle(symbols, frame.linkage_name),
                  lines[i].name);
        CHECK_STR(frame.file, lines[i].file);
        CHECK_EQ(frame.line, lines[i].line);
    }
    CHECK(!atos_parse("0x100003f20", &arena, &frame));
    CHECK(!atos_parse("0x00003f20 (in app) + 16", &arena, &frame));
    CHECK(!atos_parse("", &arena, &frame));
    arena_free(&arena);
    symbols_free(symbols);
}

static void converses_with_a_mock_of_atos(void)
{
    static const char mock[] =
        "#!/bin/sh\n"
        "while read -r address; do case $address in\n"
        "0x10) printf 'inner (in app) (%s.c:1)\\nouter (in app) (%s.c:2)\\n\\n' \"$2\" \"$4\" ;;\n"
        "0x30) echo 'half (in app) + 1'; exit ;;\n"
        "*) printf '%s\\n\\n' \"$address\" ;;\n"
        "esac; done\n";
    char path[] = "/tmp/envrace-atos-XXXXXX";
    int fd = mkstemp(path);
    REQUIRE(fd >= 0 && write(fd, mock, strlen(mock)) > 0 && fchmod(fd, 0700) == 0 &&
            close(fd) == 0);
    struct atos *atos = atos_start(path, "my app", "arm64");
    REQUIRE(atos);
    struct source_frames frames = {0};
    atos_frames(atos, 0x20, &frames);
    atos_frames(atos, 0x10, &frames);
    atos_frames(atos, 0x30, &frames);
    atos_frames(atos, 0x10, &frames);
    unlink(path);
    REQUIRE(frames.list.count == 2);
    CHECK_STR(frames.list.items[0].name, "inner");
    CHECK_STR(frames.list.items[0].file, "my app.c");
    CHECK_STR(frames.list.items[1].file, "arm64.c");
    VEC_FREE(frames.list);
    atos_stop(atos);
    CHECK(!atos_start(path, "app", "arm64"));
}

int main(void)
{
    RUN(demangles_without_hashes);
    RUN(tells_the_users_frames_by_name);
    RUN(tells_the_users_frames_by_file_and_module);
    RUN(tells_the_users_frames_by_the_workspace);
    RUN(ranges_agree_with_a_plain_search);
    RUN(import_takes_all_or_nothing);
    RUN(parses_atos_lines);
    RUN(converses_with_a_mock_of_atos);
    return check_status();
}
