/* A thread that sees the other's APP_MODE prints DEPLOY backwards, and aborts. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *set_mode(void *unused)
{
    setenv("APP_MODE", "fast", 1);
    setenv("APP_MODE", "usual", 1);
    return unused;
}

int main(void)
{
    const char *deploy = getenv("DEPLOY");
    setenv("APP_MODE", "usual", 1);
    pthread_t writer;
    pthread_create(&writer, NULL, set_mode, NULL);
    int is_usual = strcmp(getenv("APP_MODE"), "usual") == 0;
    if (!is_usual) {
        fputs("the message is ", stderr);
        for (size_t i = strlen(deploy); i-- > 0;)
            fputc(deploy[i], stderr);
        fputc('\n', stderr);
    }
    assert(is_usual);
    return pthread_join(writer, NULL);
}
