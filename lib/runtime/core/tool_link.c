#include "runtime/core/tool_link.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/text.h"
#include "trace/plan.h"

enum {
    SOCKET_PATH_BYTES = 128,
    REMEMBERED_VALUES = 256
};

static char socket_path[SOCKET_PATH_BYTES];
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
    struct text text = text_over(socket_path, sizeof socket_path);
    text_add(&text, path);

    char **arguments = platform_arguments(), **environment = *platform_environ();
    launch_strings = platform_map(2 * (size_t)RECORD_MAX_PATH + size_of_list(arguments) +
                                  size_of_list(environment));
    if (!launch_strings)
        return;
    launch = (struct message){.kind = MESSAGE_LAUNCH, .image = runtime.image};
    add_string(runtime.executable);
    if (!platform_folder(launch_strings + launch_size, RECORD_MAX_PATH))
        launch_strings[launch_size] = '\0';
    launch_size += strlen(launch_strings + launch_size) + 1;
    for (; *arguments; arguments++, launch.argument_count++)
        add_string(*arguments);
    for (; *environment; environment++)
        add_string(*environment);
}

static void send_message(const struct message *message, const char *first, size_t first_size,
                         const char *second, size_t second_size)
{
    int fd = platform_connect(socket_path);
    if (fd < 0)
        return;
    if (platform_send(fd, message, sizeof *message) && platform_send(fd, first, first_size))
        platform_send(fd, second, second_size);
    platform_close(fd);
}

void tool_link_send_launch(void)
{
    if (launch_strings)
        send_message(&launch, launch_strings, launch_size, "", 0);
}

void tool_link_send_value(const char *name, const char *value)
{
    /* Callers hold the writers' latch. */
    static uint64_t sent[REMEMBERED_VALUES];
    uint64_t key = hash_mix(hash_text(name), hash_text(value));
    if (!socket_path[0] || sent[key % REMEMBERED_VALUES] == key)
        return;
    sent[key % REMEMBERED_VALUES] = key;
    send_message(&(struct message){.kind = MESSAGE_VALUE}, name, strlen(name) + 1, value,
                 strlen(value) + 1);
}
