#include "base/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_MIB = 64,
    CHUNK_BYTES = 64 * 1024
};

static char *put_utf8(char *to, uint32_t code)
{
    static const unsigned char lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(lead[more] | code >> (6 * more));
    while (more--)
        *to++ = (char)(0x80 | (code >> (6 * more) & 0x3f));
    return to;
}

/* PowerShell's `>` writes UTF-16. iconv would be one more library to link on macOS. */
static size_t from_utf16(char *text, const unsigned char *bytes, size_t size)
{
    size_t high = bytes[0] == 0xff;
    char *to = text;
    for (size_t i = 2; i + 1 < size; i += 2) {
        uint32_t code = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
        if ((code & 0xfc00) == 0xd800 && i + 3 < size && (bytes[i + 2 + high] & 0xfc) == 0xdc) {
            i += 2;
            uint32_t low = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
            code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
        }
        to = put_utf8(to, code);
    }
    return (size_t)(to - text);
}

char *user_file_decode(const char *bytes, size_t size, struct error *error)
{
    char *text = must_allocate(size + 1, 2);
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        size = from_utf16(text, (const unsigned char *)bytes, size);
    else if (size)
        memcpy(text, bytes, size);
    if (strlen(text) != size) {
        free(text);
        error_set(error, "is not a text file: it holds a zero byte (save it as UTF-8)");
        return NULL;
    }

    char *to = text;
    bool line_start = true;
    for (const char *at = text; *at; at++) {
        /* Files joined with cat have a mark in the middle too. */
        if (line_start && starts_with(at, "\xef\xbb\xbf")) {
            at += 2;
        } else if (at[0] != '\r' || at[1] != '\n') {
            line_start = *at == '\r' || *at == '\n';
            *to++ = (char)(line_start ? '\n' : *at);
        }
    }
    *to = '\0';
    return text;
}

char *text_file_read(const char *path, struct error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        error_set(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    const size_t most = (size_t)MOST_MIB << 20;
    char *bytes = NULL;
    size_t size = 0;
    for (size_t room = CHUNK_BYTES; size <= most; room *= 2) {
        room = room > most ? most + 1 : room;
        bytes = must_resize(bytes, room, 1);
        size += fread(bytes + size, 1, room - size, file);
        if (size < room)
            break;
    }

    char *text = NULL;
    struct error cause = {0};
    if (ferror(file))
        error_set(&cause, "%s", strerror(errno));
    else if (size > most)
        error_set(&cause, "is larger than %d MiB", MOST_MIB);
    else
        text = user_file_decode(bytes, size, &cause);
    if (!text)
        error_set(error, "%s: %s", path, cause.message);
    free(bytes);
    fclose(file);
    return text;
}
