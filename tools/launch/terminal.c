#include "launch/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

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
