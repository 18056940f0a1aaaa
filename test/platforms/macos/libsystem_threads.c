/* Threads, their locals, and what they wait on. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libsystem.h"

enum {
    MOST_LOCAL_BYTES = 8192,
    MAIN_STACK_SIZE = 4 << 20,
    NANOSECONDS = 1000000000
};

/* ---- Thread-locals: the program's are a block among this program's own ---- */

static _Thread_local _Alignas(64) char locals[MOST_LOCAL_BYTES];
static _Thread_local struct span stack;
static struct span initial_locals;

struct local {
    void *find;
    uintptr_t key;
    uintptr_t offset;
};

/* Its callers expect it to keep every register but x0, x16 and x17. */
void find_local(void);
__asm__(".text\n.balign 4\n"
        "find_local: mrs x16, tpidr_el0; ldr x17, [x0, 16]; add x0, x16, x17; ret");
PROVIDE(_tlv_bootstrap, find_local);

int at_thread_exit(void (*end)(void *), void *value,
                   void *library) __asm__("__cxa_thread_atexit_impl");

STAND_IN(void, _tlv_atexit, void (*end)(void *), void *value)
{
    at_thread_exit(end, value, &initial_locals);
}

static void begin_thread(struct span own_stack)
{
    stack = own_stack;
    if (initial_locals.size)
        memcpy(locals, initial_locals.start, initial_locals.size);
}

void libsystem_start_threads(const struct image *program, void *stack_top)
{
    struct span all = image_section(program, "__thread_vars");
    initial_locals = image_section(program, "__thread_data");
    if (initial_locals.size + image_section(program, "__thread_bss").size > sizeof locals / 2)
        libsystem_lacks("room for thread-locals");
    for (size_t i = 0; i < all.size / sizeof(struct local); i++)
        ((struct local *)all.start)[i].offset +=
            (uintptr_t)locals - (uintptr_t)__builtin_thread_pointer();
    begin_thread((struct span){(char *)stack_top - MAIN_STACK_SIZE, MAIN_STACK_SIZE});

    pthread_key_t never_given; /* Darwin keeps the first keys for itself */
    pthread_key_create(&never_given, NULL);
}

STAND_IN(int, pthread_key_create, unsigned long *key, void (*end)(void *))
{
    *key = 0;
    return pthread_key_create((pthread_key_t *)key, end);
}

AS_IN_GLIBC(pthread_key_delete);
AS_IN_GLIBC(pthread_getspecific);
AS_IN_GLIBC(pthread_setspecific);

/* ---- Threads. Those functions that take one are only asked about the caller. ---- */

struct start {
    void *(*function)(void *);
    void *argument;
};

static void *start_thread(void *given)
{
    struct start start = *(struct start *)given;
    struct span own_stack;
    pthread_attr_t attributes;

    free(given);
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, (void **)&own_stack.start, &own_stack.size);
    pthread_attr_destroy(&attributes);
    begin_thread(own_stack);
    return start.function(start.argument);
}

STAND_IN(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
         void *(*function)(void *), void *argument)
{
    struct start *start = malloc(sizeof *start);
    *start = (struct start){function, argument};
    return darwin_error(pthread_create(thread, attributes, start_thread, start));
}

AS_IN_GLIBC(pthread_atfork);
AS_IN_GLIBC(pthread_attr_destroy);
AS_IN_GLIBC(pthread_attr_getstacksize);
AS_IN_GLIBC(pthread_attr_init);
AS_IN_GLIBC(pthread_attr_setstacksize);
AS_IN_GLIBC(pthread_detach);
AS_IN_GLIBC(pthread_join);
AS_IN_GLIBC(pthread_self);
AS_IN_GLIBC(sched_yield);
PROVIDE(pthread_mach_thread_np, gettid);

STAND_IN(void *, pthread_get_stackaddr_np, void)
{
    return stack.start + stack.size;
}

STAND_IN(size_t, pthread_get_stacksize_np, void)
{
    return stack.size;
}

STAND_IN(int, pthread_main_np, void)
{
    return gettid() == getpid();
}

STAND_IN(int, pthread_setname_np, void)
{
    return 0;
}

STAND_IN(int, pthread_threadid_np, pthread_t thread, uint64_t *id)
{
    (void)thread;
    *id = (uint64_t)gettid();
    return 0;
}

STAND_IN(int, thread_info, int thread, int flavor, int *facts)
{
    enum {
        BASIC_INFO = 3,
        RUN_STATE = 6,
        RUNNING = 1,
        WAITING = 3
    };
    if (flavor != BASIC_INFO)
        libsystem_lacks("this flavor of thread_info");
    char text[256];
    int saved_errno = errno;
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = read(fd, text, sizeof text);
    const char *name_end = size > 0 ? memrchr(text, ')', (size_t)size) : NULL;
    close(fd);
    errno = saved_errno;
    facts[RUN_STATE] = name_end && name_end[2] == 'S' ? WAITING : RUNNING;
    return !name_end;
}

STAND_IN(int, proc_pidinfo, int pid, int flavor, uint64_t argument, int *facts, int size)
{
    enum {
        TASK_INFO = 4,
        THREAD_COUNT = 21
    };
    struct stat threads;
    if (flavor != TASK_INFO || argument || pid != getpid())
        libsystem_lacks("this flavor of proc_pidinfo");
    if (stat("/proc/self/task", &threads) != 0)
        return 0;
    facts[THREAD_COUNT] = (int)threads.st_nlink - 2;
    return size;
}

