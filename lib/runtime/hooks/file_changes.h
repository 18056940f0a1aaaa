/* What the hooks on calls that change or look at a file share: each describes its call to the
 * watch. */
#ifndef ENVRACE_RUNTIME_HOOKS_FILE_CHANGES_H
#define ENVRACE_RUNTIME_HOOKS_FILE_CHANGES_H

#include <stdarg.h>
#include <sys/stat.h>

#include "runtime/core/watch.h"
#include "runtime/hooks/files.h"

/* ---- Describing a call. Its parameters are named `path`, and `from` for a source. ---- */

#define CHANGE(what, flag_set, ...)                                                                \
    ((struct watched_call){.kind = CHANGE_##what, .flags = (flag_set), __VA_ARGS__})
#define PATH_AT(base) .paths[AT_PATH] = {base, path}
#define SOURCE_AT(base) .paths[AT_SOURCE] = {base, from}
#define PATH PATH_AT(AT_FDCWD)
#define SOURCE SOURCE_AT(AT_FDCWD)
#define DESCRIPTOR(fd) .paths[AT_PATH] = {fd, NULL}

#define LOOK(follow) CHANGE(NOTHING, follow, PATH)
#define LOOK_AT(base, flags)                                                                       \
    CHANGE(NOTHING, follow_unless((flags)&AT_SYMLINK_NOFOLLOW), PATH_AT(base))
#define FOLDER_AT(base) CHANGE(CREATE, 0, PATH_AT(base), .mode = S_IFDIR)
#define ATTRIBUTES(follow) CHANGE(ATTRIBUTES, follow, PATH)
#define ATTRIBUTES_AT(base, flags)                                                                 \
    CHANGE(ATTRIBUTES, follow_unless((flags)&AT_SYMLINK_NOFOLLOW), PATH_AT(base))
#define ATTRIBUTES_OF(fd) CHANGE(ATTRIBUTES, 0, DESCRIPTOR(fd))

static inline unsigned follow_unless(int stops_at_link)
{
    return stops_at_link ? 0 : ASK_FOLLOW;
}

static inline struct watched_call change_by_rename(int from_base, const char *from, int base,
                                                   const char *path, bool swaps, bool keeps_target)
{
    return swaps ? CHANGE(EXCHANGE, 0, PATH_AT(base), SOURCE_AT(from_base))
                 : CHANGE(RENAME, keeps_target ? ASK_EXCLUSIVE : 0, PATH_AT(base),
                          SOURCE_AT(from_base));
}

/* ---- Defining a hook ---- */

/*
 * As RETURN_USING. Under the watch, if MUST_ASK, the keeper is asked about CHANGE, after every
 * pause of the scheduler. CALL is then made on what ADOPT takes from `watched`; or else the hook
 * returns UNMADE.
 */
#define RETURN_CHANGING(uses, must_ask, change, adopt, call, unmade)                               \
    do {                                                                                           \
        if (!watch_is_on() || !(must_ask))                                                         \
            RETURN_USING(uses, call);                                                              \
        unsigned used = PEEK(runtime.follows_files) ? files_using(&CALLER, uses) : 0;              \
        struct watched_call watched = change;                                                      \
        __typeof__(call) outcome = watch_begin(&watched) ? ((void)(adopt), call) : (unmade);       \
        watch_end(&watched);                                                                       \
        files_used(used);                                                                          \
        return outcome;                                                                            \
    } while (0)

#define ADOPT_PATH (path = watched.paths[AT_PATH].text)
#define ADOPT_BOTH (ADOPT_PATH, from = watched.paths[AT_SOURCE].text)

#define INTERPOSE_ADOPTING(adopt, name, uses, change, arguments, ...)                              \
    INTERPOSE(int, name, __VA_ARGS__)                                                              \
    {                                                                                              \
        RETURN_CHANGING(uses, true, change, adopt, NEXT_FILE_CALL(name) arguments,                 \
                        watched.result);                                                           \
    }

/* For a call on one path, on two, and on a descriptor. */
#define INTERPOSE_CHANGE(...) INTERPOSE_ADOPTING(ADOPT_PATH, __VA_ARGS__)
#define INTERPOSE_MOVE(...) INTERPOSE_ADOPTING(ADOPT_BOTH, __VA_ARGS__)
#define INTERPOSE_FD_CHANGE(name, ...) INTERPOSE_ADOPTING(0, name, 0, __VA_ARGS__)

/* For a call that only looks. One that returns a path does not ADOPT the view's. */
#define INTERPOSE_LOOKING(type, name, adopt, unmade, uses, look, arguments, ...)                   \
    INTERPOSE(type, name, __VA_ARGS__)                                                             \
    {                                                                                              \
        RETURN_CHANGING(uses, watch_has_view(), look, adopt, NEXT_FILE_CALL(name) arguments,       \
                        unmade);                                                                   \
    }

#define INTERPOSE_LOOK(type, name, ...) INTERPOSE_LOOKING(type, name, ADOPT_PATH, -1, __VA_ARGS__)

#define INTERPOSE_READDIR(type, name)                                                              \
    INTERPOSE(type, name, DIR *listing)                                                            \
    {                                                                                              \
        type entry;                                                                                \
        while ((entry = NEXT(name)(listing)) && watch_hides(dirfd(listing), entry->d_name))        \
            continue;                                                                              \
        return entry;                                                                              \
    }

/* ---- Opening ---- */

static inline bool open_may_change(int flags)
{
    return flags & (O_ACCMODE | O_CREAT | O_TRUNC) && !(flags & O_DIRECTORY);
}

static inline struct watched_call change_by_open(int base, const char *path, int flags)
{
    if (!open_may_change(flags))
        return CHANGE(NOTHING, follow_unless(flags & O_NOFOLLOW), PATH_AT(base));
    bool is_exclusive = flags & O_CREAT && flags & O_EXCL;
    return CHANGE(OPEN,
                  (flags & O_CREAT ? ASK_CREATE : 0) | (flags & O_TRUNC ? ASK_TRUNCATE : 0) |
                      (is_exclusive ? ASK_EXCLUSIVE : follow_unless(flags & O_NOFOLLOW)),
                  PATH_AT(base));
}

/* The flags of open() that fopen's MODE stands for. */
int flags_of_mode(const char *mode);

#define RETURN_OPENING(uses, base, flags, call, unmade)                                            \
    RETURN_CHANGING(uses, open_may_change(flags) || watch_has_view(),                              \
                    change_by_open(base, path, flags), ADOPT_PATH, call, unmade)

/* For open and its like, whose last named parameter is `flags`. ARGUMENTS may use `mode`. */
#define INTERPOSE_OPEN_USING(uses, name, base, arguments, ...)                                     \
    INTERPOSE(int, name, __VA_ARGS__, ...)                                                         \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int mode = use_of_flags(flags) ? va_arg(rest, int) : 0;                                    \
        va_end(rest);                                                                              \
        RETURN_OPENING(uses, base, flags, NEXT_FILE_CALL(name) arguments, -1);                     \
    }

#define INTERPOSE_OPEN(name, base, ...)                                                            \
    INTERPOSE_OPEN_USING(AT(base, path) | use_of_flags(flags), name, base, __VA_ARGS__)

/* For fopen, and for freopen, which takes the file of STREAM if it gets no path. */
#define INTERPOSE_FOPEN(name, stream, arguments, ...)                                              \
    INTERPOSE(FILE *, name, __VA_ARGS__)                                                           \
    {                                                                                              \
        RETURN_OPENING(RELATIVE(path) | use_of_mode(mode),                                         \
                       path || !(stream) ? AT_FDCWD : fileno(stream), flags_of_mode(mode),         \
                       NEXT_FILE_CALL(name) arguments, NULL);                                      \
    }

/* ---- Temporary files ---- */

/* As mkostemps() under the watch, or as mkdir() with such a name if FLAGS has O_DIRECTORY. libc
 * would choose the name where the watch cannot learn it. */
int make_temporary(const struct caller *caller, char *path, int suffix_length, int flags);

#define INTERPOSE_MKSTEMP(name, suffix_length, flags, arguments, ...)                              \
    INTERPOSE(int, name, __VA_ARGS__)                                                              \
    {                                                                                              \
        if (watch_is_on())                                                                         \
            return make_temporary(&CALLER, path, suffix_length, flags);                            \
        RETURN_USING(RELATIVE(path) | USES_UMASK, NEXT_FILE_CALL(name) arguments);                 \
    }

#endif
