/*
 * Makes each call that depends on the folder or the umask, on a thread of its own. A line gives the
 * records that are due, the call, its result and errno. With the argument "plain" it is no test.
 */
#include "host.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/un.h>
#ifdef __linux__
#include <sys/statfs.h>
#include <sys/syscall.h>
#endif

#include "envrace.h"

enum {
    UNTOUCHED = 77,
    ROOM = 4096
};

static char buffer[ROOM], absolute[ROOM];
static const char *volatile nowhere, *volatile unreadable;
static volatile int read_only = O_RDONLY; /* unknown values select the fortified functions */
static volatile size_t room = ROOM;
static int folder;
static struct stat status;
static struct statvfs volume;
static struct dirent **entries;

static char *fresh(const char *text)
{
    return memcpy(buffer, text, strlen(text) + 1);
}

static int with_socket(bool binds, const char *path, size_t size)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    const struct sockaddr *given = path ? (struct sockaddr *)&address : (const void *)unreadable;
    if (path)
        memcpy(address.sun_path, path, size);
    return binds ? bind(fd, given, sizeof address) : connect(fd, given, sizeof address);
}

static int mode_of(int fd)
{
    return fstat(fd, &status) == 0 ? (int)(status.st_mode & 0777) : -1;
}

#ifdef __linux__
typedef int any_function(long, long, long, long, long);

/* For what this libc may not declare. */
static int call(const char *name, long a, const void *b, const void *c)
{
    any_function *function;
    void *found = dlsym(RTLD_DEFAULT, name);
    memcpy(&function, &found, sizeof found);
    errno = UNTOUCHED;
    return function(a, (long)b, (long)c, 0, 0);
}
#endif

