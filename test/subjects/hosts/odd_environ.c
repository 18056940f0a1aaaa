/* environ null, replaced, read-only and holding malformed entries. */
#include "host.h"

#include <time.h>

static void *probe(void *when)
{
    printf("%s: %s %s %s\n", (char *)when, shown(getenv("A")), shown(getenv("BARE")),
           shown(getenv("")));
    tzset();
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", "echo child ${A-none}", (char *)NULL);
        _exit(127);
    }
    printf("status %d\n", status_of(child));
    return NULL;
}

int main(void)
{
    static const char *const fixed[] = {"BARE", "=nameless", "", "A=first", "A=second", NULL};
    static char first[] = "A=own", again[] = "A=again";
    static char *own[] = {first, again, NULL};

    MUST(reads_right());
    environ = NULL;
    probe((char[]){"null"});
    finish(start(probe, (char[]){"null, in a thread"}));
    printf("%d", unsetenv("A"));
    printf(" %d\n", setenv("A", "set", 1));
    probe((char[]){"set"});

    environ = (char **)fixed;
    probe((char[]){"read-only"});
    environ = own;
    printf("%d", unsetenv("A"));
    printf(" %s %d\n", shown(own[0]), environ == own);
    probe((char[]){"own"});
    return 0;
}
