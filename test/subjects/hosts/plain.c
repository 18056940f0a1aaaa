/* An ordinary, correctly ordered program, for sanitizers and other preloads to wrap. */
#include "host.h"

#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int arrived;

static void *work(void *unused)
{
    pthread_mutex_lock(&mutex);
    MUST(reads_right() && setenv("HOST_SHARED", arrived ? "second" : "first", 1) == 0);
    tzset();
    arrived++;
    pthread_cond_broadcast(&changed);
    while (arrived < 2)
        pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void)
{
    pthread_t threads[] = {start(work, NULL), start(work, NULL)};

    finish(threads[0]);
    finish(threads[1]);
    printf("%s, %s\n", shown(getenv("HOST_SHARED")), shown(getenv("HOST_MADE_UP")));
    printf("%d\n", setenv("HOST_REFUSED", "1", 1) == 0 ? 0 : errno);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        _exit(reads_right() ? 5 : 1);
    return WEXITSTATUS(status_of(child)) + 2;
}
