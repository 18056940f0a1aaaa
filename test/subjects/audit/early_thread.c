/* A library whose constructor has libc start a thread, which no hook sees. */
#include <signal.h>
#include <stdlib.h>
#include <time.h>

static void ring(union sigval unused)
{
    (void)unused;
}

__attribute__((constructor)) static void start_timer(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = ring};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
        abort();
}
