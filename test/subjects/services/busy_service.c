/*
 * busy_service THREADS WRITES ENDING: serves that many requests, a thread each, and makes that many
 * writes, all under one lock. Then it starts a logger, which takes none, and ends in one of these
 * ways.
 *
 *   quiet   the logger is joined before the last write
 *   race    it is joined after it
 *   crash   it dies in a getenv that it has made many times, during which apply_tenant writes
 *   killed  the same, with no write during that call
 *   prefork a worker that it forks crashes so, among many healthy ones, and it goes on writing
 *   wait    it reads on until standard input ends
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "private_memory.h"

enum {
    PAGE = 65536,
    WORKERS = 300 /* more than a small trace can keep */
};

static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool stops, has_faulted, may_die;
static atomic_long turns;
static char *switch_entry;

static void *serve_request(void *unused)
{
    pthread_mutex_lock(&settings_lock);
    getenv("LEVEL");
    pthread_mutex_unlock(&settings_lock);
    return unused;
}

static void set_level(long turn)
{
    pthread_mutex_lock(&settings_lock);
    setenv("LEVEL", turn % 2 ? "high" : "low", 1);
    pthread_mutex_unlock(&settings_lock);
}

static void *logger(void *unused)
{
    for (; !stops; turns++)
        getenv("UNSET_SWITCH");
    return unused;
}

static void *init_proxy(void *unused)
{
    setenv("PROXY", "on", 1);
    return unused;
}

static void *apply_tenant(void *unused)
{
    setenv("TENANT", "on", 1);
    return unused;
}

/* A removal frees nothing, so the race that it makes cannot crash. */
static void *drop_proxy(void *unused)
{
    unsetenv("PROXY");
    return unused;
}

static void run(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    pthread_join(thread, NULL);
}

static void await_turns(void)
{
    for (long until = turns + 3; turns < until;)
        sched_yield();
}

/* Keeps the logger inside its call, as a preemption would. */
static void hold_and_die(int number)
{
    has_faulted = true;
    while (!may_die)
        continue;
    raise(number == SIGSEGV || number == SIGBUS ? SIGKILL : number);
}

static void die_in_a_read(bool writes)
{
    signal(SIGSEGV, hold_and_die);
    signal(SIGBUS, hold_and_die);
    mprotect(switch_entry, PAGE, PROT_NONE);
    while (!has_faulted)
        sched_yield();
    mprotect(switch_entry, PAGE, PROT_READ);
    if (writes)
        run(apply_tenant);
    may_die = true;
    pause();
}

static void run_workers(long count, bool crashes)
{
    for (long i = 0; i < count; i++) {
        if (fork() == 0) {
            pthread_t thread;
            pthread_create(&thread, NULL, logger, NULL);
            await_turns();
            if (crashes)
                die_in_a_read(true);
            stops = true;
            pthread_join(thread, NULL);
            _exit(0);
        }
        wait(NULL);
    }
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    const char *ending = arguments[3];
    switch_entry = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    snprintf(switch_entry, PAGE, "SWITCH=on");
    putenv(switch_entry);
    run(init_proxy);
    print_private_memory();
    for (long i = strtol(arguments[1], NULL, 10); i > 0; i--)
        run(serve_request);
    for (long i = strtol(arguments[2], NULL, 10); i > 0; i--)
        set_level(i);
    print_private_memory();

    if (strcmp(ending, "prefork") == 0) {
        run_workers(WORKERS, false);
        run_workers(1, true);
        run_workers(WORKERS, false);
        for (long i = strtol(arguments[2], NULL, 10); i > 0; i--)
            set_level(i);
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, logger, NULL);
    await_turns();
    if (strcmp(ending, "crash") == 0 || strcmp(ending, "killed") == 0)
        die_in_a_read(strcmp(ending, "crash") == 0);
    if (strcmp(ending, "race") == 0)
        run(drop_proxy);
    if (strcmp(ending, "wait") == 0 && puts("ready") > 0 && fflush(stdout) == 0)
        getchar();
    await_turns();
    stops = true;
    pthread_join(thread, NULL);
    if (strcmp(ending, "quiet") == 0)
        run(drop_proxy);
    return 0;
}
