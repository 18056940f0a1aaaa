// Uses of envrace.h, chosen by the argument. Valid as C and as C++.
#include <envrace.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static const char *mode;
static char gate;

static int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static void enter_gate(void)
{
    while (__atomic_test_and_set(&gate, __ATOMIC_ACQUIRE))
        sched_yield();
    if (is("shared-lock"))
        envrace_lock_acquired_shared(&gate, "the gate");
    else
        envrace_lock_acquired(&gate, "the gate");
}

static void leave_gate(void)
{
    envrace_lock_releasing(&gate);
    __atomic_clear(&gate, __ATOMIC_RELEASE);
}

static void *change_mode(void *arg)
{
    enter_gate();
    setenv("APP_MODE", "odd", 1);
    setenv("APP_MODE", "usual", 1);
    leave_gate();
    return arg;
}

static void *read_mode(void *arg)
{
    int locks = is("lock") || is("shared-lock") || is("locked-parties");

    if (locks)
        enter_gate();
    if (is("ignore") || is("ignore-ended")) {
        envrace_ignore_begin();
        envrace_ignore_begin();
        envrace_ignore_end();
    }
    if (is("ignore-ended"))
        envrace_ignore_end();
    if (!getenv("APP_MODE"))
        exit(1);
    if (is("ignore"))
        envrace_ignore_end();
    if (locks)
        leave_gate();
    return arg;
}

static void run_as_test(const char *name, void *(*body)(void *))
{
    errno = EDOM;
    envrace_party_begin(name);
    if (errno != EDOM)
        exit(1);
    body(NULL);
    envrace_party_end();
}

int main(int argc, char **argv)
{
    pthread_t reader, writer;

    mode = argv[argc - 1];
    setenv("APP_MODE", "usual", 1);
    if (is("parties") || is("locked-parties")) {
        run_as_test("Settings.ChangesTheMode", change_mode);
        run_as_test("Settings.ReadsTheMode", read_mode);
        return 0;
    }
    pthread_create(&reader, NULL, read_mode, NULL);
    pthread_create(&writer, NULL, change_mode, NULL);
    pthread_join(reader, NULL);
    pthread_join(writer, NULL);
    return 0;
}
