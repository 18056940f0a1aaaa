#include "launch/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/base.h"

static struct winsize users_size(void)
{
    struct winsize size;
    for (int fd = STDERR_FILENO; fd >= STDIN_FILENO; fd--) {
        if (ioctl(fd, TIOCGWINSZ, &size) == 0)
            return size;
    }
    return (struct winsize){.ws_row = 24, .ws_col = 80};
}

int terminal_open(int ends[2])
{
    int reader = posix_openpt(O_RDWR | O_NOCTTY);
    if (reader < 0)
        return -1;
    const char *name = grantpt(reader) == 0 && unlockpt(reader) == 0 ? ptsname(reader) : NULL;
    int terminal = name ? open(name, O_RDWR | O_NOCTTY) : -1;
    struct termios settings;
    if (terminal < 0 || tcgetattr(terminal, &settings) != 0) {
        int cause = errno;
        close(terminal);
        close(reader);
        errno = cause;
        return -1;
    }
    struct winsize size = users_size();
    settings.c_oflag &= ~(tcflag_t)OPOST;
    tcsetattr(terminal, TCSANOW, &settings);
    ioctl(terminal, TIOCSWINSZ, &size);
    ends[0] = reader;
    ends[1] = terminal;
    return 0;
}

/* A program that waits for an answer has turned the echo off. */
static bool awaits_answer(int fd)
{
    struct termios settings;
    return tcgetattr(fd, &settings) == 0 && !(settings.c_lflag & ECHO) &&
           poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) == 1;
}

/* Libraries end their other questions with one of these, and else wait a second or more each. */
ssize_t terminal_read(int fd, char *bytes, size_t room)
{
    static const struct {
        const char *question, *answer;
    } replies[] = {{"\033[c", "\033[?1;2c"}, {"\033[0c", "\033[?1;2c"}, {"\033[6n", "\033[1;1R"}};
    ssize_t size = read(fd, bytes, room);
    for (size_t i = 0; size > 0 && i < COUNT_OF(replies); i++) {
        if (memmem(bytes, (size_t)size, replies[i].question, strlen(replies[i].question)) &&
            awaits_answer(fd))
            (void)!write(fd, replies[i].answer, strlen(replies[i].answer));
    }
    return size;
}
