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
#include "launch/sandbox/guard.h"
#include "launch/sandbox/trees.h"
#include "launch/sandbox/view.h"
#include "launch/system.h"

enum {
    PATIENCE_SECONDS = 5 /* for a process that is stopped in the middle of its question */
};

struct hearing {
    struct change change; /* first, for actor_of() */
    struct sandbox *sandbox;
    struct asker asker;
    struct question question;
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

static struct target *target_at(struct hearing *hearing, int which)
{
    return which == AT_PATH ? &hearing->change.to : &hearing->change.from;
}

static int resolve(struct hearing *hearing, int which, bool follows_link)
{
    struct question_path *path = &hearing->question.paths[which];
    enum change_kind kind = hearing->change.kind;
    bool takes_descriptor = kind == CHANGE_NOTHING || kind == CHANGE_OPEN || kind == CHANGE_MODE ||
                            kind == CHANGE_ATTRIBUTES ||
                            (kind == CHANGE_LINK && which == AT_SOURCE);
    path->text[sizeof path->text - 1] = '\0';
    if (!*path->text && (path->base == BASE_WORKING_FOLDER || !takes_descriptor))
        return ENOENT;
    struct asked_path asked = {path->base == BASE_WORKING_FOLDER ? AT_FDCWD : path->base,
                               path->text, follows_link, kind};
    return asker_find(hearing->sandbox, hearing->asker, asked, target_at(hearing, which));
}

static int read_change(struct hearing *hearing)
{
    const struct question *question = &hearing->question;
    struct change *change = &hearing->change;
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
    if (!error && flags & ASK_ANY_TYPE &&
        view_has(&hearing->sandbox->journal, change->to.path, &status) && S_ISDIR(status.st_mode))
        change->kind = CHANGE_RMDIR;
    return error;
}

/* ---- The reply ---- */

/* The working folder may change between this reply and the call, which is just what some races
 * do. So the call gets the path that was judged, with the ending that can make it fail. */
static void pin(struct hearing *hearing, int which)
{
    const struct question_path *given = &hearing->question.paths[which];
    const struct target *target = target_at(hearing, which);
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

static void let_go_on(struct hearing *hearing, struct answer answer)
{
    const char *paths[] = {[AT_PATH] = answer.path, [AT_SOURCE] = answer.source};
    for (int i = 0; i < QUESTION_PATHS; i++) {
        struct reply_path *path = &hearing->reply.paths[i];
        if (answer.kind == ANSWER_GO_ON)
            pin(hearing, i);
        else if (paths[i])
            snprintf(path->text, sizeof path->text, "%s", paths[i]);
        if (paths[i] && hearing->change.kind != CHANGE_NOTHING)
            asker_admit(&hearing->sandbox->journal, paths[i], path->grant);
    }
}

/* An overlay cannot rename a real folder, and with this watch there is no world without overlays.
 */
static struct answer move_in_overlay(struct journal *journal, const struct change *change,
                                     struct answer answer)
{
    struct stat status;
    if (answer.kind != ANSWER_GO_ON || change->kind != CHANGE_RENAME || change->flags & O_EXCL ||
        change->from.location != LOCATION_LAYERED || lstat(change->from.path, &status) != 0 ||
        !S_ISDIR(status.st_mode))
        return answer;
    const char *root = journal->layered_root;
    bool is_moved = tree_move(arena_format(&journal->arena, "%s%s", root, change->from.path),
                              arena_format(&journal->arena, "%s%s", root, change->to.path));
    return (struct answer){.kind = ANSWER_RETURN, .error = is_moved ? 0 : errno};
}

static void decide(struct hearing *hearing)
{
    struct sandbox *sandbox = hearing->sandbox;
    struct journal *journal = &sandbox->journal;
    struct reply *reply = &hearing->reply;
    if ((reply->error = read_change(hearing)))
        return;
    bool was_real = view_is_real(journal);
    struct answer answer =
        move_in_overlay(journal, &hearing->change, guard_answer(journal, &hearing->change));
    if (was_real && !view_is_real(journal))
        file_copy("/dev/null", arena_format(&journal->arena, "%s" VIEW_MARK, sandbox->address));
    guard_note_hindrance(&sandbox->report, &hearing->change, answer.hindrance);
    reply->goes_on = answer.kind != ANSWER_RETURN;
    reply->error = answer.error;
    if (reply->goes_on)
        let_go_on(hearing, answer);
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
