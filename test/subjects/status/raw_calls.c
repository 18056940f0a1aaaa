/* Two declared tests. One changes the folder, and the other names a path in a raw system call. */
#define _GNU_SOURCE
#include <envrace.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *call, *path;

static void *look(void *unused)
{
    char text[4096];
    envrace_party_begin("looks");
    if (strcmp(call, "faccessat") == 0)
        syscall(SYS_faccessat, AT_FDCWD, path, F_OK);
    if (strcmp(call, "readlinkat") == 0)
        syscall(SYS_readlinkat, AT_FDCWD, path, text, sizeof text);
    if (strcmp(call, "linkat") == 0)
        syscall(SYS_linkat, AT_FDCWD, "/absent", AT_FDCWD, path, 0);
    if (strcmp(call, "statfs") == 0)
        syscall(SYS_statfs, path, text);
#ifdef SYS_access
    if (strcmp(call, "access") == 0)
        syscall(SYS_access, path, F_OK);
#else
    if (strcmp(call, "access") == 0)
        syscall(SYS_faccessat, AT_FDCWD, path, F_OK);
#endif
    envrace_party_end();
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    int home = open(".", O_RDONLY);
    if (count != 3)
        return 2;
    call = arguments[1];
    path = arguments[2];
    pthread_create(&thread, NULL, look, NULL);
    pthread_join(thread, NULL);
    envrace_party_begin("moves");
    syscall(SYS_chdir, "/");
    syscall(SYS_fchdir, home);
    envrace_party_end();
    return 0;
}
