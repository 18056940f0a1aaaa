/*
 * A call is really made only on what is the rerun's own: new files, and stand-ins. Any other
 * changes the view, or fails where the real call would have failed.
 */
#include "launch/sandbox/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/sandbox/trees.h"
#include "launch/sandbox/view.h"

static const struct answer go_on = {.kind = ANSWER_GO_ON};

static struct answer result(int error)
{
    return (struct answer){.kind = ANSWER_RETURN, .error = error};
}

static struct answer hindered(int error, const char *hindrance)
{
    return (struct answer){.kind = ANSWER_RETURN, .error = error, .hindrance = hindrance};
}

static struct answer make_at(const struct change *change, const char *path)
{
    bool is_same =
        !change->to.is_diverted && !change->from.is_diverted && strcmp(path, change->to.path) == 0;
    return (struct answer){.kind = is_same ? ANSWER_GO_ON : ANSWER_REDIRECT, .path = path};
}

struct deed guard_deed(const struct change *change)
{
    return (struct deed){change->actor(change), (uint64_t)clock_of_traces()};
}

void guard_note_hindrance(struct sandbox_report *report, const struct change *change,
                          const char *what)
{
    if (what && !report->hindrance.what)
        report->hindrance = (struct hindrance){what, guard_deed(change)};
}

/* The real path of TARGET's file, which STATUS then describes as the view has it; or NULL. */
static const char *file_of(const struct journal *journal, const struct target *target,
                           struct stat *status)
{
    const char *file = target->is_itself ? target->path : view_file(journal, target->path);
    return file && lstat(view_place(journal, file), status) == 0 ? file : NULL;
}

/* False with errno set. */
static bool is_vacant(const char *path)
{
    struct stat status;
    errno = EEXIST;
    return lstat(path, &status) != 0 && errno == ENOENT;
}

/* Whether a real call may remove or replace what is at NAME. */
static bool is_free(const struct journal *journal, const char *name)
{
    return !view_pins(journal, name) && (journal_owner(journal, name) || is_vacant(name));
}

/* The entry of NAME if that is itself given up, and was vacant before; or NULL. Once the rerun has
 * taken its file away from there, what another program puts in its place must stay. So that call is
 * made here, where its result is known. */
static struct entry *own_top(const struct journal *journal, const char *name)
{
    struct entry *entry = journal_find(journal, name);
    return entry && entry->is_given_up && !entry->existed ? entry : NULL;
}

static struct answer release(struct entry *top, int status)
{
    top->is_given_up = status != 0;
    return result(status ? errno : 0);
}

static bool is_absent(void *journal, const char *name)
{
    struct stat status;
    return !view_has(journal, name, &status);
}

/* Why the caller could not add NAME to its folder, or take out what STATUS describes; or 0. */
static int folder_error(const struct journal *journal, const char *name, const struct stat *status)
{
    char *parent = path_parent(name);
    const char *path = *parent ? parent : "/";
    const struct entry *entry = journal_find(journal, path);
    struct stat folder;
    uid_t user = geteuid();
    int error = 0;
    if (entry && entry->mode != entry->status.st_mode)
        error = user && !(entry->mode & S_IWUSR) ? EACCES : 0;
    else if (access(path, W_OK) != 0 || stat(path, &folder) != 0)
        error = errno;
    else if (status && folder.st_mode & S_ISVTX && user && user != folder.st_uid &&
             user != status->st_uid)
        error = EPERM;
    free(parent);
    return error;
}

static void divert(struct journal *journal, const struct change *change, const char *name,
                   const char *file)
{
    struct entry *entry = view_divert(journal, name, file);
    entry->deed = guard_deed(change);
    entry->was_removed |= !file;
}

/* ---- Calls on one path ---- */

/* A folder that is made anew is the real one again, so that chdir() and execve() work in it. */
static struct answer answer_creation(struct journal *journal, const struct change *change)
{
    const char *name = change->to.path;
    if (!is_absent(journal, name))
        return result(change->mode == S_IFSOCK ? EADDRINUSE : EEXIST);
    int error = folder_error(journal, name, NULL);
    if (error)
        return result(error);
    const struct entry *entry = journal_find(journal, name);
    bool is_diverted = entry && entry->is_diverted;
    if (change->mode == S_IFSOCK && (is_diverted || change->to.is_diverted))
        return hindered(EADDRINUSE, "puts a socket where it has removed or renamed a file");
    if (!is_diverted) {
        if (!is_vacant(name))
            return result(errno);
        journal_give_up(journal, name);
        return make_at(change, name);
    }
    struct stat real;
    bool revives = change->mode == S_IFDIR && !entry->name && lstat(name, &real) == 0 &&
                   S_ISDIR(real.st_mode) && folder_all(name, is_absent, journal);
    divert(journal, change, name, revives ? name : journal_stash_path(journal, name));
    return revives ? result(0) : make_at(change, entry->file);
}

