#include "launch/tool_link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "trace/plan.h"

enum {
    LARGEST_MESSAGE = 16 << 20,
    READ_BYTES = 64 << 10,
    SENDER_SECONDS = 5,
    MOST_SECRETS = 100000
};

bool inbox_open(struct inbox *inbox, const char *scratch, struct error *error)
{
    *inbox = (struct inbox){.fd = socket(AF_UNIX, SOCK_STREAM, 0), .takes_launches = true};
    inbox->path = arena_format(&inbox->arena, "%s/inbox", scratch);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, inbox->path, sizeof address.sun_path - 1);
    if (inbox->fd < 0 || fcntl(inbox->fd, F_SETFD, FD_CLOEXEC) ||
        fcntl(inbox->fd, F_SETFL, O_NONBLOCK) ||
        bind(inbox->fd, (const struct sockaddr *)&address, sizeof address) ||
        listen(inbox->fd, SOMAXCONN))
        return error_set(error, "cannot listen at %s: %s", inbox->path, strerror(errno));
    return true;
}

void inbox_close(struct inbox *inbox)
{
    if (inbox->path && inbox->fd >= 0)
        close(inbox->fd);
    VEC_FREE(inbox->written);
    map_free(&inbox->launches);
    arena_free(&inbox->arena);
}

static void take_launch(struct inbox *inbox, const struct message *message, char **strings,
                        size_t count)
{
    if (!inbox->takes_launches || !message->argument_count ||
        count < 2 + (size_t)message->argument_count)
        return;
    char **arguments =
        arena_allocate(&inbox->arena, message->argument_count + 1, sizeof *arguments);
    memcpy(arguments, strings + 2, message->argument_count * sizeof *arguments);
    struct launch launch = {strings[0], strings[1], arguments,
                            strings + 2 + message->argument_count};
    *map_place(&inbox->launches, &message->image, sizeof message->image) =
        arena_copy(&inbox->arena, &launch, 1, sizeof launch);
}

static void take_message(struct inbox *inbox, const char *bytes, size_t size)
{
    struct message message;
    if (size <= sizeof message || bytes[size - 1] != '\0')
        return;
    memcpy(&message, bytes, sizeof message);
    if (message.kind == MESSAGE_LAUNCH && !inbox->takes_launches)
        return;
    size -= sizeof message;
    char *text = arena_copy(&inbox->arena, bytes + sizeof message, size, 1);
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += !text[i];
    char **strings = arena_allocate(&inbox->arena, count + 1, sizeof *strings);
    for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
        strings[i] = text;
    if (message.kind == MESSAGE_LAUNCH)
        take_launch(inbox, &message, strings, count);
    else if (message.kind == MESSAGE_VALUE && count == 2 && inbox->written.count < MOST_SECRETS)
        VEC_PUSH(inbox->written, (struct secret){strings[0], strings[1]});
}

static void read_message(struct inbox *inbox, int fd)
{
    /* A sender that is stopped half-way must not hang the tool. */
    fcntl(fd, F_SETFL, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = SENDER_SECONDS},
               sizeof(struct timeval));
    char *bytes = NULL;
    size_t size = 0;
    ssize_t got;
    do {
        bytes = must_resize(bytes, size + READ_BYTES, 1);
        got = read(fd, bytes + size, READ_BYTES);
        size += got > 0 ? (size_t)got : 0;
    } while (got > 0 && size < LARGEST_MESSAGE);
    if (got == 0)
        take_message(inbox, bytes, size);
    free(bytes);
}

void inbox_receive(void *context)
{
    struct inbox *inbox = context;
    for (int fd; (fd = accept(inbox->fd, NULL, NULL)) >= 0; close(fd))
        read_message(inbox, fd);
}

const struct launch *inbox_launch(const struct inbox *inbox, const struct image *image)
{
    while (image->forked_from)
        image = image->forked_from;
    return map_get(&inbox->launches, &image->id, sizeof image->id);
}
