/* Environment calls before main, after it, and while a thread is being taken down. */
#include "host.h"

static pthread_key_t key;

static void show(const char *when)
{
    printf("%s %d\n", when, reads_right() && setenv("WHEN", when, 1) == 0);
}

#ifdef __GLIBC__
/* Runs before every constructor, libc's included. */
static void before_constructors(void)
{
    printf("preinit %s\n", shown(getenv("HOST_ABSENT")));
}
__attribute__((used, section(".preinit_array"))) static void (*preinit)(void) = before_constructors;
#endif

__attribute__((constructor)) static void construct(void)
{
    show("constructor");
}

__attribute__((destructor)) static void destruct(void)
{
    show("destructor");
}

static void at_exit(void)
{
    show("atexit");
}

/* Asks to be called again, through every round that libc allows. */
static void end_thread(void *value)
{
    show("thread destructor");
    pthread_setspecific(key, value);
}

static void *work(void *main_thread)
{
    pthread_setspecific(key, &key);
    if (main_thread)
        finish(*(pthread_t *)main_thread);
    return NULL;
}

int main(void)
{
    static pthread_t self;

    atexit(at_exit);
    pthread_key_create(&key, end_thread);
    finish(start(work, NULL));
    self = pthread_self();
    start(work, &self);
    pthread_exit(NULL);
}
