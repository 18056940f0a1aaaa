/* Holds each answer of the platform layer against libc's. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "check.h"
#include "probe.h"
#include "runtime/platform/common/host_text.h"

static char **main_arguments;
static uintptr_t main_object;
static uintptr_t main_constant;

static void process_facts(void)
{
    char path[RECORD_MAX_PATH];
    char expected[RECORD_MAX_PATH];
    struct stack_bounds stack = platform_main_stack();

    CHECK_EQ(platform_pid(), getpid());
    CHECK_EQ(platform_parent_pid(), getppid());
    CHECK(platform_process_exists(platform_pid()));
    CHECK(!platform_process_exists(0) && !platform_process_exists(INT32_MAX));
    CHECK(platform_arguments() == main_arguments);
    CHECK(platform_folder(path, sizeof path));
    CHECK_STR(path, getcwd(expected, sizeof expected));
    CHECK(platform_executable(path, sizeof path));
    CHECK_STR(path, realpath(main_arguments[0], expected));
    CHECK(!platform_executable(path, 2));
    CHECK_CONTAINS(platform_library_path(), "libprobe");
    CHECK(stack.low < (uintptr_t)path && (uintptr_t)path < stack.high);
}

static uint64_t libc_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void clock_is_libcs(void)
{
    uint64_t before = libc_now();
    uint64_t now = platform_now();

    CHECK(before <= now && now <= libc_now());
}

static void peeking_stops_at_a_guard(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = platform_map(2 * page);
    char copy[8] = {0};

    REQUIRE(pages && mprotect(pages + page, page, PROT_NONE) == 0);
    uintptr_t last_word = (uintptr_t)pages + page - sizeof copy;
    memcpy((char *)last_word, "guarded", sizeof copy);
    errno = EDOM;
    CHECK(platform_peek(copy, last_word, sizeof copy));
    CHECK_STR(copy, "guarded");
    CHECK(!platform_peek(copy, last_word + 1, sizeof copy));
    CHECK(!platform_peek(copy, 0, 1) && !platform_peek(copy, UINTPTR_MAX - 2, sizeof copy));
    CHECK_EQ(errno, EDOM);
    platform_unmap(pages, 2 * page);
}

static void pieces_may_overlap_and_come_in_any_order(void)
{
    enum {
        PIECE = 64
    };
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *pages = platform_map(3 * page), copies[PLATFORM_MOST_PEEKS][PIECE];

    REQUIRE(pages && mprotect(pages + 2 * page, page, PROT_NONE) == 0);
    for (size_t i = 0; i < 2 * page; i++)
        pages[i] = (unsigned char)(i % 251);
    const size_t offsets[] = {200, page + 8, 168, 200,           page - 8,      3000, 900,
                              0,   1400,     232, 2 * page - 64, 2 * page - 56, 16};
    const unsigned count = sizeof offsets / sizeof *offsets, readable = count - 2;
    uintptr_t from[PLATFORM_MOST_PEEKS];
    for (unsigned i = 0; i < count; i++)
        from[i] = (uintptr_t)pages + offsets[i];
    CHECK_EQ(platform_peek_pieces(copies, from, count, PIECE), readable);
    for (unsigned i = 0; i < readable; i++)
        CHECK(memcmp(copies[i], pages + offsets[i], PIECE) == 0);
    platform_unmap(pages, 3 * page);
}

static void files(void)
{
    char path[RECORD_MAX_PATH];
    size_t size = 0;
    int first = open("probe file", O_RDWR | O_CREAT | O_TRUNC, 0600);
    int second = open("probe file", O_RDONLY);

    REQUIRE(second >= 0 && write(first, "text", 5) == 5);
    CHECK_STR(platform_map_file("probe file", &size), "text");
    CHECK_EQ(size, 5);
    CHECK(!platform_map_file("absent", &size));
    CHECK(platform_file_identity(first) == platform_file_identity(second));
    CHECK(platform_file_identity(first) != platform_file_identity(STDERR_FILENO));
    CHECK(platform_file_path(second, path, sizeof path));
    CHECK_CONTAINS(path, "/probe file");
    platform_close(second);
    CHECK_EQ(platform_file_identity(second), 0);
    close(first);
}

static void closed_peers_raise_no_signal(void)
{
    const char *path = "probe.pipe";
    char text[512] = "hi";

    signal(SIGPIPE, SIG_DFL);
    CHECK_EQ(platform_post(path, text, 2), POST_FAILED);
    REQUIRE(mkfifo(path, 0600) == 0);
    int receiver = open(path, O_RDONLY | O_NONBLOCK);
    enum post_result result;
    while ((result = platform_post(path, text, sizeof text)) == POST_DONE)
        continue;
    CHECK_EQ(result, POST_FULL);
    CHECK(read(receiver, text + 2, 2) == 2);
    CHECK_STR(text, "hihi");
    close(receiver);
    CHECK_EQ(platform_post(path, text, 2), POST_FAILED);
    unlink(path);

    int saved = dup(STDERR_FILENO);
    int ends[2];
    sigset_t pending;
    REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    platform_warn("nobody reads this\n");
    dup2(saved, STDERR_FILENO);
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGPIPE));
}

static _Atomic uint64_t sleeper_id;
static _Atomic uint32_t released;
static pthread_key_t host_key;
static int endings;

static void host_destructor(void *value)
{
    CHECK_EQ(endings, 0);
    CHECK(platform_self() == value);
}

static void note_end(void *value)
{
    ++*(int *)value;
}

static void *sleeper(void *unused)
{
    CHECK(!platform_is_main_thread() && !platform_self());
    platform_set_self(&endings);
    platform_at_thread_end(note_end, &endings);
    pthread_setspecific(host_key, &endings);
    sleeper_id = platform_thread_id();
    while (!released)
        platform_wait(&released, 0, UINT64_MAX);
    return unused;
}

static void threads(void)
{
    pthread_t thread;

    CHECK(platform_is_main_thread() && !platform_thread_asleep(platform_thread_id()));
    CHECK(platform_stack_size(NULL) >= 65536);
    REQUIRE(pthread_key_create(&host_key, host_destructor) == 0);
    REQUIRE(pthread_create(&thread, NULL, sleeper, NULL) == 0);
    while (!sleeper_id || !platform_thread_asleep(sleeper_id))
        platform_yield();
    platform_wait(&released, 0, 1000);
    released = 1;
    platform_wake_all(&released);
    pthread_join(thread, NULL);
    CHECK_EQ(endings, 1);
}

static void symbols_leave_dlerror_alone(void)
{
    CHECK(!dlopen("no such library", RTLD_NOW));
    CHECK_EQ(NEXT(getuid)(), getuid());
    CHECK(NEXT(time)(NULL) > 0); /* an indirect function in glibc on x86-64 */
    CHECK(platform_find_symbol("probe_contract", NULL) != NULL);
    CHECK(!platform_find_symbol("no_such_symbol", NULL));
    CHECK(dlerror() != NULL);
}

