#include "apple_trace.h"

#include "check.h"
#include "trace/ring.h"

enum {
    TRACE_BYTES = 2 << 20,
    PID = 100
};

static struct ring ring;

static void put(enum record_type type, uint32_t thread, const void *fixed, size_t size,
                const char *text, size_t text_count)
{
    static uint32_t seq;
    size_t whole = (size + strlen(text) + text_count + 7) & ~(size_t)7;
    struct ring_slot slot;

    REQUIRE(ring_reserve(&ring, RING_KEPT, whole, &slot));
    memset(slot.data, 0, whole);
    memcpy(slot.data, fixed, size);
    if (text_count)
        memcpy((char *)slot.data + size, text, strlen(text) + 1);
    struct record_head *head = slot.data;
    seq++;
    *head = (struct record_head){(uint16_t)type, head->flags, 1, thread, seq, seq};
    ring_commit(&slot);
}

static void put_access(uint32_t thread, enum access_op op, uint64_t pc)
{
    struct record_thread_start start = {.handle = thread, .parent = 1, .parent_seq = 1};
    struct {
        struct record_access fixed;
        uint64_t frame;
        char name[sizeof "SETTING"];
        struct access_result result;
    } access = {{.op = (uint8_t)op, .frame_count = 1, .name_size = sizeof "SETTING"},
                pc,
                "SETTING",
                {.value = op == OP_SETENV ? 7 : VALUE_UNSET, .calls = 2}};

    access.fixed.effect = op == OP_SETENV ? EFFECT_ADD : EFFECT_NONE;
    put(RECORD_THREAD_START, thread, &start, sizeof start, "", 0);
    put(RECORD_ACCESS, thread, &access, sizeof access, "", 0);
}

static bool is_alive(uint32_t pid)
{
    return pid == PID;
}

void apple_trace_write(const struct record_module *module, const char *path, uint64_t writer,
                       uint64_t reader)
{
    static _Alignas(4096) char memory[TRACE_BYTES];
    struct record_image image = {
        .head.flags = IMAGE_ROOT, .pid = PID, .libc = LIBC_APPLE, .cpu = CPU_AARCH64};

    REQUIRE(ring_format(memory, sizeof memory) && ring_start_run(&ring, memory, PID, is_alive));
    REQUIRE(ring_next_image(&ring) == 1);
    ring_mark_run(&ring, RUN_HAD_THREADS);
    put(RECORD_IMAGE, 1, &image, sizeof image, path, 3);
    put(RECORD_HOST, 1, &(struct record_host){{0}}, sizeof(struct record_host), "", 0);
    put(RECORD_MODULE, 1, module, sizeof *module, path, 1);
    put_access(2, OP_GETENV, reader);
    put_access(3, OP_SETENV, writer);
    FILE *file = fopen("trace.bin", "wb");
    REQUIRE(file && fwrite(memory, sizeof memory, 1, file) == 1 && fclose(file) == 0);
}
