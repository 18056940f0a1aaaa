/*
 * HOME is moved once, under a flag: by main if the first argument is "main", else by the first
 * thread. With the second argument "racy", one thread then changes it for a while.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un witness = {.sun_family = AF_UNIX};
static bool is_racy;

static bool has_scratch_home(void)
{
    const char *home = getenv("HOME");
    if (strstr(home, "inherited")) {
        int told = socket(AF_UNIX, SOCK_STREAM, 0);
        (void)!connect(told, (struct sockaddr *)&witness, sizeof witness);
        close(told);
    }
    return strcmp(home, "/scratch") == 0;
}

static void isolate(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_done;
    pthread_mutex_lock(&lock);
    if (!is_done)
        setenv("HOME", "/scratch", 1);
    is_done = true;
    pthread_mutex_unlock(&lock);
}

static void *reader(void *unused)
{
    isolate();
    return has_scratch_home() ? unused : "failed";
}

static void *writer(void *unused)
{
    isolate();
    if (is_racy) {
        setenv("HOME", "/own", 1);
        setenv("HOME", "/scratch", 1);
    }
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t threads[2];
    void *(*const routines[])(void *) = {writer, reader};
    bool has_failed = false;
    strncpy(witness.sun_path, getenv("WITNESS"), sizeof witness.sun_path - 1);
    is_racy = count > 2 && strcmp(arguments[2], "racy") == 0;
    if (strcmp(arguments[1], "main") == 0)
        isolate();
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, routines[i], NULL);
    for (int i = 0; i < 2; i++) {
        void *result;
        pthread_join(threads[i], &result);
        has_failed |= result != NULL;
    }
    return !has_scratch_home() || has_failed;
}
