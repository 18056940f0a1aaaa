// C11 threads that share a C11 mutex.
#include <stdlib.h>
#include <string.h>
#include <threads.h>

static mtx_t env_lock;

static int change_mode(void *arg)
{
    (void)arg;
    mtx_lock(&env_lock);
    setenv("APP_MODE", "odd", 1);
    setenv("APP_MODE", "usual", 1);
    mtx_unlock(&env_lock);
    return 0;
}

static int read_mode(void *arg)
{
    (void)arg;
    mtx_lock(&env_lock);
    if (strcmp(getenv("APP_MODE"), "usual") != 0)
        exit(1);
    mtx_unlock(&env_lock);
    return 0;
}

int main(void)
{
    thrd_t a, b;

    setenv("APP_MODE", "usual", 1);
    mtx_init(&env_lock, mtx_plain);
    thrd_create(&a, read_mode, NULL);
    thrd_create(&b, change_mode, NULL);
    thrd_join(a, NULL);
    thrd_join(b, NULL);
    unsetenv("APP_MODE");
    return 0;
}
