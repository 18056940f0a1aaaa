#include "runtime/core/tool_link.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "trace/plan.h"

enum {
    PAUSE_NANOSECONDS = 200000,
    REMEMBERED_VALUES = 256,
    MOST_RECORDED_VALUES = 1024 /* there they only save reruns, so they must cost little */
};

static char *pipe_path;
static struct message launch;
static char *launch_strings;
static size_t launch_size;

static size_t size_of_list(char *const *list)
{
    size_t size = 0;
    for (; *list; list++)
        size += strlen(*list) + 1;
    return size;
}

static void add_string(const char *string)
{
    size_t size = strlen(string) + 1;
    memcpy(launch_strings + launch_size, string, size);
    launch_size += size;
}

void tool_link_start(void)
{
    const char *path = environment_get("ENVRACE_TOOL");
    if (!path || !*path || runtime.image_flags & IMAGE_BUILD_TOOL)
        return;
    char **arguments = platform_arguments(), **environment = *platform_environ();
    size_t path_size = strlen(path) + 1;
    char *memory = platform_map(path_size + 2 * (size_t)RECORD_MAX_PATH + size_of_list(arguments) +
                                size_of_list(environment));
    if (!memory)
        return;
    pipe_path = memcpy(memory, path, path_size);
    launch_strings = memory + path_size;
    launch = (struct message){.kind = MESSAGE_LAUNCH, .image = runtime.image};
    add_string(runtime.executable);
    if (!platform_folder(launch_strings + launch_size, RECORD_MAX_PATH))
        launch_strings[launch_size] = '\0';
    launch_size += strlen(launch_strings + launch_size) + 1;
    for (int fd = 0; fd <= 2; fd++)
        launch.terminals |= (uint32_t)platform_is_terminal(fd) << fd;
    for (; *arguments; arguments++, launch.argument_count++)
        add_string(*arguments);
    for (; *environment; environment++)
        add_string(*environment);
}

bool tool_link_has_reruns(void)
{
    return pipe_path || runtime.directed;
}

/* Waits while the pipe is full, for as long as the tool is there to empty it. */
static bool send_piece(struct message_piece *piece)
{
    enum post_result result;
    _Atomic uint32_t never_set = 0;
    while ((result = platform_post(pipe_path, piece, sizeof *piece)) == POST_FULL)
        platform_wait(&never_set, 0, PAUSE_NANOSECONDS);
    piece->offset += piece->size;
    piece->size = 0;
    return result == POST_DONE;
}

static bool add_bytes(struct message_piece *piece, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (piece->size == sizeof piece->bytes && !send_piece(piece))
            return false;
        size_t room = sizeof piece->bytes - piece->size;
        size_t part = size - done < room ? size - done : room;
        memcpy(piece->bytes + piece->size, (const char *)bytes + done, part);
        piece->size += (uint16_t)part;
        done += part;
    }
    return true;
}

static void send_message(const struct message *message, const char *first, size_t first_size,
                         const char *second, size_t second_size)
{
    struct message_piece piece = {.sender = (uint64_t)runtime.image << 32 ^ platform_thread_id()};
    piece.is_last = add_bytes(&piece, message, sizeof *message) &&
                    add_bytes(&piece, first, first_size) && add_bytes(&piece, second, second_size);
    if (piece.is_last)
        send_piece(&piece);
}

void tool_link_send_launch(void)
{
    if (launch_strings)
        send_message(&launch, launch_strings, launch_size, "", 0);
}

void tool_link_send_reached(uint32_t key)
{
    if (pipe_path)
        send_message(&(struct message){.kind = MESSAGE_REACHED, .image = key}, "", 1, "", 0);
}

void tool_link_send_value(const char *name, const char *value, uint64_t fingerprint)
{
    static _Atomic uint64_t sent[REMEMBERED_VALUES];
    static _Atomic uint32_t count;
    if (!pipe_path || (!runtime.directed && PEEK(count) >= MOST_RECORDED_VALUES))
        return;
    uint64_t key = hash_mix(hash_text(name), fingerprint);
    if (atomic_exchange(&sent[key % REMEMBERED_VALUES], key) == key)
        return;
    atomic_fetch_add(&count, 1);
    send_message(&(struct message){.kind = MESSAGE_VALUE, .fingerprint = fingerprint}, name,
                 strlen(name) + 1, value, strlen(value) + 1);
}
