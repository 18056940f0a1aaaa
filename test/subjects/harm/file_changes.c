/*
 * file_changes CALL PATH [OTHER] [, CALL ...]: change files by those calls of libc, and print a
 * line for each: "ok", the number of its error, or for `read` what the file holds.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static int scribble(int fd)
{
    return fd < 0 || write(fd, "scribble", 8) != 8 ? -1 : close(fd);
}

static int scribble_stream(FILE *file)
{
    return !file || fputs("scribble", file) < 0 ? -1 : fclose(file);
}

static int bind_socket(const char *path)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path, sizeof name.sun_path, "%s", path);
    return bind(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&name, sizeof name);
}

static int print_file(const char *path)
{
    char text[64] = "";
    int fd = open(path, O_RDONLY);
    return fd < 0 || read(fd, text, sizeof text - 1) < 0 ? -1 : printf("%s ", text);
}

static int reopen(const char *path)
{
    char link[32];
    snprintf(link, sizeof link, "/dev/fd/%d", open(path, O_RDONLY));
    return scribble(open(link, O_WRONLY | O_TRUNC));
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

#define CALL(name, ...)                                                                            \
    if (strcmp(call, name) == 0)                                                                   \
    return (__VA_ARGS__)

static int perform(const char *call, char *path, const char *other)
{
    static const struct timeval long_ago[] = {{1, 0}, {1, 0}};
    pthread_t thread;
    CALL("thread", pthread_create(&thread, NULL, idle, NULL));
    CALL("chdir", chdir(path));
    CALL("read", print_file(path));
    CALL("write", scribble(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644)));
    CALL("append", scribble(open(path, O_WRONLY | O_APPEND)));
    CALL("create_new", scribble(open(path, O_WRONLY | O_CREAT | O_EXCL, 0644)));
    CALL("open_only", open(path, O_RDWR | O_CREAT, 0644));
    CALL("openat", scribble(openat(open(other, O_RDONLY), path, O_WRONLY | O_TRUNC)));
    CALL("reopen", reopen(path));
    CALL("creat", scribble(creat(path, 0644)));
    CALL("fopen", scribble_stream(fopen(path, "r+")));
    CALL("mkstemp", scribble(mkstemp(path)));
    CALL("mkdtemp", mkdtemp(path) ? 0 : -1);
    CALL("truncate", truncate(path, 1));
    CALL("mkdir", mkdir(path, 0755));
    CALL("mkfifo", mkfifo(path, 0644));
    CALL("bind", bind_socket(path));
    CALL("symlink", symlink(path, other));
    CALL("link", link(path, other));
    CALL("rename", rename(path, other));
    CALL("unlink", unlink(path));
    CALL("unlinkat", unlinkat(open(other, O_RDONLY), path, 0));
    CALL("rmdir", rmdir(path));
    CALL("remove", remove(path));
    CALL("chmod", chmod(path, 0500));
    CALL("fchmod", fchmod(open(path, O_RDONLY), 0500));
    CALL("chown", chown(path, geteuid(), getegid()));
    CALL("utimes", utimes(path, long_ago));
    CALL("futimens", futimens(open(path, O_RDONLY), NULL));
    exit(2);
}

int main(int argc, char **argv)
{
    for (int at = 1; at < argc; at++) {
        if (perform(argv[at], argv[at + 1], at + 2 < argc ? argv[at + 2] : NULL) < 0)
            printf("%d\n", errno);
        else
            puts("ok");
        while (at < argc && strcmp(argv[at], ",") != 0)
            at++;
    }
    return 0;
}
