#include "launch/sandbox/questions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "launch/sandbox/asker.h"
#include "launch/system.h"

enum {
    PATIENCE_SECONDS = 5 /* for a process that is stopped in the middle of its question */
};

struct hearing {
    struct change change; /* first, for actor_of() */
    struct sandbox *sandbox;
    struct asker asker;
    struct question question;
    struct target targets[QUESTION_PATHS];
    struct reply reply;
};

/* ---- Who asks ---- */

static pid_t parent_of(const struct system_processes *processes, pid_t pid)
{
    VEC_EACH (process, processes->all) {
        if (process->pid == pid)
            return process->parent;
    }
    return 0;
}

static uint64_t actor_of(const struct change *change)
{
    static pid_t last_asker, child; /* `rm -r` asks once for each file */
    const struct hearing *hearing = (const struct hearing *)change;
    pid_t command = hearing->sandbox->command;
    if (hearing->asker.process == command)
        return (uint32_t)hearing->question.thread;
    if (hearing->asker.process != last_asker) {
        struct system_processes processes = {0};
        system_list_processes(&processes);
        child = last_asker = hearing->asker.process;
        while (child && parent_of(&processes, child) != command)
            child = parent_of(&processes, child);
        VEC_FREE(processes.all);
    }
    return (uint64_t)child;
}

/* ---- What is asked ---- */

static int resolve(struct hearing *hearing, int which, bool follows_link)
{
    struct question_path *path = &hearing->question.paths[which];
    enum change_kind kind = hearing->change.kind;
    bool takes_descriptor = kind == CHANGE_OPEN || kind == CHANGE_MODE ||
                            kind == CHANGE_ATTRIBUTES ||
                            (kind == CHANGE_LINK && which == AT_SOURCE);
    path->text[sizeof path->text - 1] = '\0';
    if (!*path->text && (path->base == BASE_WORKING_FOLDER || !takes_descriptor))
        return ENOENT;
    return asker_resolve(hearing->sandbox, hearing->asker,
                         path->base == BASE_WORKING_FOLDER ? AT_FDCWD : path->base, path->text,
                         follows_link, &hearing->targets[which]);
}

static int read_change(struct hearing *hearing)
{
    const struct question *question = &hearing->question;
    struct change *change = &hearing->change;
    struct target *path = &hearing->targets[AT_PATH], *source = &hearing->targets[AT_SOURCE];
    unsigned flags = question->flags;
    *change = (struct change){.kind = (enum change_kind)question->kind,
                              .flags = (flags & ASK_CREATE ? O_CREAT : 0) |
                                       (flags & ASK_EXCLUSIVE ? O_EXCL : 0) |
                                       (flags & ASK_TRUNCATE ? O_TRUNC : 0),
                              .mode = (mode_t)question->mode,
                              .actor = actor_of};
    bool has_source = change->kind >= CHANGE_RENAME;
    int error = resolve(hearing, AT_PATH, flags & ASK_FOLLOW && !has_source);
    if (!error && has_source)
        error = resolve(hearing, AT_SOURCE, flags & ASK_FOLLOW);
    struct stat status;
    if (!error && flags & ASK_ANY_TYPE && lstat(path->path, &status) == 0 &&
        S_ISDIR(status.st_mode))
        change->kind = CHANGE_RMDIR;
    return error ? error : target_aim(change, path, has_source ? source : NULL);
}

/* ---- The reply ---- */

/* The working folder may change between this reply and the call, which is just what some races
 * do. So the call gets the path that was judged, with the ending that can make it fail. */
static void pin(struct hearing *hearing, int which)
{
    const struct question_path *given = &hearing->question.paths[which];
    const struct target *target = &hearing->targets[which];
    bool is_at_risk =
        target->location == LOCATION_REAL ||
        (target->location == LOCATION_LAYERED && hearing->question.flags & ASK_HAS_THREADS);
    if (!is_at_risk || given->base != BASE_WORKING_FOLDER || *given->text == '/')
        return;
    const char *name = path_base(given->text);
    char *text = hearing->reply.paths[which].text;
    const char *ending = !*name ? "/" : strcmp(name, ".") == 0 ? "/." : "";
    if (snprintf(text, QUESTION_PATH_BYTES, "%s%s", target->path, ending) >= QUESTION_PATH_BYTES)
        hearing->reply.error = ENAMETOOLONG;
}