/* Each case runs when its turn comes, and says so. */
#define CASE(due, expression)                                                                      \
    if (turn-- == 0) {                                                                             \
        errno = UNTOUCHED;                                                                         \
        long result = (long)(expression);                                                          \
        int cause = errno;                                                                         \
        printf("%s | %s | %ld %d\n", due, #expression, result, cause);                             \
        return argument;                                                                           \
    }

/* NOLINTBEGIN(*-cognitive-complexity, clang-analyzer-*): a table, with wrong calls in it */
static void *run_case(void *argument)
{
    int turn = *(int *)argument;
    CASE("create path", mode_of(open("secret-file", O_CREAT | O_WRONLY, 0751)))
    CASE("create", mode_of(openat(folder, "by-base", O_CREAT | O_WRONLY, 0715)))
    CASE("path", open("secret-file", read_only) >= 0)
    CASE("path", openat(AT_FDCWD, "missing", read_only))
    CASE("path", open(fresh("missing"), O_RDONLY))
    CASE("", open(absolute, O_RDONLY) >= 0)
    CASE("", openat(folder, "secret-file", O_RDONLY) >= 0)
    CASE("", open(nowhere, O_RDONLY))
    CASE("", open(unreadable, O_RDONLY))
    CASE("", open("", O_RDONLY))
    CASE("create path", mode_of(creat("created", 0666)))
    CASE("path", !fopen("secret-file", "r"))
    CASE("create path", !fopen("stream", "w"))
    CASE("create path", !freopen("stream", "a", stdin))
    CASE("path", !opendir("."))
    CASE("", !opendir(absolute))
    CASE("path", scandir(".", &entries, NULL, NULL))
    CASE("path", !getcwd(buffer, room))
    CASE("path", !getcwd(buffer, 1))
    CASE("path", !realpath("secret-file", buffer))
    CASE("path", !realpath("secret-file", NULL))
    CASE("path", stat("secret-file", &status))
    CASE("", stat(absolute, &status))
    CASE("", access(unreadable, F_OK))
    CASE("path", lstat("missing", &status))
    CASE("path", fstatat(AT_FDCWD, "secret-file", &status, 0))
    CASE("", fstatat(folder, "secret-file", &status, 0))
    CASE("path", statvfs(".", &volume))
    CASE("path", access("secret-file", R_OK))
    CASE("path", faccessat(AT_FDCWD, "missing", R_OK, 0))
    CASE("create path", mkdir("inner", 0777))
    CASE("create", mkdirat(folder, "other", 0777))
    CASE("create path", mkfifo("fifo", 0666))
    CASE("create path", mknod("node", S_IFIFO | 0666, 0))
    CASE("create path", mode_of(mkstemp(fresh("fileXXXXXX"))))
    CASE("create path", !mkdtemp(fresh("folderXXXXXX")))
    CASE("path", link("secret-file", "hard"))
    CASE("path", linkat(folder, "secret-file", AT_FDCWD, "harder", 0))
    CASE("path", symlink("secret-file", "soft"))
    CASE("", symlinkat("secret-file", folder, "softer"))
    CASE("path", readlink("soft", buffer, room))
    CASE("path", readlinkat(AT_FDCWD, "soft", buffer, room))
    CASE("path", rename("hard", "renamed"))
    CASE("path", renameat(AT_FDCWD, "renamed", folder, "hard"))
    CASE("path", unlink("hard"))
    CASE("path", unlinkat(AT_FDCWD, "harder", 0))
    CASE("path", rmdir("other"))
    CASE("path", remove("softer"))
    CASE("path", chmod("secret-file", 0600))
    CASE("path", fchmodat(AT_FDCWD, "secret-file", 0640, 0))
    CASE("path", chown("secret-file", (uid_t)-1, (gid_t)-1))
    CASE("path", lchown("soft", (uid_t)-1, (gid_t)-1))
    CASE("path", fchownat(AT_FDCWD, "soft", (uid_t)-1, (gid_t)-1, 0))
    CASE("path", truncate("stream", 5))
    CASE("path", utimes("stream", NULL))
    CASE("path", utimensat(AT_FDCWD, "stream", NULL, 0))
    CASE("create path", with_socket(true, "socket", 7))
    CASE("path", with_socket(false, "socket", 7))
    CASE("", with_socket(false, NULL, 0))
#ifdef __linux__
    static const uint64_t how[3] = {O_CREAT | O_WRONLY, 0600, 0};
    CASE("", with_socket(true, "\0", 2))
    CASE("create", mode_of(open(absolute, O_TMPFILE | O_WRONLY, 0713)))
    CASE("path", !get_current_dir_name())
    CASE("path", statfs(".", (void *)buffer))
    CASE("path", euidaccess("stream", R_OK))
    CASE("path", eaccess("stream", R_OK))
    CASE("create path", mkfifoat(AT_FDCWD, "fifo", 0666))
    CASE("create", mknodat(folder, "node", S_IFIFO | 0666, 0))
    CASE("create path", mode_of(mkostemp(fresh("fileXXXXXX"), O_CLOEXEC)))
    CASE("path", syscall(SYS_statx, AT_FDCWD, "stream", 0, 0, buffer))
    CASE("", syscall(SYS_statx, 0, NULL, 0, 0, NULL))
    CASE("create path", mode_of((int)syscall(SYS_openat, AT_FDCWD, "raw", O_CREAT, 0640)))
    CASE("create", syscall(437 /* openat2 */, folder, "raw", how, sizeof how) >= 0)
    CASE("path", syscall(439 /* faccessat2 */, AT_FDCWD, "raw", R_OK, 0))
    CASE("path", syscall(SYS_renameat2, folder, "raw", AT_FDCWD, "cooked", 0))
#endif
#ifdef __GLIBC__
    CASE("path", statx(AT_FDCWD, "stream", 0, 0, (void *)buffer))
    CASE("path", renameat2(AT_FDCWD, "cooked", folder, "raw", 0))
    CASE("path", !canonicalize_file_name("stream"))
    CASE("path", call("__xstat", 1, "missing", buffer))
    CASE("path", call("__xstat64", 1, "missing", buffer))
    CASE("path", call("__lxstat", 1, "missing", buffer))
    CASE("path", call("__lxstat64", 1, "missing", buffer))
    CASE("path", call("__fxstatat", 1, (void *)AT_FDCWD, "missing"))
    CASE("path", call("__fxstatat64", 1, (void *)AT_FDCWD, "missing"))
#endif
    CASE("chdir path", chdir("inner"))
    CASE("chdir", chdir(absolute))
    CASE("chdir", fchdir(folder))
    CASE("chdir path", chdir("missing"))
    CASE("chdir", chdir(nowhere))
    CASE("chdir", chdir(unreadable))
    CASE("chdir", fchdir(-1))
    CASE("umask", umask(077))
    CASE("umask", umask(022))
    return NULL;
}
/* NOLINTEND(*-cognitive-complexity, clang-analyzer-*) */

int main(int argc, char **argv)
{
    char name[] = "workXXXXXX";
    umask(022);
    MUST(mkdtemp(name) && chdir(name) == 0 && getcwd(absolute, sizeof absolute));
    folder = open(".", O_RDONLY);
    unreadable = mmap(NULL, ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (argc < 2 || strcmp(argv[1], "plain") != 0)
        envrace_party_begin("files");
    int turn = 0;
    while (finish(start(run_case, &turn)))
        turn++;
    return 0;
}
