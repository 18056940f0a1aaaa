/* Usage: random_calls SEED. Prints the result and errno of each call, and the environment after. */
#include "host.h"

#include <stdint.h>

enum {
    CALLS = 1500,
    LONG_BYTES = 5000,
    BUFFERS = 6
};

static uint64_t state;
static char long_text[LONG_BYTES];
static const char *const texts[] = {"A",     "B",  "AB",      "a",          "TZ",
                                    "",      "=",  "A=B",     "A=",         "\xff\xfe",
                                    "A B\n", "=A", long_text, long_text + 1};

static size_t below(size_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % limit;
}

static const char *any_text(void)
{
    return texts[below(sizeof texts / sizeof *texts)];
}

/* setenv and unsetenv must refuse a null name. */
static const char *any_name(void)
{
    return below(20) ? any_text() : NULL;
}

static void print_text(const char *text)
{
    printf(" [%.12s:%zu]", shown(text), text ? strlen(text) : 0);
}

static void print_read(const char *value)
{
    int cause = errno;
    bool is_in_place = false;

    for (char **entry = environ; value && entry && *entry; entry++)
        is_in_place |= value >= *entry && value <= *entry + strlen(*entry);
    print_text(value);
    printf(" %d %d", is_in_place, cause);
}

static void print_write(int result)
{
    printf(" %d %d", result, errno);
}

static void put(char *buffer, size_t size)
{
    const char *name = any_text();
    const char *separator = below(4) ? "=" : "";

    snprintf(buffer, size, "%s%s%s", name, separator, any_text());
    print_write(putenv(buffer));
}

static void call_once(void)
{
    static char buffers[BUFFERS][3 * LONG_BYTES];
    static char *replacement[3];
    /* Through a pointer, or the compiler would rely on the name not being null. */
    int (*volatile set)(const char *, const char *, int) = setenv;
    int (*volatile unset)(const char *) = unsetenv;
    const char *name = any_name();
    const char *value = any_text();
    char *buffer = buffers[below(BUFFERS)];
    size_t choice = below(40);

    printf("%zu", choice);
    errno = (int)below(100);
    if (choice < 12) {
        print_read(getenv(value));
    } else if (choice < 24) {
        print_write(set(name, value, (int)below(3)));
    } else if (choice < 29) {
        print_write(unset(name));
    } else if (choice < 34) {
        put(buffer, sizeof buffers[0]);
    } else if (choice == 34) {
        buffer[below(3)] = (char)(value[0] ? value[0] : '=');
    } else if (choice == 35) {
        replacement[0] = buffer;
        replacement[1] = buffers[0];
        environ = below(3) ? replacement : NULL;
#ifndef __APPLE__
    } else if (choice == 36) {
        print_write(clearenv());
    } else {
        print_read(secure_getenv(value));
#endif
    }
    for (char **entry = environ; entry && *entry; entry++)
        print_text(*entry);
    putchar('\n');
}

static void *call_many(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        call_once();
    return unused;
}

int main(int argc, char **argv)
{
    static char *empty[1];

    MUST(argc == 2 && reads_right());
    state = strtoull(argv[1], NULL, 10);
    memset(long_text, 'L', sizeof long_text - 1);
    environ = empty;
    call_many(NULL);
    finish(start(call_many, NULL));
    return 0;
}
