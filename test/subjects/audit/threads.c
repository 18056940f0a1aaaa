/* One write, in the company that argv[1] names. */
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int gate[2];

static void write_one(void)
{
    if (setenv("SETTING", "1", 1) != 0) /* the write */
        abort();
}

static void *read_zone(void *is_locked)
{
    if (is_locked)
        pthread_mutex_lock(&lock);
    tzset(); /* the read */
    if (is_locked)
        pthread_mutex_unlock(&lock);
    return NULL;
}

static void *wait_at_gate(void *unused)
{
    char byte;
    syscall(SYS_read, gate[0], &byte, 1);
    return unused;
}

static void *read_after_gate(void *unused)
{
    return read_zone(wait_at_gate(unused));
}

static int wait_unseen(void *unused)
{
    return wait_at_gate(unused) != NULL;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument) != 0) /* the start */
        abort();
    return thread;
}

static void start_unseen(void)
{
    static char stack[1 << 16];
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    if (clone(wait_unseen, stack + sizeof stack, flags, NULL) < 0)
        abort();
}

/* A sandbox that kills the process on the call by which threads are counted. */
static void forbid_stat(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_newfstatat, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof rules / sizeof rules[0], rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        abort();
}

int main(int argc, char **argv)
{
    const char *company = argc > 1 ? argv[1] : "";
    if (pipe(gate) != 0)
        return 1;
    if (strcmp(company, "joined") == 0) {
        /* The kernel still lists some of them when the join returns. */
        for (int turn = 0; turn < 300; turn++) {
            pthread_join(start(read_zone, NULL), NULL);
            write_one();
        }
    } else if (strcmp(company, "once") == 0) {
        /* In a small trace the one write that has company gives way to the rest. */
        for (int turn = 0; turn < 30000; turn++) {
            pthread_t other = turn == 10000 ? start(do_nothing, NULL) : 0;
            write_one();
            if (other)
                pthread_join(other, NULL);
        }
    } else if (strcmp(company, "reader") == 0 || strcmp(company, "locked") == 0) {
        write_one(); /* so the second only overwrites */
        pthread_t reader = start(read_zone, *company == 'l' ? &lock : NULL); /* first thread */
        pthread_mutex_lock(&lock);
        write_one(); /* second call */
        pthread_mutex_unlock(&lock);
        pthread_join(reader, NULL);
    } else if (strcmp(company, "piped") == 0) {
        pthread_t reader = start(read_after_gate, NULL);
        write_one();
        close(gate[1]);
        pthread_join(reader, NULL);
    } else if (strcmp(company, "late") == 0) {
        write_one();
        start_unseen();
        write_one();
    } else {
        if (strcmp(company, "idle") == 0)
            start(wait_at_gate, NULL);
        if (strcmp(company, "detached") == 0)
            pthread_detach(start(do_nothing, NULL));
        if (strcmp(company, "unseen") == 0)
            start_unseen();
        if (strcmp(company, "sandboxed") == 0)
            forbid_stat();
        write_one();
    }
    return 0;
}
