/*
 * Where the kernel cannot stop a rerun's calls, the library puts each one that would change a file
 * to the keeper of the sandbox: one connection, one question and one reply.
 */
#ifndef ENVRACE_TRACE_QUESTION_H
#define ENVRACE_TRACE_QUESTION_H

#include <stdint.h>

/* The path of the keeper's socket. Where it is not set, nothing is asked. */
#define KEEPER_VARIABLE "ENVRACE_KEEPER"

/* The socket's path with this ending exists once calls that only look must be asked about too. */
#define VIEW_MARK ".view"

enum change_kind {
    CHANGE_NOTHING, /* it only looks */
    CHANGE_OPEN,    /* for writing; also truncate() */
    CHANGE_CREATE,  /* a folder, a symbolic link, a socket or another node */
    CHANGE_MODE,
    CHANGE_ATTRIBUTES, /* the owner, the times, extended attributes */
    CHANGE_UNLINK,
    CHANGE_RMDIR,
    CHANGE_RENAME,
    CHANGE_EXCHANGE,
    CHANGE_LINK
};

/* The path and the source, in the arrays below. Only the last three kinds have a source. */
enum {
    AT_PATH,
    AT_SOURCE,
    QUESTION_PATHS
};

enum question_flag {
    ASK_CREATE = 1 << 0, /* these three are as for open() */
    ASK_EXCLUSIVE = 1 << 1,
    ASK_TRUNCATE = 1 << 2,
    ASK_FOLLOW = 1 << 3,     /* a final link is followed: of the source, if there is one */
    ASK_ANY_TYPE = 1 << 4,   /* CHANGE_UNLINK that takes a folder too, as remove() does */
    ASK_HAS_THREADS = 1 << 5 /* another thread could change the working folder */
};

enum {
    QUESTION_PATH_BYTES = 4096,
    QUESTION_GRANT_BYTES = 2048,
    BASE_WORKING_FOLDER = INT32_MIN
};

struct question {
    uint32_t kind;
    uint32_t flags;
    uint32_t mode; /* of CHANGE_MODE; of CHANGE_CREATE, S_IFDIR, S_IFSOCK or 0 */
    uint32_t pid;
    uint64_t thread;
    struct question_path {
        int32_t base; /* a descriptor; with no text, it is the file itself */
        char text[QUESTION_PATH_BYTES];
    } paths[QUESTION_PATHS];
};

struct reply {
    uint32_t goes_on;
    int32_t error; /* unless it goes on: an errno, or 0 if it counts as made */
    struct reply_path {
        char text[QUESTION_PATH_BYTES];   /* to use in place of the caller's own, or "" */
        char grant[QUESTION_GRANT_BYTES]; /* for platform_take_grant(), or "" */
    } paths[QUESTION_PATHS];
};

#endif
