/* One thread uses the environment as the argument says, and another then adds and removes a name.
 * The flag keeps them apart, so nothing goes wrong, but is no order that a trace shows. */
#define _GNU_SOURCE
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_int is_done;

static void *use(void *how)
{
    static char name[] = "true";
    pid_t child;
    if (strcmp(how, "tzset") == 0)
        tzset();
    else if (strcmp(how, "spawn") != 0)
        how = getenv(how);
    else if (posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){name, NULL}, environ) == 0)
        waitpid(child, NULL, 0);
    is_done = 1;
    return how;
}

static void *change(void *unused)
{
    while (!is_done) {
    }
    setenv("ADDED", "1", 1);
    unsetenv("ADDED");
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t user, writer;
    if (count != 2)
        return 2;
    pthread_create(&user, NULL, use, arguments[1]);
    pthread_create(&writer, NULL, change, NULL);
    pthread_join(user, NULL);
    pthread_join(writer, NULL);
    return 0;
}
