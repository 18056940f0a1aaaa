#include "launch/tool_link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sets.h"
#include "trace/plan.h"

enum {
    LARGEST_MESSAGE = 16 << 20,
    MOST_SECRETS = 100000
};

/* A message whose last piece has not come. */
struct unfinished {
    uint64_t sender;
    char *bytes;
    size_t size;
};

bool inbox_open(struct inbox *inbox, const char *scratch, struct error *error)
{
    *inbox = (struct inbox){.fd = -1, .is_recording = true};
    inbox->path = arena_format(&inbox->arena, "%s/inbox", scratch);
    /* Open for writing too, or it would read as ended between two senders. */
    if (mkfifo(inbox->path, 0) == 0 && chmod(inbox->path, S_IRUSR | S_IWUSR) == 0)
        inbox->fd = open(inbox->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (inbox->fd < 0)
        return error_set(error, "cannot listen at %s: %s", inbox->path, strerror(errno));
    return true;
}

void inbox_close(struct inbox *inbox)
{
    if (inbox->path && inbox->fd >= 0)
        close(inbox->fd);
    VEC_EACH (message, inbox->unfinished)
        free(message->bytes);
    VEC_FREE(inbox->unfinished);
    VEC_FREE(inbox->written);
    VEC_FREE(inbox->reached);
    map_free(&inbox->launches);
    map_free(&inbox->digests);
    arena_free(&inbox->arena);
}

static void take_launch(struct inbox *inbox, const struct message *message, char **strings,
                        size_t count)
{
    if (!inbox->is_recording || !message->argument_count ||
        count < 2 + (size_t)message->argument_count)
        return;
    char **arguments =
        arena_allocate(&inbox->arena, message->argument_count + 1, sizeof *arguments);
    memcpy(arguments, strings + 2, message->argument_count * sizeof *arguments);
    struct launch launch = {strings[0], strings[1], arguments,
                            strings + 2 + message->argument_count, message->terminals};
    *map_place(&inbox->launches, &message->image, sizeof message->image) =
        arena_copy(&inbox->arena, &launch, 1, sizeof launch);
}

static void take_value(struct inbox *inbox, uint64_t fingerprint, struct secret secret)
{
    if (inbox->digests.count < MOST_SECRETS)
        *(uint64_t *)map_need(&inbox->digests, &fingerprint, sizeof fingerprint, sizeof(uint64_t)) =
            hash_text(secret.value) | 1;
    if (!inbox->is_recording && inbox->written.count < MOST_SECRETS)
        VEC_PUSH(inbox->written, secret);
}

static void take_message(struct inbox *inbox, const char *bytes, size_t size)
{
    struct message message;
    if (size <= sizeof message || bytes[size - 1] != '\0')
        return;
    memcpy(&message, bytes, sizeof message);
    if (message.kind == MESSAGE_REACHED)
        VEC_PUSH(inbox->reached, message.image);
    if (message.kind == MESSAGE_LAUNCH && !inbox->is_recording)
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
    else if (message.kind == MESSAGE_VALUE && count == 2)
        take_value(inbox, message.fingerprint, (struct secret){strings[0], strings[1]});
}

static struct unfinished *message_from(struct inbox *inbox, uint64_t sender)
{
    VEC_EACH (message, inbox->unfinished) {
        if (message->sender == sender)
            return message;
    }
    VEC_PUSH(inbox->unfinished, (struct unfinished){.sender = sender});
    return &VEC_LAST(inbox->unfinished);
}

static void take_piece(struct inbox *inbox, const struct message_piece *piece)
{
    struct unfinished *message = message_from(inbox, piece->sender);
    if (piece->offset == 0)
        message->size = 0; /* a sender with that number was killed half-way */
    bool fits = piece->offset == message->size && piece->size <= sizeof piece->bytes &&
                message->size < LARGEST_MESSAGE;
    if (fits) {
        message->bytes = must_resize(message->bytes, message->size + sizeof piece->bytes, 1);
        memcpy(message->bytes + message->size, piece->bytes, piece->size);
        message->size += piece->size;
        if (!piece->is_last)
            return;
        take_message(inbox, message->bytes, message->size);
    }
    free(message->bytes);
    *message = inbox->unfinished.items[--inbox->unfinished.count];
}

void inbox_receive(void *context)
{
    struct inbox *inbox = context;
    struct message_piece piece;
    while (read(inbox->fd, &piece, sizeof piece) == sizeof piece)
        take_piece(inbox, &piece);
}

const struct launch *inbox_launch(const struct inbox *inbox, const struct image *image)
{
    while (image->forked_from)
        image = image->forked_from;
    return map_get(&inbox->launches, &image->id, sizeof image->id);
}
