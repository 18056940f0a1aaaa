#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MOST_HELPERS = 7
};

struct batch {
    void (*work)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *take_work(void *argument)
{
    struct batch *batch = argument;
    for (size_t index; (index = atomic_fetch_add(&batch->next, 1)) < batch->count;)
        batch->work(batch->context, index);
    return NULL;
}

void parallel_run(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct batch batch = {work, context, count, 0};
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    pthread_t helpers[MOST_HELPERS];
    size_t started = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    while (started < MOST_HELPERS && started + 1 < count && (long)started + 1 < cpus &&
           pthread_create(&helpers[started], &attributes, take_work, &batch) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    take_work(&batch);
    while (started)
        pthread_join(helpers[--started], NULL);
}
