/* Changes the working folder "before", "during" or "after" the life of a thread. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void *look(void *unused)
{
    return access("fixture", F_OK) == 0 ? unused : NULL;
}

static int move_if(const char *when, const char *now)
{
    return strcmp(when, now) == 0 ? chdir("/") : 0;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    const char *when = arguments[count - 1];
    int failed = move_if(when, "before");
    pthread_create(&thread, NULL, look, NULL);
    failed |= move_if(when, "during");
    pthread_join(thread, NULL);
    return failed | move_if(when, "after");
}
