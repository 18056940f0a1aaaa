#include "runtime/core/protection.h"

#include <errno.h>
#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/latch.h"
#include "trace/hash.h"

enum {
    FEWEST_SLOTS = 512
};

static struct latch latch;

/* The array that additions go to. One that is outgrown stays, so all together take less than twice
 * the last. Its last slot is always NULL. */
static char **array;
static size_t capacity;

/* Every entry that setenv has made, so that a value which comes back takes no more memory. */
static struct entry_set {
    char **slots;
    size_t capacity; /* a power of two */
    size_t count;
} made;

void protection_start(void)
{
    const char *setting = environment_get("ENVRACE_PROTECT");
    /* Apple's getenv takes libc's own lock, and its writers keep books that these would spoil. */
    if (setting && strcmp(setting, "1") == 0 && runtime.description.libc != LIBC_APPLE)
        runtime.image_flags |= IMAGE_PROTECTED;
}

void protection_after_fork(void)
{
    latch_reset(&latch);
}

/* ---- Entries ---- */

/* Where "NAME=VALUE" is in SET, or would go. */
static char **find_made(const struct entry_set *set, const char *name, size_t length,
                        const char *value)
{
    uint64_t hash = hash_text(value);
    for (size_t i = 0; i < length; i++)
        hash = hash_mix(hash, (unsigned char)name[i]);
    for (;; hash++) {
        char **slot = &set->slots[hash & (set->capacity - 1)];
        if (!*slot || (strncmp(*slot, name, length) == 0 && (*slot)[length] == '=' &&
                       strcmp(*slot + length + 1, value) == 0))
            return slot;
    }
}

static bool grow_made(void)
{
    struct entry_set old = made, grown = {.capacity = made.slots ? 2 * made.capacity : FEWEST_SLOTS,
                                          .count = made.count};
    grown.slots = platform_map(grown.capacity * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; old.slots && i < old.capacity; i++) {
        char *entry = old.slots[i];
        size_t length = entry ? environment_name_length(entry) : 0;
        if (entry)
            *find_made(&grown, entry, length, entry + length + 1) = entry;
    }
    /* In this order, a child that is forked in between finds a set that it can use. */
    __atomic_store_n(&made.slots, grown.slots, __ATOMIC_RELEASE);
    __atomic_store_n(&made.capacity, grown.capacity, __ATOMIC_RELEASE);
    if (old.slots)
        platform_unmap(old.slots, old.capacity * sizeof *old.slots);
    return true;
}

static char *make_entry(const char *name, size_t length, const char *value)
{
    if (made.count >= made.capacity / 4 && !grow_made())
        return NULL;
    char **slot = find_made(&made, name, length, value);
    size_t value_size = strlen(value) + 1;
    char *entry = *slot ? NULL : environment_lasting_memory(length + 1 + value_size);
    if (entry) {
        memcpy(entry, name, length);
        entry[length] = '=';
        memcpy(entry + length + 1, value, value_size);
        __atomic_store_n(slot, entry, __ATOMIC_RELEASE);
        made.count++;
    }
    return *slot;
}

/* ---- The array. Its stores pair with the acquires in environment_find() and _get(). ---- */

static void publish(char **slot, char *entry)
{
    __atomic_store_n(slot, entry, __ATOMIC_RELEASE);
}

static bool is_named(const char *entry, const char *name, size_t length)
{
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

static bool append(char **entries, size_t count, char *entry)
{
    if (count + 2 > capacity) {
        size_t larger = count < FEWEST_SLOTS / 2 ? FEWEST_SLOTS : 2 * (count + 1);
        char **fresh = platform_map(larger * sizeof *fresh);
        if (!fresh)
            return false;
        array = fresh;
        __atomic_store_n(&capacity, larger, __ATOMIC_RELEASE);
    }
    for (size_t i = 0; entries != array && i < count; i++)
        publish(&array[i], entries[i]);
    publish(&array[count + 1], NULL);
    publish(&array[count], entry);
    __atomic_store_n(platform_environ(), array, __ATOMIC_RELEASE);
    return true;
}

/* Set the variable to ENTRY or, if that is NULL, to a copy of VALUE. */
static int set(const char *name, size_t length, const char *value, char *entry, bool overwrite)
{
    latch_take(&latch);
    char **entries = *platform_environ();
    size_t at = 0;
    while (entries && entries[at] && !is_named(entries[at], name, length))
        at++;
    bool exists = entries && entries[at], succeeded = true;
    if (!exists || overwrite) {
        entry = entry ? entry : make_entry(name, length, value);
        succeeded = entry && (exists || append(entries, at, entry));
        if (succeeded && exists)
            publish(&entries[at], entry);
    }
    latch_drop(&latch);
    if (!succeeded)
        errno = ENOMEM;
    return succeeded ? 0 : -1;
}

static bool is_valid(const char *name)
{
    bool valid = name && *name && !strchr(name, '=');
    if (!valid)
        errno = EINVAL;
    return valid;
}

int protection_setenv(const char *name, const char *value, int overwrite)
{
    return is_valid(name) ? set(name, strlen(name), value, NULL, overwrite) : -1;
}

/* In place and in order, as loops that remove while they walk expect. */
int protection_unsetenv(const char *name)
{
    if (!is_valid(name))
        return -1;
    size_t length = strlen(name);
    latch_take(&latch);
    for (char **slot = *platform_environ(); slot && *slot;) {
        if (!is_named(*slot, name, length)) {
            slot++;
            continue;
        }
        for (char **later = slot; *later; later++)
            publish(later, later[1]);
    }
    latch_drop(&latch);
    return 0;
}

int protection_putenv(char *entry)
{
    size_t length = environment_name_length(entry);
    if (!entry[length] || (!length && runtime.description.libc == LIBC_MUSL))
        return protection_unsetenv(entry);
    return set(entry, length, NULL, entry, true);
}

int protection_clearenv(void)
{
    latch_take(&latch);
    __atomic_store_n(platform_environ(), NULL, __ATOMIC_RELEASE);
    latch_drop(&latch);
    return 0;
}
