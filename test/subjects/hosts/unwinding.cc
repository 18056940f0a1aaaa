// Cancellation, pthread_exit and exceptions must unwind through the hooks and run destructors.
#include "host.h"

#include <mutex>
#include <stdexcept>

namespace
{
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
bool waiting;

struct Witness {
    const char *name;
    ~Witness()
    {
        printf("unwound %s %d\n", name, reads_right());
    }
};

void unlock(void *)
{
    pthread_mutex_unlock(&mutex);
}

void *wait_for_ever(void *)
{
    Witness witness{"wait"};
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, nullptr);
    waiting = true;
    pthread_cond_broadcast(&changed);
    while (waiting)
        pthread_cond_wait(&changed, &mutex);
    pthread_cleanup_pop(1);
    return nullptr;
}

// None of these calls is a cancellation point, so all must return.
void *call_while_cancelled(void *reached)
{
    Witness witness{"pending"};
    pthread_cancel(pthread_self());
    *static_cast<bool *>(reached) = reads_right() && setenv("HOST_PENDING", "1", 1) == 0;
    pthread_testcancel();
    return nullptr;
}

void *leave(void *result)
{
    Witness witness{"exit"};
    pthread_exit(result);
}

void throw_through_once()
{
    std::once_flag flag;
    for (int attempt = 0; attempt < 3; attempt++) {
        try {
            std::call_once(flag, [attempt] {
                Witness witness{"once"};
                if (attempt == 0)
                    throw std::runtime_error("thrown");
            });
        } catch (const std::exception &error) {
            printf("caught %s %d\n", error.what(), reads_right());
        }
    }
}
} // namespace

int main()
{
    pthread_t waiter = start(wait_for_ever, nullptr);
    pthread_mutex_lock(&mutex);
    while (!waiting)
        pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);
    pthread_cancel(waiter);
    printf("cancelled %d\n", finish(waiter) == PTHREAD_CANCELED);

    bool reached = false;
    finish(start(call_while_cancelled, &reached));
    printf("reached %d\n", reached);
    printf("result %d\n", finish(start(leave, &reached)) == &reached);
    throw_through_once();
    return 0;
}