/* The stand-in of the regular FILE, for a change that is about to be made. NULL with errno set. */
static const char *stand_in_for(struct journal *journal, const struct change *change,
                                const char *file)
{
    struct entry *entry = journal_entry(journal, file);
    entry->deed = guard_deed(change);
    return view_copy(journal, entry, change->flags & O_TRUNC) ? entry->stand_in : NULL;
}

#define NOT_COPIED "changes a file that could not be copied"

static struct answer answer_open(struct journal *journal, const struct change *change)
{
    struct stat status;
    const char *file = file_of(journal, &change->to, &status);
    if (!file)
        return change->flags & O_CREAT ? answer_creation(journal, change) : result(ENOENT);
    if (change->flags & O_CREAT && change->flags & O_EXCL)
        return result(EEXIST);
    if (!S_ISREG(status.st_mode) || journal_owner(journal, file))
        return make_at(change, file);
    if (access(view_place(journal, file), W_OK) != 0)
        return result(errno);
    const char *stand_in = stand_in_for(journal, change, file);
    return stand_in ? make_at(change, stand_in) : hindered(errno, NOT_COPIED);
}

static struct answer answer_attributes(struct journal *journal, const struct change *change)
{
    struct stat status;
    const char *file = file_of(journal, &change->to, &status);
    bool sets_mode = change->kind == CHANGE_MODE;
    if (!file)
        return result(ENOENT);
    if (journal_owner(journal, file))
        return make_at(change, file);
    if (sets_mode && geteuid() && geteuid() != status.st_uid)
        return result(EPERM);
    if (sets_mode && S_ISDIR(status.st_mode)) {
        struct entry *entry = journal_entry(journal, file);
        entry->mode = S_IFDIR | (change->mode & ALLPERMS);
        entry->deed = guard_deed(change);
        if (entry->mode != entry->status.st_mode)
            return hindered(0, "changes the mode of a folder that was there before");
    }
    /* A call on a descriptor cannot be redirected. */
    if (!S_ISREG(status.st_mode) || (change->to.is_itself && !sets_mode))
        return result(0);
    const char *stand_in = stand_in_for(journal, change, file);
    if (!stand_in)
        return hindered(errno, NOT_COPIED);
    return sets_mode ? result(chmod(stand_in, change->mode) ? errno : 0)
                     : make_at(change, stand_in);
}

/* Why NAME, which STATUS describes, could not be removed or replaced; or 0. */
static int removal_error(struct journal *journal, const char *name, const struct stat *status)
{
    int error = folder_error(journal, name, status);
    bool is_full =
        S_ISDIR(status->st_mode) && !folder_all(view_file(journal, name), is_absent, journal);
    return error ? error : is_full ? ENOTEMPTY : 0;
}

/* Whether NAME is a socket that the recording left. It holds no data, and must really be removed,
 * since only a real name can be bound again. */
static bool is_stale_socket(struct journal *journal, const char *name, const struct stat *status)
{
    return S_ISSOCK(status->st_mode) && !view_pins(journal, name) &&
           usual_files_hold(journal->request->usual, name, status, USUALLY_MADE);
}

static struct answer answer_removal(struct journal *journal, const struct change *change)
{
    const char *name = change->to.path;
    struct stat status;
    if (!view_has(journal, name, &status))
        return result(ENOENT);
    if (change->to.is_itself)
        return result(EINVAL);
    struct entry *top = own_top(journal, name);
    if (top && is_free(journal, name))
        return release(top, (change->kind == CHANGE_RMDIR ? rmdir : unlink)(name));
    if (is_free(journal, name) || S_ISDIR(status.st_mode) != (change->kind == CHANGE_RMDIR))
        return make_at(change, view_file(journal, name)); /* the latter fails, as this OS has it */
    int error = removal_error(journal, name, &status);
    if (error)
        return result(error);
    if (is_stale_socket(journal, name, &status)) {
        journal_entry(journal, name)->deed = guard_deed(change);
        journal_give_up(journal, name);
        return make_at(change, name);
    }
    divert(journal, change, name, NULL);
    return result(0);
}

