#include "symbols/atos.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum {
    ANSWER_TIMEOUT_MS = 60000,
    LINE_MAX_BYTES = 65536,
    MAX_LINES_PER_ADDRESS = 1024
};

/* An address in no function, which atos repeats. It marks the end of the answer before it. */
#define END_MARK UINT64_C(0x1)

struct atos {
    pid_t pid;
    int terminal; /* -1 once atos has failed */
    struct arena strings;
    size_t pending;
    char input[LINE_MAX_BYTES];
};

/* TEXT is what stands between the last parentheses: "file:line" or "file:line:column". */
static void parse_position(char *text, struct source_frame *frame)
{
    unsigned numbers[2];
    size_t count = 0;
    for (char *colon; count < COUNT_OF(numbers) && (colon = strrchr(text, ':'));) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (!digits || digits > 9 || colon[1 + digits])
            break;
        numbers[count++] = (unsigned)strtoul(colon + 1, NULL, 10);
        *colon = '\0';
    }
    if (!count || !*text || strstr(text, "<compiler-generated>"))
        return;
    frame->file = text;
    frame->line = numbers[count - 1];
    frame->column = count == 2 ? numbers[0] : 0;
}

/* atos half demangles Rust's legacy symbols: it keeps the escapes and the hash. */
static char *mangle_legacy_rust(const char *name, struct arena *arena)
{
    enum {
        HASH_PART = sizeof "::h0123456789abcdef" - 1
    };
    size_t length = strlen(name);
    if (length <= HASH_PART || !starts_with(name + length - HASH_PART, "::h") ||
        name[length - 16 + strspn(name + length - 16, "0123456789abcdef")] || strpbrk(name, "< "))
        return NULL;
    size_t room = 2 * length + 8;
    char *mangled = arena_allocate(arena, room, 1);
    int used = snprintf(mangled, room, "_ZN");
    for (const char *part = name, *end; part; part = end ? end + 2 : NULL) {
        end = strstr(part, "::");
        int size = (int)(end ? (size_t)(end - part) : strlen(part));
        used += snprintf(mangled + used, room - (size_t)used, "%d%.*s%s", size, size, part,
                         end ? "" : "E");
    }
    return mangled;
}

/* C++ names are shown without their parameters on every OS. */
static void drop_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || strpbrk(at, ":>}"))
        return;
    for (unsigned depth = 0; at > name; at--) {
        depth += *at == ')';
        if (*at == '(' && --depth == 0) {
            *at = '\0';
            return;
        }
    }
}

bool atos_parse(const char *line, struct arena *arena, struct source_frame *frame)
{
    *frame = (struct source_frame){0};
    if (starts_with(line, "0x") || !strstr(line, " (in "))
        return false;
    char *name = arena_text(arena, line);
    char *module = strstr(name, " (in ");
    char *position = strstr(module, ") (");
    char *last = module + strlen(module) - 1;
    if (position && *last == ')') {
        *last = '\0';
        parse_position(position + strlen(") ("), frame);
    }
    *module = '\0';

    bool is_mangled = starts_with(name, "_R") || starts_with(name, "_Z");
    frame->linkage_name = is_mangled ? name : mangle_legacy_rust(name, arena);
    if (!frame->linkage_name) {
        drop_parameters(name);
        frame->name = name;
    }
    return *name != '\0';
}

/* atos flushes each answer only to a terminal. Returns the far end of a raw one, or -1. */
static int open_terminal(int *near)
{
    *near = posix_openpt(O_RDWR | O_NOCTTY);
    if (*near < 0)
        return -1;
    fcntl(*near, F_SETFD, FD_CLOEXEC);
    const char *name = grantpt(*near) == 0 && unlockpt(*near) == 0 ? ptsname(*near) : NULL;
    int far = name ? open(name, O_RDWR | O_NOCTTY) : -1;
    struct termios modes;
    if (far >= 0 && tcgetattr(far, &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(far, TCSANOW, &modes);
    }
    if (far < 0)
        close(*near);
    return far;
}

struct atos *atos_start(const char *program, const char *path, const char *architecture)
{
    int near;
    int far = access(program, X_OK) == 0 ? open_terminal(&near) : -1;
    if (far < 0)
        return NULL;
    pid_t pid = fork();
    if (pid == 0) {
        dup2(far, STDIN_FILENO);
        dup2(far, STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        execl(program, program, "-o", path, "-arch", architecture, "-fullPath", "-i", (char *)NULL);
        _exit(127);
    }
    close(far);
    if (pid < 0) {
        close(near);
        return NULL;
    }
    struct atos *atos = must_allocate(1, sizeof *atos);
    atos->pid = pid;
    atos->terminal = near;
    return atos;
}

static void give_up(struct atos *atos)
{
    if (atos->terminal < 0)
        return;
    close(atos->terminal);
    atos->terminal = -1;
    kill(atos->pid, SIGKILL);
    while (waitpid(atos->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

void atos_stop(struct atos *atos)
{
    if (!atos)
        return;
    give_up(atos);
    arena_free(&atos->strings);
    free(atos);
}

/* NULL if none comes. The caller frees it. */
static char *read_line(struct atos *atos)
{
    char *end;
    while (!(end = memchr(atos->input, '\n', atos->pending))) {
        struct pollfd wanted = {.fd = atos->terminal, .events = POLLIN};
        int ready = poll(&wanted, 1, ANSWER_TIMEOUT_MS);
        if (ready < 0 && errno == EINTR)
            continue;
        ssize_t size = ready > 0 ? read(atos->terminal, atos->input + atos->pending,
                                        sizeof atos->input - atos->pending)
                                 : 0;
        if (size <= 0)
            return NULL;
        atos->pending += (size_t)size;
    }
    char *line = must_format("%.*s", (int)(end - atos->input), atos->input);
    atos->pending -= (size_t)(end + 1 - atos->input);
    memmove(atos->input, end + 1, atos->pending);
    return line;
}

void atos_frames(struct atos *atos, uint64_t address, struct source_frames *frames)
{
    if (atos->terminal < 0 || address == END_MARK)
        return;
    size_t earlier = frames->list.count;
    bool asked = dprintf(atos->terminal, "0x%" PRIx64 "\n0x%" PRIx64 "\n", address, END_MARK) > 0;
    char *line;
    for (int i = 0; asked && i < MAX_LINES_PER_ADDRESS && (line = read_line(atos)); i++) {
        struct source_frame frame;
        bool is_last = starts_with(line, "0x") && strtoull(line, NULL, 16) == END_MARK;
        if (atos_parse(line, &atos->strings, &frame))
            VEC_PUSH(frames->list, frame);
        free(line);
        if (is_last)
            return;
    }
    frames->list.count = earlier;
    give_up(atos);
}
