// A forked child sets APP_MODE in its own copy of the environment while a parent thread reads it.
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *reader(void *arg)
{
    for (int i = 0; i < 20; i++)
        if (getenv("APP_MODE"))
            exit(1);
    return arg;
}

static void child(void)
{
    setenv("APP_MODE", "fast", 1);
    _exit(getenv("APP_MODE") ? 0 : 1);
}

int main(void)
{
    pthread_t thread;
    int status;
    pid_t pid = fork();
    if (pid < 0)
        return 1;
    if (pid == 0)
        child();
    pthread_create(&thread, NULL, reader, NULL);
    pthread_join(thread, NULL);
    return waitpid(pid, &status, 0) != pid || status != 0;
}