/* ---- Calls on two ---- */

/* The stash stands for folders on any device. */
static bool crosses_devices(const struct journal *journal, const char *from, const char *to)
{
    char *parents[] = {path_parent(from), path_parent(to)};
    struct stat one, other;
    bool crosses = !path_is_within(from, journal->stash) && !path_is_within(to, journal->stash) &&
                   stat(parents[0], &one) == 0 && stat(parents[1], &other) == 0 &&
                   one.st_dev != other.st_dev;
    free(parents[0]);
    free(parents[1]);
    return crosses;
}

/* Why FILE, which MOVED describes, could not get the name that CHANGE asks for; or 0. */
static int move_error(struct journal *journal, const struct change *change, const char *file,
                      const struct stat *moved)
{
    const char *from = change->from.path, *to = change->to.path;
    bool is_folder = S_ISDIR(moved->st_mode);
    struct stat replaced;
    if (crosses_devices(journal, from, to))
        return EXDEV;
    if (change->kind == CHANGE_LINK)
        return is_folder ? EPERM : folder_error(journal, to, NULL);
    if (change->from.is_itself || change->to.is_itself ||
        (path_is_within(to, file) && strcmp(to, file) != 0))
        return EINVAL;
    int error = folder_error(journal, from, moved);
    if (error)
        return error;
    if (!view_has(journal, to, &replaced))
        return change->kind == CHANGE_EXCHANGE ? ENOENT : folder_error(journal, to, NULL);
    if (change->kind == CHANGE_EXCHANGE)
        return folder_error(journal, to, &replaced);
    if (is_folder != S_ISDIR(replaced.st_mode))
        return is_folder ? ENOTDIR : EISDIR;
    return removal_error(journal, to, &replaced);
}

static int make_placeholder(struct journal *journal, const char *name, const struct stat *moved)
{
    if (!is_vacant(name))
        return 0;
    journal_give_up(journal, name);
    bool is_made =
        S_ISDIR(moved->st_mode) ? mkdir(name, S_IRWXU) == 0 : file_copy("/dev/null", name);
    return is_made ? 0 : errno;
}

static struct answer answer_move(struct journal *journal, const struct change *change)
{
    const char *from = change->from.path, *to = change->to.path;
    struct stat moved;
    const char *file = file_of(journal, &change->from, &moved);
    if (!file)
        return result(ENOENT);
    if ((change->from.is_folder || change->to.is_folder) && !S_ISDIR(moved.st_mode))
        return result(ENOTDIR);
    if ((change->kind == CHANGE_LINK || change->flags & O_EXCL) && !is_absent(journal, to))
        return result(EEXIST);
    if (strcmp(from, to) == 0)
        return result(0);
    if (is_free(journal, from) && is_free(journal, to) &&
        path_is_within(from, journal->stash) == path_is_within(to, journal->stash)) {
        struct answer answer = make_at(change, to);
        struct entry *top = own_top(journal, from);
        journal_give_up(journal, to);
        answer.source = from;
        bool vacates = top && change->kind == CHANGE_RENAME && !(change->flags & O_EXCL);
        return vacates ? release(top, rename(from, to)) : answer;
    }
    int error = move_error(journal, change, file, &moved);
    error = error ? error : make_placeholder(journal, to, &moved);
    if (error)
        return result(error);
    if (change->kind != CHANGE_LINK)
        divert(journal, change, from,
               change->kind == CHANGE_EXCHANGE ? view_file(journal, to) : NULL);
    divert(journal, change, to, file);
    journal_entry(journal, to)->was_removed &= strcmp(file, to) != 0;
    return result(0);
}

/* ---- Any call ---- */

static bool was_removed(void *journal, const char *path)
{
    const struct entry *entry = journal_find(journal, path);
    return entry && entry->was_removed;
}

