/* Every kind of call on the smallest stack that a thread can have, with 4 KiB of it in use. */
#include "host.h"

#include <limits.h>

static void *nothing(void *unused)
{
    return unused;
}

static void *work(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    volatile char in_use[4096];

    in_use[0] = in_use[sizeof in_use - 1] = 1;
    pthread_mutex_lock(&mutex);
    MUST(reads_right() && setenv("HOST_SMALL", "1", 1) == 0 && unsetenv("HOST_SMALL") == 0);
    pthread_mutex_unlock(&mutex);
    finish(start(nothing, NULL));
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", "exit 0", (char *)NULL);
        _exit(127);
    }
    MUST(status_of(child) == 0 && in_use[0]);
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    MUST(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN) == 0);
    MUST(pthread_create(&thread, &attributes, work, NULL) == 0);
    finish(thread);
    puts("done");
    return 0;
}
