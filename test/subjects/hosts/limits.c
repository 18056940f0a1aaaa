/* Reads on either side of the limits of a record, and under locks that share an address. */
#include "host.h"

#include <spawn.h>
#if __has_include(<threads.h>)
#include <threads.h>
#endif

enum {
    MOST_LISTED = 16,
    NAMES = 400
};

static void nest(void)
{
    static pthread_mutex_t locks[MOST_LISTED + 1];
    for (int i = 0; i <= MOST_LISTED; i++) {
        MUST(pthread_mutex_init(&locks[i], NULL) == 0);
        MUST(i < MOST_LISTED || !getenv("UNDER_16"));
        pthread_mutex_lock(&locks[i]);
    }
    MUST(!getenv("UNDER_17"));
    for (int i = 0; i < MOST_LISTED; i++)
        pthread_mutex_unlock(&locks[i]);
    MUST(!getenv("UNDER_THE_17TH"));
    pthread_mutex_unlock(&locks[MOST_LISTED]);
    MUST(!getenv("UNDER_NONE"));
}

static void spawn_with_names(int count)
{
    static char entries[NAMES][40], shell[] = "/bin/sh";
    char *environment[NAMES + 1] = {0}, *arguments[] = {shell, NULL};
    for (int i = 0; i < count; i++) {
        snprintf(entries[i], sizeof entries[i], "A_NAME_THAT_ONLY_THE_CHILD_HAS_%d=1", i);
        environment[i] = entries[i];
    }
    pid_t child;
    MUST(posix_spawn(&child, shell, NULL, NULL, arguments, environment) == 0);
    status_of(child);
}

/* Twice in one lifetime, then after an init alone, then after a destroy too. */
#define LIVES(name, init, take, drop, destroy)                                                     \
    for (int round = 0; round < 4; round++) {                                                      \
        MUST(round != 3 || ((destroy), true));                                                     \
        MUST(round == 1 || (init) == 0);                                                           \
        take;                                                                                      \
        MUST(!getenv(name));                                                                       \
        drop;                                                                                      \
    }

static void reuse(void)
{
    static pthread_mutex_t mutex;
    static pthread_rwlock_t rwlock;
    LIVES("MUTEX", pthread_mutex_init(&mutex, NULL), pthread_mutex_lock(&mutex),
          pthread_mutex_unlock(&mutex), pthread_mutex_destroy(&mutex))
    pthread_mutex_destroy(&mutex);
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    MUST(!getenv("MUTEX"));
    pthread_mutex_unlock(&mutex);
    LIVES("RWLOCK", pthread_rwlock_init(&rwlock, NULL), pthread_rwlock_rdlock(&rwlock),
          pthread_rwlock_unlock(&rwlock), pthread_rwlock_destroy(&rwlock))
#ifdef __linux__
    static pthread_spinlock_t spin;
    static mtx_t c11;
    LIVES("SPIN", pthread_spin_init(&spin, 0), pthread_spin_lock(&spin), pthread_spin_unlock(&spin),
          pthread_spin_destroy(&spin))
    LIVES("C11", mtx_init(&c11, mtx_plain), mtx_lock(&c11), mtx_unlock(&c11), mtx_destroy(&c11))
#endif
}

static void *work(void *unused)
{
    nest();
    reuse();
    spawn_with_names(40);
    spawn_with_names(NAMES);
    return unused;
}

int main(void)
{
    finish(start(work, NULL));
    return !reads_right();
}