static void let_go_on(struct hearing *hearing)
{
    const struct change *change = &hearing->change;
    const char *paths[] = {[AT_PATH] = change->path, [AT_SOURCE] = change->source};
    for (int i = 0; i < QUESTION_PATHS && paths[i]; i++) {
        pin(hearing, i);
        /* A grant for a usual folder would reach the kept files in it. */
        if (!asker_admit(&hearing->sandbox->journal, paths[i], hearing->reply.paths[i].grant))
            hearing->reply.goes_on &=
                change->kind != CHANGE_MODE && change->kind != CHANGE_ATTRIBUTES;
    }
}

static void redirect(struct hearing *hearing, const char *stand_in)
{
    struct reply_path *path = &hearing->reply.paths[AT_PATH];
    if (hearing->change.flags & O_CREAT && hearing->change.flags & O_EXCL)
        unlink(stand_in); /* so that the caller can be the one to make it */
    snprintf(path->text, sizeof path->text, "%s", stand_in);
    asker_admit(&hearing->sandbox->journal, stand_in, path->grant);
}

/* An overlay cannot rename a real folder, and with this watch there is no world without overlays.
 * So that is pretended, as it would be there. */
static bool moves_kept_folder(const struct journal *journal, const struct change *change)
{
    const struct entry *known = change->source ? journal_find(journal, change->source) : NULL;
    struct stat status;
    return change->kind == CHANGE_RENAME && change->source && !(known && known->is_layered) &&
           lstat(change->source, &status) == 0 && S_ISDIR(status.st_mode) &&
           !usual_files_hold(journal->request->usual, change->source, &status);
}

static void decide(struct hearing *hearing)
{
    struct reply *reply = &hearing->reply;
    reply->error = read_change(hearing);
    reply->goes_on = !reply->error;
    if (reply->error || !hearing->change.path)
        return;
    if (moves_kept_folder(&hearing->sandbox->journal, &hearing->change))
        hearing->change.is_layered = false;
    struct answer answer = guard_answer(&hearing->sandbox->journal, &hearing->change);
    reply->goes_on = answer.kind != ANSWER_RETURN;
    reply->error = answer.error;
    if (answer.kind == ANSWER_GO_ON)
        let_go_on(hearing);
    else if (answer.kind == ANSWER_REDIRECT)
        redirect(hearing, answer.stand_in);
}

static void serve(struct sandbox *sandbox)
{
    int connection = accept(sandbox->fd, NULL, NULL);
    if (connection < 0)
        return;
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    fcntl(connection, F_SETFL, 0); /* on macOS it inherits O_NONBLOCK */
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct hearing hearing = {.sandbox = sandbox};
    if (recv(connection, &hearing.question, sizeof hearing.question, MSG_WAITALL) ==
        sizeof hearing.question) {
        hearing.asker = asker_identify(connection, &hearing.question);
        decide(&hearing);
        send(connection, &hearing.reply, sizeof hearing.reply, 0);
    }
    close(connection);
}

bool questions_listen(struct sandbox *sandbox, struct error *error)
{
    struct journal *journal = &sandbox->journal;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    if (!journal_stash(journal))
        return error_set(error, "cannot use %s: %s", journal->request->scratch, strerror(errno));
    sandbox->address = arena_format(&journal->arena, "%s/ask", journal->stash);
    if (strlen(sandbox->address) >= sizeof name.sun_path)
        return error_set(error, "%s is too long for a socket; shorten TMPDIR", sandbox->address);
    memcpy(name.sun_path, sandbox->address, strlen(sandbox->address));
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0 || fcntl(fd, F_SETFL, O_NONBLOCK) != 0 ||
        bind(fd, (struct sockaddr *)&name, sizeof name) != 0 || listen(fd, SOMAXCONN) != 0)
        return error_set(error, "cannot listen at %s: %s", sandbox->address, strerror(errno));
    sandbox->fd = fd;
    sandbox->serve = serve;
    sandbox->report.library_watches = true;
    return true;
}
