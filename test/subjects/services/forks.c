/*
 * forks WAY: one thread forks while another may be inside setenv.
 *
 *   writes  the child calls setenv too
 *   execs   it only calls execve
 *   locked  it calls setenv, but the fork and the other's write take one lock
 *   joined  it calls setenv, but the other thread is over
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;
static int is_locked;

static void *tune(void *unused)
{
    if (is_locked)
        pthread_mutex_lock(&fork_lock);
    setenv("POOL_WIDTH", "2", 1);
    if (is_locked)
        pthread_mutex_unlock(&fork_lock);
    return unused;
}

static void start_worker(int execs)
{
    char program[] = "/bin/sh", option[] = "-c", script[] = ":", role[] = "ROLE=child";
    if (is_locked)
        pthread_mutex_lock(&fork_lock);
    if (fork() == 0) {
        alarm(2);
        if (execs)
            execve(program, (char *[]){program, option, script, NULL}, (char *[]){role, NULL});
        _exit(setenv("ROLE", "child", 1));
    }
    if (is_locked)
        pthread_mutex_unlock(&fork_lock);
    wait(NULL);
}

int main(int count, char **arguments)
{
    const char *way = arguments[count - 1];
    pthread_t thread;
    is_locked = strcmp(way, "locked") == 0;
    pthread_create(&thread, NULL, tune, NULL);
    if (strcmp(way, "joined") == 0)
        pthread_join(thread, NULL);
    start_worker(strcmp(way, "execs") == 0);
    if (strcmp(way, "joined") != 0)
        pthread_join(thread, NULL);
    return 0;
}
