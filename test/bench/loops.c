/*
 * loops WORK THREADS COUNT
 *
 * Does WORK COUNT times on each thread, and prints the seconds that one turn took.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"

enum {
    VARIABLES = 50,
    FRAMES = 10,
    MAX_THREADS = 2
};

static long count;
static volatile long sink;

static __attribute__((noinline)) void miss_at_depth(int frames)
{
    if (frames > 1) {
        miss_at_depth(frames - 1);
        sink++; /* no tail call */
        return;
    }
    for (long i = 0; i < count; i++) {
        if (getenv("RUST_LOG_STYLE"))
            abort();
        __asm__ volatile("" ::: "memory");
    }
}

static void *miss(void *unused)
{
    miss_at_depth(FRAMES);
    return unused;
}

static void *lock(void *unused)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    sink = getenv("HOME") != NULL; /* a thread that has used the environment costs more */
    for (long i = 0; i < count; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *look_for_file(void *unused)
{
    for (long i = 0; i < count; i++)
        sink = access("missing", F_OK);
    return unused;
}

/* No two of these accesses are alike, and they race. Overwriting cannot crash glibc's readers. */
static void *overwrite_and_read(void *thread)
{
    char name[32], value[48];
    for (long i = 0; i < count; i += 2) {
        snprintf(name, sizeof name, "%c_SETTING_%ld", (char)('A' + i / 2 % VARIABLES % 26),
                 i / 2 % VARIABLES);
        snprintf(value, sizeof value, "%p %ld", thread, i);
        setenv(name, value, 1);
        sink = getenv(name) != NULL;
    }
    return NULL;
}

static void *read_new_names(void *thread)
{
    char name[48];
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof name, "NAME_%p_%ld", thread, i);
        sink = getenv(name) != NULL;
    }
    return NULL;
}

static void *read_once(void *unused)
{
    sink = getenv("HOME") != NULL;
    return unused;
}

/* Leaves this process's memory map on stdout. */
static void *start_threads(void *unused)
{
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, read_once, NULL) != 0 || pthread_join(thread, NULL) != 0)
            abort();
    }
    FILE *map = fopen("/proc/self/smaps", "r");
    if (!map)
        abort();
    for (int byte; (byte = getc(map)) != EOF;)
        putchar(byte);
    fclose(map);
    return unused;
}

static void fill_environment(void)
{
    static char entries[VARIABLES][32], *array[VARIABLES + 1];
    for (int i = 0; i < VARIABLES; i++) {
        snprintf(entries[i], sizeof entries[i], "%c_SETTING_%d=value", 'A' + i % 26, i);
        array[i] = entries[i];
    }
    environ = array;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*run)(void *);
    } works[] = {{"getenv", miss},          {"mutex", lock},
                 {"paths", look_for_file},  {"writes", overwrite_and_read},
                 {"names", read_new_names}, {"threads", start_threads}};
    void *(*work)(void *) = NULL;
    for (size_t i = 0; argc == 4 && i < sizeof works / sizeof works[0]; i++)
        work = strcmp(argv[1], works[i].name) == 0 ? works[i].run : work;
    long thread_count = work ? strtol(argv[2], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS)
        return 2;
    count = strtol(argv[3], NULL, 10);
    fill_environment();

    pthread_t threads[MAX_THREADS];
    double start = seconds_now();
    for (long i = 0; i < thread_count; i++) {
        if (pthread_create(&threads[i], NULL, work, &threads[i]) != 0)
            abort();
    }
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%.12f\n", (seconds_now() - start) / (double)count);
    return 0;
}
