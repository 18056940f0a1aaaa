/* One thread makes the write named as argument while another looks up an unrelated name. The flag
 * keeps the two apart, so nothing crashes, but is no order that a trace shows. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_int has_read;

static void *look_up(void *unused)
{
    (void)unused;
    char *value = getenv("UNRELATED");
    has_read = 1;
    return value;
}

static void *change(void *effect)
{
    while (!has_read) {
    }
    if (strcmp(effect, "remove") == 0)
        unsetenv("PRESENT");
    else if (strcmp(effect, "add") == 0)
        setenv("ADDED", "new", 1);
    else
        setenv("PRESENT", "new", 1);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t reader;
    pthread_t writer;

    if (argc != 2 || setenv("PRESENT", "old", 1) != 0)
        return 2;
    pthread_create(&reader, NULL, look_up, NULL);
    pthread_create(&writer, NULL, change, argv[1]);
    pthread_join(reader, NULL);
    pthread_join(writer, NULL);
    return 0;
}
