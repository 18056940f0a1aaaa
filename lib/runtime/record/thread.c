#include "runtime/record/thread.h"

/* Adopting a thread involves the scheduler, which is itself built on this file. */
static WRITTEN_AT_START struct thread *(*adopter)(void);

void thread_set_adopter(struct thread *(*adopt)(void))
{
    adopter = adopt;
}

struct thread *thread_adopt(void)
{
    return runtime_is_recording() ? adopter() : NULL;
}
