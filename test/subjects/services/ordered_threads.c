/*
 * ordered_threads WAY [correct]: threads that can fail in an order which the first run does not
 * have. That run takes turns, and leaves a file by which later runs know not to.
 *
 *   leftover  every call is locked, but a writer leaves its value for the reader
 *   need      every call is locked, but the reader needs the writer's value
 *   late      the same with no lock, which would not help
 *   cache     every call is locked, but the writer may fill the reader's cache
 *   two       the reader fails only while two writers both have their values set
 *   saved     two writers put back what they saved, and main checks afterwards
 *   umask     two threads ask for the umask by setting it
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *way;
static bool is_correct, takes_turns;
static atomic_int turn;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static bool needs_value(void)
{
    return is("need") || is("late");
}

static bool is_fast(const char *name)
{
    return strcmp(getenv(name), "fast") == 0;
}

static bool was_fast(void)
{
    static int known = -1;
    if (known < 0 || is_correct)
        known = is_fast("APP_MODE");
    return known;
}

static void require(bool holds)
{
    if (!holds)
        exit(1);
}

static void set_for_now(const char *name)
{
    char saved[16];
    snprintf(saved, sizeof saved, "%s", getenv(name));
    setenv(name, "fast", 1);
    if (is("cache"))
        was_fast();
    setenv(name, saved, 1);
}

static void first(void)
{
    if (needs_value())
        setenv("APP_MODE", "fast", 1);
    else if (is("leftover"))
        require(!is_fast("APP_MODE"));
    else if (is("cache"))
        require(!was_fast());
    else if (is("two"))
        require(is_fast("APP_MODE") + is_fast("APP_DISK") < 2);
    else if (is("umask"))
        umask(umask(0));
    else
        set_for_now("APP_MODE");
}

static void second(void)
{
    if (needs_value())
        require(is_fast("APP_MODE"));
    else if (is("leftover") && !is_correct)
        setenv("APP_MODE", "fast", 1);
    else if (is("umask"))
        umask(umask(0));
    else
        set_for_now("APP_MODE");
}

static void third(void)
{
    if (is("two"))
        set_for_now("APP_DISK");
}

static void (*const parts[])(void) = {first, second, third};

static void *run(void *argument)
{
    int own = *(const int *)argument;
    while (takes_turns && atomic_load_explicit(&turn, memory_order_relaxed) != own)
        sched_yield();
    bool is_locked = is_correct || is("leftover") || is("need") || is("cache");
    if (is_locked)
        pthread_mutex_lock(&lock);
    parts[own]();
    if (is_locked)
        pthread_mutex_unlock(&lock);
    turn++;
    return NULL;
}

int main(int count, char **arguments)
{
    static int numbers[] = {0, 1, 2};
    pthread_t threads[3];
    way = arguments[1];
    is_correct = count > 2;
    takes_turns = open("has_run", O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0;
    umask(022);
    setenv("APP_MODE", needs_value() && is_correct ? "fast" : "safe", 1);
    setenv("APP_DISK", "safe", 1);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, run, &numbers[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    require(!is("saved") || !is_fast("APP_MODE"));
    require(umask(0) == 022);
    return 0;
}