static void symbols_have_their_default_version(void)
{
    CHECK_EQ((uintptr_t)NEXT(pthread_cond_signal), (uintptr_t)&pthread_cond_signal);
    CHECK(!platform_foreign_getenv());
}

static void modules(void)
{
    struct record_module module;
    uintptr_t in_libc = (uintptr_t)NEXT(getuid);

    CHECK_STR(platform_find_module(main_object, &module), "");
    CHECK(module.head.flags & MODULE_MAIN);
    CHECK(module.start <= main_object && main_object < module.end);
    CHECK(module.build_id_size || module.file_size);
    CHECK_CONTAINS(platform_find_module((uintptr_t)&modules, &module), "libprobe");
    CHECK(!(module.head.flags & (MODULE_MAIN | MODULE_LIBC)));
    CHECK(platform_find_module(in_libc, &module) && (module.head.flags & MODULE_LIBC));
    CHECK(!platform_find_module((uintptr_t)&module, &module));
}

static void count_matches(const struct static_object *object, void *matches)
{
    bool stripped = platform_host_flags() & HOST_STRIPPED;

    CHECK(main_constant - object->address >= object->size);
    if (main_object - object->address >= object->size)
        return;
    ++*(int *)matches;
    CHECK_STR(object->name, stripped ? "" : "probe_object");
    CHECK(object->size >= PROBE_OBJECT_SIZE);
}

static void statics(void)
{
    int matches = 0;

    platform_each_static(count_matches, &matches);
    CHECK_EQ(matches, 1);
    CHECK_EQ(platform_host_flags() & ~(unsigned)HOST_STRIPPED, 0);
}

static void strings_at_every_offset(void)
{
    for (size_t size = 0; size < 40; size++) {
        for (size_t at = 0; at < 20; at++) {
            char text[64];
            char copy[64];

            memset(text, '.', sizeof text);
            for (size_t i = 0; i < size; i++)
                text[10 + i] = (char)('A' + i);
            memcpy(copy, text, sizeof text);
            memmove(text + at, text + 10, size);
            CHECK(memcmp(text + at, copy + 10, size) == 0);
            CHECK(at < 10 || text[at + size] == '.');
            CHECK_EQ(host_text_contains((struct host_text){text, at + size}, "ABC"), size >= 3);
            text[at + size] = '\0';
            CHECK_EQ(strlen(text), at + size);
            CHECK_EQ(strnlen(text + at, 9), size < 9 ? size : 9);
            CHECK(strchr(text + at, 'C') == (size > 2 ? text + at + 2 : NULL));
            CHECK(strstr(text + at, "BC") == (size > 2 ? text + at + 1 : NULL));
            CHECK(strcmp(text + at, "\xff") < 0 && strncmp(text + at, copy + 10, size) == 0);
        }
    }
}

static int zone_reads;

static char *count_zone_reads(const char *name)
{
    zone_reads += strcmp(name, "TZ") == 0;
    return NULL;
}

static void libc_reads_are_redirected(void)
{
    CHECK(platform_hook_libc_getenv(count_zone_reads));
    tzset();
    CHECK(zone_reads > 0);
}

int probe_contract(char **arguments, const void *object, const void *constant)
{
    struct record_image image = {0};

    main_arguments = arguments;
    main_object = (uintptr_t)object;
    main_constant = (uintptr_t)constant;
    platform_describe(&image);
    printf("libc %u version %u.%u cpu %u flags %u\n", image.libc, image.libc_major,
           image.libc_minor, image.cpu, platform_host_flags());

    RUN(symbols_leave_dlerror_alone);
    if (image.libc != LIBC_APPLE) {
        RUN(symbols_have_their_default_version);
        RUN(libc_reads_are_redirected);
        RUN(clock_is_libcs);
    }
    RUN(process_facts);
    RUN(peeking_stops_at_a_guard);
    RUN(pieces_may_overlap_and_come_in_any_order);
    RUN(files);
    RUN(closed_peers_raise_no_signal);
    RUN(threads);
    RUN(modules);
    RUN(statics);
    RUN(strings_at_every_offset);
    return check_status();
}

/* Preloaded, the probe tells what it makes of any program. */
__attribute__((constructor)) static void describe_host(void)
{
    if (getenv("PROBE_HOST_FLAGS")) {
        printf("%u\n", platform_host_flags());
        fflush(stdout);
        _Exit(0);
    }
}
