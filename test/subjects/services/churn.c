/*
 * churn rules:  checks that the writers behave as POSIX says.
 * churn ROUNDS: adds, replaces, removes and clears under two readers, and prints its memory in KiB.
 */
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "private_memory.h"

extern char **environ;
static atomic_bool stops;

static bool holds(const char *name, const char *value)
{
    const char *found = getenv(name);
    return value ? found && strcmp(found, value) == 0 : !found;
}

static void check_rules(void)
{
    static char lent[] = "LENT=1", bare[] = "LENT";
    assert(setenv("", "x", 1) == -1 && errno == EINVAL && setenv("A=B", "x", 1) == -1);
    assert(unsetenv("A=B") == -1 && unsetenv("ABSENT") == 0);
    assert(clearenv() == 0 && holds("PATH", NULL));
    assert(setenv("ONE", "1", 0) == 0 && setenv("ONE", "2", 0) == 0 && holds("ONE", "1"));
    assert(setenv("ON", "E=1", 1) == 0 && holds("ON", "E=1") && holds("ONE", "1"));
    assert(putenv(lent) == 0 && setenv("TWO", "", 1) == 0 && holds("TWO", ""));
    lent[strlen("LENT=")] = '2';
    assert(holds("LENT", "2") && environ[2] == lent);
    assert(putenv(bare) == 0 && holds("LENT", NULL) && strcmp(environ[2], "TWO=") == 0);
    assert(!environ[3]);

    static char one[] = "TWIN=1", other[] = "TWIN=2", *own[] = {one, other, NULL};
    environ = own;
    assert(setenv("THREE", "3", 1) == 0 && holds("TWIN", "1") && !own[2]);
    assert(unsetenv("TWIN") == 0 && holds("TWIN", NULL) && holds("THREE", "3"));
}

static void *read_on(void *unused)
{
    while (!stops) {
        const char *value = getenv("VALUE_7");
        assert(!value || strncmp(value, "turn ", strlen("turn ")) == 0);
        mktime(&(struct tm){.tm_year = 100, .tm_mday = 1});
    }
    return unused;
}

static void churn(long round)
{
    char name[32], value[32];
    for (int i = 0; i < 600; i++) {
        snprintf(name, sizeof name, "VALUE_%d", i % 300);
        snprintf(value, sizeof value, "turn %ld", (round + i / 300) % 4);
        setenv(name, value, 1);
    }
    for (int i = 0; i < 150; i++) {
        snprintf(name, sizeof name, "VALUE_%d", i);
        unsetenv(name);
    }
    clearenv();
}

int main(int count, char **arguments)
{
    if (strcmp(arguments[count - 1], "rules") == 0) {
        check_rules();
        return 0;
    }
    pthread_t readers[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&readers[i], NULL, read_on, NULL);
    for (long round = strtol(arguments[count - 1], NULL, 10); round > 0; round--)
        churn(round);
    stops = true;
    for (int i = 0; i < 2; i++)
        pthread_join(readers[i], NULL);
    print_private_memory();
    return 0;
}
