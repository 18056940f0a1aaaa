#include "doctor/trials.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct trial {
    bool locked;
    bool through_libc;
    atomic_bool written; /* an order that the library cannot see: the race never does harm */
    atomic_bool seen;
};

static pthread_mutex_t trial_lock = PTHREAD_MUTEX_INITIALIZER;

/* A frame of its own, so that a working unwinder has a caller to show. */
__attribute__((noinline)) static void trial_set(const struct trial *trial, const char *value)
{
    if (setenv(trial->through_libc ? "TZ" : TRIAL_VARIABLE, value, 1) != 0)
        abort();
}

static void *trial_writer(void *argument)
{
    struct trial *trial = argument;
    if (trial->locked)
        pthread_mutex_lock(&trial_lock);
    trial_set(trial, "UTC1");
    if (trial->locked)
        pthread_mutex_unlock(&trial_lock);
    trial->written = true;
    return NULL;
}

static void *trial_reader(void *argument)
{
    struct trial *trial = argument;
    while (!trial->written)
        sched_yield();
    if (trial->locked)
        pthread_mutex_lock(&trial_lock);
    if (trial->through_libc)
        tzset();
    else
        trial->seen = getenv(TRIAL_VARIABLE) != NULL;
    if (trial->locked)
        pthread_mutex_unlock(&trial_lock);
    return NULL;
}

bool trial_run(const char *name)
{
    if (strcmp(name, "files") == 0)
        return rmdir(TRIAL_OLD_FOLDER) == 0 && mkdir(TRIAL_NEW_FOLDER, S_IRWXU) == 0;
    struct trial trial = {.locked = strcmp(name, "locked") == 0,
                          .through_libc = strcmp(name, "libc") == 0};
    if (!trial.locked && !trial.through_libc && strcmp(name, "race") != 0)
        return false;
    trial_set(&trial, "UTC0");

    pthread_t writer, reader;
    if (pthread_create(&writer, NULL, trial_writer, &trial) != 0)
        return false;
    bool both = pthread_create(&reader, NULL, trial_reader, &trial) == 0;
    pthread_join(writer, NULL);
    if (both)
        pthread_join(reader, NULL);
    return both;
}
