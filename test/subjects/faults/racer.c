/*
 * Usage: racer NAME [racy|locked [READS]]. Two threads race on NAME, or take a lock. With READS,
 * they do so on NAME_BEFORE and NAME_AFTER, with that many distinct reads in between.
 */
#include "../hosts/host.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool locked;

static void *writer(void *name)
{
    if (locked)
        pthread_mutex_lock(&mutex);
    setenv(name, "new", 1);
    if (locked)
        pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *reader(void *name)
{
    if (locked)
        pthread_mutex_lock(&mutex);
    void *value = getenv(name);
    if (locked)
        pthread_mutex_unlock(&mutex);
    return value;
}

static void race_on(const char *prefix, const char *suffix)
{
    char *name;

    MUST(asprintf(&name, "%s%s", prefix, suffix) > 0 && setenv(name, "old", 1) == 0);
    pthread_t threads[] = {start(reader, name), start(writer, name)};
    finish(threads[0]);
    finish(threads[1]);
    free(name);
}

static void *flood(void *count)
{
    char name[32];

    for (long i = strtol(count, NULL, 10); i > 0; i--) {
        snprintf(name, sizeof name, "FLOOD_%ld", i);
        MUST(!getenv(name));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    MUST(argc >= 2);
    locked = argc > 2 && strcmp(argv[2], "locked") == 0;
    race_on(argv[1], argc > 3 ? "_BEFORE" : "");
    if (argc > 3) {
        finish(start(flood, argv[3]));
        race_on(argv[1], "_AFTER");
    }
    puts("done");
    return 0;
}
