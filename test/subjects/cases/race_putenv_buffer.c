// One thread rewrites a buffer already given to putenv while another reads that variable.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static char entry[] = "APP_MODE=aaaa";

static void *rewrite_entry(void *arg)
{
    for (int i = 0; i < 200; i++)
        for (int j = 9; j < 13; j++)
            entry[j] = i % 2 ? 'a' : 'b';
    return arg;
}

static void *read_mode(void *arg)
{
    for (int i = 0; i < 200; i++) {
        const char *mode = getenv("APP_MODE");
        if (strcmp(mode, "aaaa") != 0 && strcmp(mode, "bbbb") != 0)
            exit(1);
    }
    return arg;
}

int main(void)
{
    pthread_t a, b;
    putenv(entry);
    pthread_create(&a, NULL, read_mode, NULL);
    pthread_create(&b, NULL, rewrite_entry, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
