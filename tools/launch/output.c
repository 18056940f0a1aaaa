#include "launch/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "launch/terminal.h"
#include "rerun/mask/mask.h"

enum {
    HEAD_BYTES = 64 * 1024,
    TAIL_BYTES = 192 * 1024
};

static size_t place_of(uint64_t position)
{
    if (position < HEAD_BYTES)
        return (size_t)position;
    return HEAD_BYTES + (size_t)((position - HEAD_BYTES) % TAIL_BYTES);
}

bool output_read(struct output *output, int fd)
{
    if (!output->bytes)
        output->bytes = must_allocate(HEAD_BYTES + TAIL_BYTES, 1);
    size_t place = place_of(output->total);
    ssize_t size = terminal_read(fd, output->bytes + place, HEAD_BYTES + TAIL_BYTES - place);
    output->total += size > 0 ? (uint64_t)size : 0;
    return size > 0 || (size < 0 && errno == EINTR);
}

/* A terminal's reset also picks its character set, by ESC ( B or by a lone shift-in. */
static void drop_colours(char *text)
{
    char *to = text;
    for (const char *at = text; *at; at++) {
        size_t parameters = starts_with(at, "\033[") ? strspn(at + 2, "0123456789;:?") : 0;
        if ((starts_with(at, "\033[") || starts_with(at, "\033(")) && at[2 + parameters])
            at += 2 + parameters;
        else if (*at != '\017')
            *to++ = *at;
    }
    *to = '\0';
}

char *output_text(const struct output *output, bool on_terminal)
{
    static const char gap[] = MASK_GAP;
    char *text = must_allocate(HEAD_BYTES + TAIL_BYTES + sizeof gap, 1);
    char *to = text;
    for (uint64_t at = 0; at < output->total; at++) {
        if (at == HEAD_BYTES && output->total - at > TAIL_BYTES) {
            to = stpcpy(to, gap);
            at = output->total - TAIL_BYTES;
        }
        char byte = output->bytes[place_of(at)];
        *to++ = (char)(byte ? byte : ' ');
    }
    if (on_terminal)
        drop_colours(text);
    return must_resize(text, strlen(text) + 1, 1);
}
