/* A race on MODE, by a thread that names all it can after TOKEN. */
#define _GNU_SOURCE
#include <envrace.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static const char *token;

static char *named(const char *kind)
{
    static char name[256];
    snprintf(name, sizeof name, "%s-%s", kind, token);
    return name;
}

static void *write_mode(void *unused)
{
    char longest_name[16];
    snprintf(longest_name, sizeof longest_name, "%.15s", named("t"));
#ifdef __APPLE__
    pthread_setname_np(longest_name);
#else
    pthread_setname_np(pthread_self(), longest_name);
#endif
    envrace_party_begin(named("party"));
    envrace_lock_acquired(&token, named("lock"));
    setenv("MODE", getenv(named("VARIABLE")) ? "odd" : "fast", 1);
    envrace_lock_releasing(&token);
    envrace_party_end();
    return unused;
}

int main(void)
{
    token = getenv("TOKEN");
    setenv("MODE", "usual", 1);
    pthread_t writer;
    pthread_create(&writer, NULL, write_mode, NULL);
    int is_set = getenv("MODE") != NULL;
    pthread_join(writer, NULL);

    pid_t child;
    char *arguments[] = {named("program"), NULL};
    if (posix_spawn(&child, arguments[0], NULL, NULL, arguments, arguments + 1) == 0)
        waitpid(child, NULL, 0);
    return !is_set;
}
