/*
 * plain_threads WAY [locked]: a writer changes something for a while, and a reader depends on it.
 * Left alone, the reader comes after the writer. With "locked", one mutex covers them both.
 *
 *   loop       the reader loops over environ, which only a build with -DLOOPS names
 *   main_loop  so does the main thread
 *   folder     the reader uses a relative path
 *   condition  the reader calls getenv, and a condition meant for something else orders them
 *   endless    the reader calls getenv for ever
 *   zone       it calls mktime for ever, and the writer adds a variable
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS lacks it */

static const char *way;
static bool is_locked;
static atomic_bool has_written, is_logging, is_waiting;
static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t logged = PTHREAD_COND_INITIALIZER;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

/* Only for so long, as a rerun may be holding the other back. */
static void await(atomic_bool *flag)
{
    for (int tries = 0; tries < 20 && !*flag; tries++)
        usleep(1000);
}

static void *writer(void *unused)
{
    char home[4096];
    if (is_locked)
        pthread_mutex_lock(&settings_lock);
    if (is("zone"))
        setenv("TENANT", "new", 1);
    else if (!is("folder"))
        setenv("APP_MODE", "fast", 1), setenv("APP_MODE", "safe", 1);
    else if (!getcwd(home, sizeof home) || chdir("/") || chdir(home))
        abort();
    if (is_locked)
        pthread_mutex_unlock(&settings_lock);
    if (is("condition")) {
        is_logging = has_written = true;
        await(&is_waiting);
        pthread_mutex_lock(&log_lock);
        is_logging = false;
        pthread_cond_signal(&logged);
        pthread_mutex_unlock(&log_lock);
    }
    has_written = true;
    return unused;
}

static bool finds_all_well(void)
{
    if (is("folder"))
        return access("marker", F_OK) == 0;
    if (is("zone"))
        return mktime(&(struct tm){.tm_year = 100, .tm_mday = 1}) != -1;
    if (is("condition") || is("endless"))
        return strcmp(getenv("APP_MODE"), "safe") == 0;
#ifdef LOOPS
    for (char **entry = environ; *entry; entry++) {
        if (strcmp(*entry, "APP_MODE=fast") == 0)
            return false;
    }
#endif
    return true;
}

static void wait_for_log(void)
{
    pthread_mutex_lock(&log_lock);
    for (is_waiting = true; is_logging;)
        pthread_cond_wait(&logged, &log_lock);
    pthread_mutex_unlock(&log_lock);
}

static void check(void)
{
    if (is_locked)
        pthread_mutex_lock(&settings_lock);
    if (!finds_all_well())
        exit(1);
    if (is_locked)
        pthread_mutex_unlock(&settings_lock);
}

static void *reader(void *unused)
{
    await(&has_written);
    if (is("condition"))
        wait_for_log();
    check();
    if (is("endless") || is("zone")) {
        puts("ready");
        fflush(stdout);
        for (;; usleep(20000))
            check();
    }
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t one, other;
    way = arguments[1];
    is_locked = count > 2;
    setenv("APP_MODE", "safe", 1);
    pthread_create(&one, NULL, writer, NULL);
    if (is("main_loop")) {
        reader(NULL);
    } else {
        pthread_create(&other, NULL, reader, NULL);
        pthread_join(other, NULL);
    }
    return pthread_join(one, NULL);
}
