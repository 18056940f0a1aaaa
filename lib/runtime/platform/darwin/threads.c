#include <libproc.h>
#include <mach/mach.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "runtime/platform/darwin/keep_errno.h"
#include "runtime/platform/other_threads.h"
#include "runtime/platform/platform.h"

/* The wait under libc++'s std::atomic. Its public form needs macOS 14.4. */
int ulock_wait(uint32_t operation, void *word, uint64_t expected,
               uint32_t microseconds) __asm__("___ulock_wait");
int ulock_wake(uint32_t operation, void *word, uint64_t unused) __asm__("___ulock_wake");

enum {
    ULOCK_COMPARE_AND_WAIT = 1,
    ULOCK_WAKE_ALL = 0x100,
    ULOCK_NO_ERRNO = 0x1000000
};
enum {
    THREAD_NAME_LIMIT = 63
};

pthread_key_t platform_self_key;

/* An ending thread's keys are cleared one by one, while later destructors still reach the hooks. */
static void keep_self(void *self)
{
    pthread_setspecific(platform_self_key, self);
}

void platform_set_self(void *self)
{
    if (platform_self_key || pthread_key_create(&platform_self_key, keep_self) == 0)
        keep_self(self);
}

uint64_t platform_thread_id(void)
{
    return pthread_mach_thread_np(pthread_self());
}

bool platform_is_main_thread(void)
{
    return pthread_main_np() > 0;
}

size_t platform_thread_name_limit(void)
{
    return THREAD_NAME_LIMIT;
}

bool platform_thread_asleep(uint64_t id)
{
    thread_basic_info_data_t facts;
    mach_msg_type_number_t count = THREAD_BASIC_INFO_COUNT;

    if (thread_info((thread_act_t)id, THREAD_BASIC_INFO, (thread_info_t)&facts, &count) !=
        KERN_SUCCESS)
        return true;
    return facts.run_state != TH_STATE_RUNNING && facts.run_state != TH_STATE_UNINTERRUPTIBLE;
}

static bool describe_task(struct proc_taskinfo *facts)
{
    KEEP_ERRNO;
    return proc_pidinfo(getpid(), PROC_PIDTASKINFO, 0, facts, sizeof *facts) == (int)sizeof *facts;
}

unsigned platform_count_threads(void)
{
    struct proc_taskinfo facts;
    return !describe_task(&facts) ? 0 : facts.pti_threadnum == 1 ? 1 : 2;
}

bool platform_has_made_no_thread(void)
{
    return false;
}

bool platform_others_are_running(void)
{
    struct proc_taskinfo facts = {0};
    return describe_task(&facts) && facts.pti_numrunning > 1;
}

uint64_t platform_others_cpu_time(void)
{
    uint64_t own = clock_gettime_nsec_np(CLOCK_THREAD_CPUTIME_ID);
    return clock_gettime_nsec_np(CLOCK_PROCESS_CPUTIME_ID) - own;
}

struct stack_bounds platform_main_stack(void)
{
    if (!platform_is_main_thread())
        return (struct stack_bounds){0, 0};
    uintptr_t high = (uintptr_t)pthread_get_stackaddr_np(pthread_self());
    return (struct stack_bounds){high - pthread_get_stacksize_np(pthread_self()), high};
}

bool platform_is_permanent(uintptr_t address)
{
    (void)address;
    return false;
}

void platform_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds)
{
    uint64_t microseconds = nanoseconds / 1000 + 1; /* 0 would mean for ever */

    ulock_wait(ULOCK_COMPARE_AND_WAIT | ULOCK_NO_ERRNO, (void *)word, expected,
               microseconds < UINT32_MAX ? (uint32_t)microseconds : UINT32_MAX);
}

void platform_wake_all(_Atomic uint32_t *word)
{
    ulock_wake(ULOCK_COMPARE_AND_WAIT | ULOCK_WAKE_ALL | ULOCK_NO_ERRNO, (void *)word, 0);
}

void platform_yield(void)
{
    sched_yield();
}