/* The overlay will show what became of the file. Only who did it, and whole folders, are noted. */
static void note_layered(struct journal *journal, const struct target *target,
                         const struct change *change)
{
    if (target->location != LOCATION_LAYERED || change->kind == CHANGE_ATTRIBUTES ||
        change->kind == CHANGE_CREATE)
        return;
    struct entry *entry = journal_layered_entry(journal, target->path);
    if (!entry)
        return;
    if (change->kind == CHANGE_UNLINK ||
        (change->kind == CHANGE_RMDIR && folder_all(entry->path, was_removed, journal)))
        entry->was_removed = S_ISDIR(entry->status.st_mode) == (change->kind == CHANGE_RMDIR);
    entry->deed = guard_deed(change);
}

/* A test that empties the temporary folder must not take these with it. */
static bool is_equipment(const struct journal *journal, const struct target *target)
{
    if (target->location == LOCATION_NO_FILE || target->location == LOCATION_NEW_FOLDER)
        return false;
    for (size_t i = 0; i < SANDBOX_PASSAGES; i++) {
        const char *passage = journal->request->passages[i];
        if (passage && strcmp(passage, target->path) == 0)
            return true;
    }
    const char *owner = journal_owner(journal, target->path);
    return path_is_within(target->path, journal->stash) &&
           (!owner || (!target->is_itself && strcmp(owner, target->path) == 0));
}

static bool is_destructive(const struct change *change)
{
    if (change->kind == CHANGE_OPEN)
        return change->flags & O_TRUNC && !path_is_within(change->to.path, "/dev");
    return change->kind == CHANGE_UNLINK || change->kind == CHANGE_RMDIR ||
           change->kind == CHANGE_RENAME;
}

/* Whether no other rerun can have to do with this part of CHANGE. */
static bool is_private(struct journal *journal, const struct change *change,
                       const struct target *target)
{
    const struct used_names *names = journal->request->names;
    struct stat status;
    if (target->location == LOCATION_NO_FILE || journal_owner(journal, target->path))
        return true;
    if (lstat(target->path, &status) != 0)
        return journal_claim(journal, target->path);
    bool only_fails = change->kind == CHANGE_CREATE && change->mode == S_IFDIR;
    return S_ISCHR(status.st_mode) || (only_fails && journal->separation == SEPARATION_WATCHED &&
                                       names && !used_names_hold(names, target->path));
}

static struct answer answer_real(struct journal *journal, const struct change *change)
{
    const char *path = change->to.path;
    if (change->from.location == LOCATION_NO_FILE && journal_owner(journal, path) &&
        !own_top(journal, path) && !view_pins(journal, path) &&
        !(change->mode == S_IFSOCK && change->to.is_diverted))
        return make_at(change, path);
    if (!(is_private(journal, change, &change->to) && is_private(journal, change, &change->from)) &&
        !journal_take_turn(journal))
        return result(EBUSY);
    switch (change->kind) {
    case CHANGE_OPEN:
        return answer_open(journal, change);
    case CHANGE_MODE:
    case CHANGE_ATTRIBUTES:
        return answer_attributes(journal, change);
    case CHANGE_UNLINK:
    case CHANGE_RMDIR:
        return answer_removal(journal, change);
    default: /* a link from no file names one that O_TMPFILE made, or fails */
        return change->from.location == LOCATION_REAL ? answer_move(journal, change)
                                                      : answer_creation(journal, change);
    }
}

struct answer guard_answer(struct journal *journal, const struct change *change)
{
    const struct target *to = &change->to, *from = &change->from;
    if (to->location == LOCATION_NO_FILE)
        return go_on;
    if (to->is_lost || from->is_lost)
        return hindered(ELOOP, "follows a link into /proc from where it has replaced a file");
    struct stat status;
    if (to->is_folder && to->location == LOCATION_REAL && change->kind != CHANGE_CREATE &&
        file_of(journal, to, &status) && !S_ISDIR(status.st_mode))
        return result(ENOTDIR);
    if (change->kind == CHANGE_NOTHING) {
        const char *file = file_of(journal, to, &status);
        return file ? make_at(change, view_place(journal, file)) : result(ENOENT);
    }
    if (from->location != LOCATION_NO_FILE && from->location != to->location)
        return result(EXDEV);
    if (is_equipment(journal, to) || is_equipment(journal, from))
        return change->kind == CHANGE_OPEN ? go_on : result(0);
    journal->changes_files |= is_destructive(change);
    if (to->location == LOCATION_REAL)
        return answer_real(journal, change);
    note_layered(journal, to, change);
    note_layered(journal, from, change);
    return go_on;
}
