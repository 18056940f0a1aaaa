/*
 * Runs the parts of the macOS runtime that need no Mac.
 *
 *   admits CPU PROGRAM [SEARCH_PATH]    exits with 0 if that child would get the library
 *   spare SCRATCH_COUNT ENTRY...        prints the environment that a spared child gets
 *   image FILE SYMBOL                   lays a Mach-O file out as dyld does, and describes it
 *   trace FILE WRITER READER            writes a trace of a race between those two functions
 *   queue                               checks the reading of Rust's queued lock
 */
#include <inttypes.h>

#include "apple_trace.h"
#include "check.h"
#include "runtime/platform/darwin/child_policy.h"
#include "runtime/platform/darwin/macho.h"
#include "runtime/platform/darwin/macho_format.h"
#include "runtime/platform/darwin/queue_lock.h"

enum {
    IMAGE_ROOM = 64 << 20
};

static int admits(char **words)
{
    uint32_t cpu = strcmp(words[0], "arm64") == 0 ? MACHO_CPU_ARM64 : MACHO_CPU_X86_64;

    return !child_policy_admits(words[1], words[2], cpu);
}

static int spare(char **words)
{
    size_t count = strtoul(words[0], NULL, 10);
    char **scratch = calloc(count + 1, sizeof *scratch);

    REQUIRE(scratch != NULL);
    scratch[count] = words[0];
    char *const *entries = child_policy_spare(words + 1, "libenvrace.dylib", scratch, count);
    puts(entries == words + 1 ? "unchanged" : "copied");
    for (; *entries; entries++)
        puts(*entries);
    CHECK(scratch[count] == words[0]);
    free((void *)scratch);
    return check_status();
}

static const char *lay_out(const char *path)
{
    size_t size = 0;
    const char *file = platform_map_file(path, &size);

    REQUIRE(file != NULL);
    const struct macho_header *header = (const void *)file;
    const char *at = (const char *)(header + 1);
    char *image = platform_map(IMAGE_ROOM);
    uint64_t base = 0;

    REQUIRE(image != NULL);
    for (uint32_t i = 0; i < header->command_count; i++) {
        const struct macho_segment *segment = (const void *)at;
        at += segment->command.size;
        if (segment->command.type != MACHO_SEGMENT || !segment->file_size)
            continue;
        if (segment->file_offset == 0)
            base = segment->address;
        memcpy(image + (segment->address - base), file + segment->file_offset, segment->file_size);
    }
    return image;
}

static void print_static(const struct static_object *object, void *module)
{
    uint64_t bias = ((const struct record_module *)module)->bias;

    printf("static %" PRIu64 " %zu %s\n", object->address - bias, object->size, object->name);
}

static int describe_image(char **words)
{
    struct record_module module;
    size_t size = 0;
    const char *image = lay_out(words[0]);

    macho_describe(image, &module);
    CHECK_EQ(module.head.flags, MODULE_MACH_O);
    printf("range %" PRIu64 " %" PRIu64 "\nflags %u\nuuid ", module.start - module.bias,
           module.end - module.bias, macho_host_flags(image));
    for (size_t i = 0; i < module.build_id_size; i++)
        printf("%02X", module.build_id[i]);
    uintptr_t found = (uintptr_t)macho_find_symbol(image, words[1], &size);
    printf("\nfound %" PRIu64 " %zu\n", found ? found - module.bias : 0, found ? size : 0);
    macho_each_static(image, print_static, &module);
    return check_status();
}

static int write_trace(char **words)
{
    enum {
        ONE_INSTRUCTION = 4
    };
    struct record_module module;
    const char *image = lay_out(words[0]);

    macho_describe(image, &module);
    module.head.flags |= MODULE_MAIN;
    apple_trace_write(&module, words[0],
                      (uintptr_t)macho_find_symbol(image, words[1], NULL) + ONE_INSTRUCTION,
                      (uintptr_t)macho_find_symbol(image, words[2], NULL) + ONE_INSTRUCTION);
    return check_status();
}

static int queue(void)
{
    enum {
        LOCKED = 1,
        QUEUED = 2,
        ONE_READER = 16,
        WORDS = 8
    };
    static _Alignas(16) uintptr_t own_node[WORDS];
    static _Alignas(16) uintptr_t other_node[WORDS];
    struct stack_bounds own = {(uintptr_t)own_node, (uintptr_t)(own_node + WORDS)};
    uintptr_t lock = ONE_READER | LOCKED;

    CHECK(!queue_lock_has_waiter(0, own));
    CHECK(!queue_lock_has_waiter((uintptr_t)&lock, own));
    lock = (uintptr_t)own_node | QUEUED | LOCKED;
    CHECK(queue_lock_has_waiter((uintptr_t)&lock, own));
    lock = (uintptr_t)other_node | QUEUED | LOCKED;
    CHECK(!queue_lock_has_waiter((uintptr_t)&lock, own));
    other_node[2] = (uintptr_t)own_node;
    CHECK(queue_lock_has_waiter((uintptr_t)&lock, own));
    return check_status();
}

int main(int argc, char **argv)
{
    if (argc >= 4 && strcmp(argv[1], "admits") == 0)
        return admits(argv + 2);
    if (argc >= 3 && strcmp(argv[1], "spare") == 0)
        return spare(argv + 2);
    if (argc == 4 && strcmp(argv[1], "image") == 0)
        return describe_image(argv + 2);
    if (argc == 5 && strcmp(argv[1], "trace") == 0)
        return write_trace(argv + 2);
    return argc == 2 && strcmp(argv[1], "queue") == 0 ? queue() : 2;
}