/* ---- Locks. Darwin's begin with a signature, and glibc's fit behind it. ---- */

static void *behind_signature(void *object)
{
    return (long *)object + 1;
}

#define ON_GLIBCS_OBJECT(name)                                                                     \
    STAND_IN(int, name, void *object)                                                              \
    {                                                                                              \
        return darwin_error(name(behind_signature(object)));                                       \
    }

ON_GLIBCS_OBJECT(pthread_mutex_destroy)
ON_GLIBCS_OBJECT(pthread_mutex_lock)
ON_GLIBCS_OBJECT(pthread_mutex_trylock)
ON_GLIBCS_OBJECT(pthread_mutex_unlock)
AS_IN_GLIBC(pthread_mutexattr_destroy);
AS_IN_GLIBC(pthread_mutexattr_init);

STAND_IN(int, pthread_mutexattr_settype, pthread_mutexattr_t *attributes, int type)
{
    const int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_RECURSIVE};
    return pthread_mutexattr_settype(attributes, types[type]);
}

STAND_IN(int, pthread_mutex_init, void *mutex, const pthread_mutexattr_t *attributes)
{
    *(long *)mutex = 0x4d55545a;
    return pthread_mutex_init(behind_signature(mutex), attributes);
}

STAND_IN(int, pthread_once, void *once, void (*function)(void))
{
    return pthread_once(behind_signature(once), function);
}

/* ---- Waits ---- */

/* 0, or Linux's error. LIMIT may be NULL. */
static int futex(void *word, int operation, uint32_t value, const struct timespec *limit)
{
    int saved_errno = errno;
    int error = syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, limit, NULL,
                        FUTEX_BITSET_MATCH_ANY) < 0
                    ? errno
                    : 0;
    errno = saved_errno;
    return error;
}

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NANOSECONDS),
                             (long)(nanoseconds % NANOSECONDS)};
}

STAND_IN(int, __ulock_wait, uint32_t operation, void *word, uint64_t value, uint32_t microseconds)
{
    (void)operation;
    struct timespec limit = timespec_of(microseconds * UINT64_C(1000));
    return -darwin_error(futex(word, FUTEX_WAIT, (uint32_t)value, microseconds ? &limit : NULL));
}

STAND_IN(int, __ulock_wake, uint32_t operation, void *word)
{
    (void)operation;
    return -futex(word, FUTEX_WAKE, INT_MAX, NULL);
}

/* glibc's condition variable does not fit into Darwin's, so this one is a count of signals. */
static int wait_for_signal(void *condition, void *mutex, int operation,
                           const struct timespec *limit)
{
    _Atomic uint32_t *signals = behind_signature(condition);
    uint32_t seen = *signals;
    darwin_pthread_mutex_unlock(mutex);
    int error = futex((void *)signals, operation, seen, limit);
    darwin_pthread_mutex_lock(mutex);
    return error == ETIMEDOUT ? darwin_error(error) : 0;
}

static int send_signal(void *condition, uint32_t most_woken)
{
    ++*(_Atomic uint32_t *)behind_signature(condition);
    return futex(behind_signature(condition), FUTEX_WAKE, most_woken, NULL);
}

STAND_IN(int, pthread_cond_wait, void *condition, void *mutex)
{
    return wait_for_signal(condition, mutex, FUTEX_WAIT, NULL);
}

STAND_IN(int, pthread_cond_timedwait, void *condition, void *mutex, const struct timespec *until)
{
    return wait_for_signal(condition, mutex, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, until);
}

STAND_IN(int, pthread_cond_timedwait_relative_np, void *condition, void *mutex,
         const struct timespec *limit)
{
    return wait_for_signal(condition, mutex, FUTEX_WAIT, limit);
}

STAND_IN(int, pthread_cond_signal, void *condition)
{
    return send_signal(condition, 1);
}

STAND_IN(int, pthread_cond_broadcast, void *condition)
{
    return send_signal(condition, INT_MAX);
}

STAND_IN(int, pthread_cond_init, void)
{
    return 0;
}

STAND_IN(int, pthread_cond_destroy, void)
{
    return 0;
}

STAND_IN(sem_t *, dispatch_semaphore_create, long value)
{
    sem_t *semaphore = malloc(sizeof *semaphore);
    sem_init(semaphore, 0, (unsigned)value);
    return semaphore;
}

PROVIDE(dispatch_release, free);

STAND_IN(uint64_t, dispatch_time, uint64_t from, int64_t nanoseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (from ? from : (uint64_t)(now.tv_sec * NANOSECONDS + now.tv_nsec)) +
           (uint64_t)nanoseconds;
}

STAND_IN(long, dispatch_semaphore_wait, sem_t *semaphore, uint64_t until)
{
    struct timespec limit = timespec_of(until);
    int result;
    do
        result = until == UINT64_MAX ? sem_wait(semaphore)
                                     : sem_clockwait(semaphore, CLOCK_MONOTONIC, &limit);
    while (result != 0 && errno == EINTR);
    return result != 0;
}

STAND_IN(long, dispatch_semaphore_signal, sem_t *semaphore)
{
    return sem_post(semaphore);
}
