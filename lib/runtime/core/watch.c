#include "runtime/core/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "runtime/core/environment.h"
#include "runtime/core/text.h"
#include "runtime/platform/keeper_io.h"

enum {
    SMALLEST_PAGE = 4096
};

/* Too large for the stack of a small thread or of a signal handler. */
struct exchange {
    struct question question;
    struct reply reply;
};

WRITTEN_AT_START _Atomic int watch_state;
static struct sockaddr_un keeper;
static char view_mark[sizeof keeper.sun_path + sizeof VIEW_MARK];

bool watch_start(void)
{
    /* Pairs with the release below. */
    int state = atomic_load_explicit(&watch_state, memory_order_acquire);
    if (state != WATCH_UNKNOWN || !*platform_environ())
        return state == WATCH_ON;
    const char *path = environment_get(KEEPER_VARIABLE);
    bool is_on = path && !platform_is_privileged();
    if (is_on) {
        struct text name = text_over(keeper.sun_path, sizeof keeper.sun_path);
        text_add(&name, path);
        struct text mark = text_over(view_mark, sizeof view_mark);
        text_add(&mark, path);
        text_add(&mark, VIEW_MARK);
        keeper.sun_family = AF_UNIX;
    }
    atomic_store_explicit(&watch_state, is_on ? WATCH_ON : WATCH_OFF, memory_order_release);
    return is_on;
}

/* Returns 0, or the errno that the kernel would give. */
static int copy_text(char text[QUESTION_PATH_BYTES], uintptr_t from)
{
    for (size_t done = 0, size; done < QUESTION_PATH_BYTES; done += size) {
        size = SMALLEST_PAGE - (from + done) % SMALLEST_PAGE;
        size = size < QUESTION_PATH_BYTES - done ? size : QUESTION_PATH_BYTES - done;
        if (!platform_peek(text + done, from + done, size))
            return EFAULT;
        if (memchr(text + done, '\0', size))
            return 0;
    }
    return ENAMETOOLONG;
}

static int ask(const struct watched_call *call, struct exchange *exchange)
{
    struct question *question = &exchange->question;
    question->kind = call->kind;
    question->flags = call->flags | (PEEK(runtime.threaded) ? ASK_HAS_THREADS : 0);
    question->mode = call->mode;
    question->pid = platform_pid();
    question->thread = platform_thread_id();
    for (int i = 0; i < (call->kind >= CHANGE_RENAME ? QUESTION_PATHS : 1); i++) {
        const struct watched_path *path = &call->paths[i];
        question->paths[i].base = path->base == AT_FDCWD ? BASE_WORKING_FOLDER : path->base;
        int error = path->text || path->base == AT_FDCWD
                        ? copy_text(question->paths[i].text, (uintptr_t)path->text)
                        : 0;
        if (error)
            return error;
    }
    return platform_ask(&keeper, question, &exchange->reply) ? exchange->reply.error : EIO;
}

bool watch_begin(struct watched_call *call)
{
    struct exchange *exchange = call->exchange = platform_map(sizeof *exchange);
    int error = exchange ? ask(call, exchange) : ENOMEM;
    if (error) {
        errno = error;
        call->result = -1;
    }
    if (error || !exchange->reply.goes_on)
        return false;
    for (int i = 0; i < QUESTION_PATHS; i++) {
        const struct reply_path *path = &exchange->reply.paths[i];
        if (*path->text)
            call->paths[i].text = path->text;
        if (*path->grant)
            platform_take_grant(path->grant);
    }
    return true;
}

void watch_end(struct watched_call *call)
{
    if (call->exchange)
        platform_unmap(call->exchange, sizeof *call->exchange);
}

bool watch_has_view(void)
{
    return platform_exists(view_mark);
}

bool watch_hides(int folder, const char *name)
{
    if (!watch_is_on() || !watch_has_view())
        return false;
    int saved = errno;
    struct watched_call look = {.kind = CHANGE_NOTHING, .paths[AT_PATH] = {folder, name}};
    bool hides = !watch_begin(&look) && errno == ENOENT;
    watch_end(&look);
    errno = saved;
    return hides;
}
