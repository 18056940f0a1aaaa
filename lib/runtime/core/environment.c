#include "runtime/core/environment.h"

#include <stdatomic.h>
#include <string.h>

#include "runtime/core/lists.h"

enum {
    LASTING_BLOCK_BYTES = 64 * 1024,
    SPARE_SLOTS = 8,
    SCAN_STRIDE = 8
};

/* ENTRY's value if it has NAME, whose first byte is known to match. */
static inline char *value_if_named(char *entry, const char *name, size_t length)
{
    size_t same = 1;
    while (same < length && name[same] && entry[same] == name[same])
        same++;
    return (same == length || !name[same]) && entry[same] == '=' ? entry + same + 1 : NULL;
}

char *environment_find(char *const *entries, const char *name, size_t length)
{
    if (!entries || !length || !name[0])
        return NULL;
    for (char first = name[0];; entries += SCAN_STRIDE) {
#pragma GCC unroll 8
        for (int i = 0; i < SCAN_STRIDE; i++) {
            char *entry = __atomic_load_n(entries + i, __ATOMIC_ACQUIRE), *value;
            if (UNLIKELY(!entry))
                return NULL;
            if (UNLIKELY(entry[0] == first) && (value = value_if_named(entry, name, length)))
                return value;
        }
    }
}

char *environment_get(const char *name)
{
    char **entries = __atomic_load_n(platform_environ(), __ATOMIC_ACQUIRE);
    if (!entries || (runtime.description.libc == LIBC_MUSL && strchr(name, '=')))
        return NULL;
    return environment_find(entries, name, SIZE_MAX); /* up to its NUL */
}

size_t environment_name_length(const char *entry)
{
    const char *equals = strchr(entry, '=');
    return equals ? (size_t)(equals - entry) : strlen(entry);
}

static void add_name(struct text *names, const char *entry, size_t length)
{
    if (names->length + length + 2 > names->size) {
        names->cut = true;
    } else if (length) {
        text_add_bytes(names, entry, length);
        names->bytes[++names->length] = '\0';
    }
}

void environment_differences(struct text *names, char *const *parent, char *const *child)
{
    for (char *const *entry = child; entry && *entry; entry++) {
        size_t length = environment_name_length(*entry);
        const char *value = environment_find(parent, *entry, length);
        if ((*entry)[length] && (!value || strcmp(value, *entry + length + 1) != 0))
            add_name(names, *entry, length);
    }
    for (char *const *entry = parent; entry && *entry; entry++) {
        size_t length = environment_name_length(*entry);
        if (!environment_find(child, *entry, length))
            add_name(names, *entry, length);
    }
}

struct lasting_block {
    size_t size;
    _Atomic size_t used; /* it goes on rising once the block is full */
    char bytes[];
};

void *environment_lasting_memory(size_t size)
{
    static struct lasting_block *_Atomic current;
    size = (size + 7) & ~(size_t)7;
    struct lasting_block *block = atomic_load(&current);
    size_t start = block ? atomic_fetch_add(&block->used, size) : 0;
    if (block && start + size <= block->size)
        return block->bytes + start;

    /* If two threads each map a block, the rest of one is wasted, which costs only addresses. */
    size_t whole =
        sizeof *block + size > LASTING_BLOCK_BYTES ? sizeof *block + size : LASTING_BLOCK_BYTES;
    block = platform_map(whole);
    if (!block)
        return NULL;
    block->size = whole - sizeof *block;
    atomic_init(&block->used, size);
    atomic_store(&current, block);
    return block->bytes;
}

static void append_entry(char *entry, size_t count)
{
    static char **own;
    static size_t capacity;
    char **entries = *platform_environ();
    if (!own || entries != own || count + 2 > capacity) {
        capacity = count + SPARE_SLOTS;
        own = environment_lasting_memory(capacity * sizeof *own);
        if (!own)
            return;
        memcpy(own, entries, count * sizeof *own);
    }
    own[count + 1] = NULL;
    own[count] = entry;
    *platform_environ() = own;
}

void environment_set_own(const char *name, const char *value)
{
    size_t length = strlen(name), size = length + strlen(value) + 2, count = 0;
    char **entries = *platform_environ(), *entry = environment_lasting_memory(size);
    if (!entries || !entry)
        return;
    struct text text = text_over(entry, size);
    text_add(&text, name);
    text_add(&text, "=");
    text_add(&text, value);
    /* In place where possible: Go reads the array that the kernel made, not environ. */
    for (; entries[count]; count++) {
        if (strncmp(entries[count], entry, length + 1) == 0) {
            entries[count] = entry;
            return;
        }
    }
    append_entry(entry, count);
}

bool environment_is_readable(void)
{
    return list_check(*platform_environ()) != LIST_UNREADABLE;
}

char **environment_copy(void)
{
    if (!environment_is_readable())
        return NULL;
    char **entries = *platform_environ();
    size_t count = 0, bytes = 0;
    for (; entries && entries[count]; count++)
        bytes += strlen(entries[count]) + 1;
    char **copy = platform_map((count + 1) * sizeof *copy + bytes);
    if (!copy)
        return NULL;
    char *text = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(entries[i]) + 1;
        copy[i] = memcpy(text, entries[i], size);
        text += size;
    }
    return copy;
}

static bool is_separator(char byte)
{
    return byte == ':' || (byte == ' ' && runtime.description.libc != LIBC_APPLE);
}

/* The library's entry in LIST, or NULL. */
static const char *find_own_entry(const char *list, size_t *length)
{
    const char *own = text_base_name(platform_library_path());
    size_t own_length = strlen(own);
    while (list && *list) {
        const char *end = list, *base = list;
        for (; *end && !is_separator(*end); end++) {
            if (*end == '/')
                base = end + 1;
        }
        if ((size_t)(end - base) == own_length && strncmp(base, own, own_length) == 0) {
            *length = (size_t)(end - list);
            return list;
        }
        list = *end ? end + 1 : end;
    }
    return NULL;
}

bool environment_preloads_library(char *const *entries)
{
    size_t length;
    return find_own_entry(environment_find(entries, PRELOAD_VARIABLE, sizeof PRELOAD_VARIABLE - 1),
                          &length);
}

static void add_current_folder(struct text *text)
{
    char *folder = text->bytes + text->length;
    bool usable = platform_folder(folder, RECORD_MAX_PATH);
    for (const char *byte = folder; usable && *byte; byte++)
        usable = !is_separator(*byte);
    if (usable) {
        text->length += strlen(folder);
        return;
    }
    /* The list has no quoting, so reach a folder with a space in its name by another path. */
    text_add(text, "/proc/");
    text_add_number(text, platform_pid());
    text_add(text, "/cwd");
}

void environment_anchor_preload(void)
{
    const char *list = environment_get(PRELOAD_VARIABLE), *path = platform_library_path();
    size_t length;
    const char *entry = find_own_entry(list, &length);
    if (!entry || entry[0] == '/' || !strchr(path, '/'))
        return;
    for (const char *byte = path; *byte; byte++) {
        if (is_separator(*byte))
            return;
    }
    size_t size = strlen(list) + strlen(path) + RECORD_MAX_PATH + 2;
    char *bytes = environment_lasting_memory(size);
    if (!bytes)
        return;
    struct text text = text_over(bytes, size);
    text_add_bytes(&text, list, (size_t)(entry - list));
    if (path[0] != '/') {
        add_current_folder(&text);
        text_add(&text, "/");
    }
    text_add(&text, text_starts_with(path, "./") ? path + 2 : path);
    text_add(&text, entry + length);
    environment_set_own(PRELOAD_VARIABLE, bytes);
}
