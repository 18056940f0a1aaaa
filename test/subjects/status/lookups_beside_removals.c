/* Prints how often a variable that is always set was missed, while those before it were removed. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 60,
    NAMES = 200
};

static atomic_int round_to_read = -1, reads;
static atomic_long misses;

static void name_of(char name[32], const char *kind, int number)
{
    snprintf(name, 32, "%s_%d", kind, number);
}

static void *look_up(void *unused)
{
    char name[32];
    for (int round; (round = round_to_read) < ROUNDS; reads++) {
        name_of(name, "KEPT", round);
        misses += round >= 0 && !getenv(name);
    }
    return unused;
}

int main(void)
{
    char name[32];
    pthread_t reader;
    pthread_create(&reader, NULL, look_up, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < NAMES; i++) {
            name_of(name, "KEPT_NOT", i);
            setenv(name, "1", 1);
        }
        name_of(name, "KEPT", round);
        setenv(name, "1", 1);
        round_to_read = round;
        for (int seen = reads; reads < seen + 2;) {
        }
        for (int i = 0; i < NAMES; i++) {
            name_of(name, "KEPT_NOT", i);
            unsetenv(name);
        }
    }
    round_to_read = ROUNDS;
    pthread_join(reader, NULL);
    printf("%ld\n", (long)misses);
    return 0;
}
