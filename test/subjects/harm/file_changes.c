/*
 * file_changes CALL PATH [OTHER] [, CALL ...]: change files by those calls of libc, and print a
 * line for each: "ok", the number of its error, and before that what it has read.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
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

/* Returns once the server has hung up. */
static int call_server(const char *path)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path, sizeof name.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    return connect(fd, (struct sockaddr *)&name, sizeof name) ? -1 : (int)read(fd, &name, 1);
}

static int print_file(const char *path)
{
    char text[64] = "";
    int fd = open(path, O_RDONLY);
    return fd < 0 || read(fd, text, sizeof text - 1) < 0 ? -1 : printf("%s ", text);
}

static int print_status(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return -1;
    return printf("%o %d %d ", status.st_mode, S_ISDIR(status.st_mode) ? 0 : (int)status.st_size,
                  status.st_mtime == 1);
}

static int print_link(const char *path)
{
    char text[64] = "";
    return readlink(path, text, sizeof text - 1) < 0 ? -1 : printf("%s ", text);
}

/* The order of the names is the file system's, so they are summed up. */
static int print_folder(const char *path)
{
    DIR *listing = opendir(path);
    int count = 0, sum = 0;
    for (struct dirent *entry; listing && (entry = readdir(listing)); count++) {
        for (const char *letter = entry->d_name; *letter; letter++)
            sum += *letter;
    }
    return listing ? printf("%d %d ", count, sum) : -1;
}

static int lock_twice(const char *path)
{
    return flock(open(path, O_WRONLY), LOCK_EX) ? -1
                                                : flock(open(path, O_RDONLY), LOCK_SH | LOCK_NB);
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
    CALL("stat", print_status(path));
    CALL("list", print_folder(path));
    CALL("readlink", print_link(path));
    CALL("access", access(path, R_OK));
    CALL("lock_twice", lock_twice(path));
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
    CALL("call", call_server(path));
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
    CALL("lutimes", lutimes(path, long_ago));
    CALL("chattr",
         ioctl(open(path, O_RDONLY), FS_IOC_SETFLAGS, &(long){FS_NODUMP_FL | FS_EXTENT_FL}));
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
