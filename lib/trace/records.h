/*
 * The records of a trace: written by the runtime, read by the analysis.
 *
 * Little-endian, with no implicit padding. A record is a fixed struct and the tail that its comment
 * lists, zero-padded to a multiple of 8 bytes. Strings end in NUL and may hold any other byte.
 */
#ifndef ENVRACE_TRACE_RECORDS_H
#define ENVRACE_TRACE_RECORDS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RECORD_MAX_BYTES = 16384,
    RECORD_MAX_FRAMES = 96,
    RECORD_MAX_LOCKS = 16,
    RECORD_MAX_LOCK_WORDS = 192,
    RECORD_MAX_NAME = 1024, /* variable, test and symbol names, with their NUL */
    RECORD_MAX_PATH = 4096,
    RECORD_MAX_VALUE = 256, /* only under ENVRACE_VALUES=1 */
    RECORD_BUILD_ID_BYTES = 32,
    RECORD_MAX_OVERRIDES = 8192, /* bytes of names, for one child */
    SAMPLED_MAX_WORDS = 16,
    THREAD_MAX_FUTEX_RECORDS = 64, /* a thread's later ones are left out */
};

enum record_type {
    RECORD_IMAGE = 1,
    RECORD_HOST,
    RECORD_MODULE,
    RECORD_SAMPLED,
    RECORD_THREAD_START,
    RECORD_THREAD_NAME,
    RECORD_THREAD_END,
    RECORD_JOIN,
    RECORD_EDGE,
    RECORD_ACCESS,
    RECORD_CHILD,
    RECORD_LOCK_NAME,
    RECORD_FUTEX,
    RECORD_PARTY,
    RECORD_EXIT,
    RECORD_SCHEDULER,
    RECORD_SCRIPT_LINE,
    RECORD_TEST_BINARY,
    RECORD_MUTEX_STATIC,
    RECORD_UNRECORDED,
    RECORD_DIRECT_EDIT,
    RECORD_SIGNAL,
    RECORD_LONG_RUN, /* a head alone: the image's later records of any type may have cycled out */
    RECORD_REPEAT,
    RECORD_DANGLING,
    RECORD_MEETING,
    RECORD_FAILED_TEST,
    RECORD_SAFE_LIBC, /* a head alone: whatever its version, this glibc frees no array of environ */
    RECORD_TYPE_END
};

struct record_head {
    uint16_t type;
    uint16_t flags;  /* meaning depends on the type */
    uint32_t image;  /* from 1 within a run; every exec and fork starts an image */
    uint32_t thread; /* from 1 within an image; 1 is the main thread */
    uint32_t seq;    /* from 1 within an image; a gap is a record that was lost or cycled out */
    uint64_t time;   /* monotonic nanoseconds */
};

/* ---- Processes ---- */

enum libc_kind {
    LIBC_UNKNOWN,
    LIBC_GLIBC,
    LIBC_MUSL,
    LIBC_APPLE
};
enum cpu_kind {
    CPU_UNKNOWN,
    CPU_X86_64,
    CPU_AARCH64,
    CPU_I386
};

enum image_flag {
    IMAGE_ROOT = 1 << 0,
    IMAGE_FORKED = 1 << 1, /* shares the modules that parent_image had noted by parent_seq */
    IMAGE_BUILD_TOOL = 1 << 2,
    IMAGE_LIBC_UNHOOKED = 1 << 3, /* libc's own reads are not seen */
    IMAGE_VALUES = 1 << 4,
    IMAGE_UNWINDER_MISSING = 1 << 5, /* the back end that was asked for could not be loaded */
    IMAGE_PROTECTED = 1 << 6,        /* ENVRACE_PROTECT=1 */
    IMAGE_FORKED_IN_WRITE = 1 << 7,  /* another thread of the parent was inside one */
    IMAGE_CONTINUED = 1 << 8,        /* it is parent_image, which has run out of seqs */
};

/* Tail: executable path, command line (values masked), working folder. The last two are empty
 * unless IMAGE_ROOT, but an outermost cargo has its folder. */
struct record_image {
    struct record_head head;
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t parent_image; /* IMAGE_FORKED or IMAGE_CONTINUED only */
    uint32_t parent_seq;   /* IMAGE_FORKED only: the OP_FORK access */
    uint16_t libc;
    uint16_t libc_major;
    uint16_t libc_minor;
    uint16_t cpu;
};

enum host_flag {
    HOST_RUST = 1 << 0,
    HOST_LIBTEST = 1 << 1,
    HOST_GO = 1 << 2,
    HOST_PYTHON = 1 << 3,
    HOST_STRIPPED = 1 << 4, /* no symbol table: sampled statics cover raw data and have no names */
    HOST_SAMPLED_CUT = 1 << 5, /* more statics than are sampled */
    HOST_NEXTEST = 1 << 6,
    HOST_MIMIC = 1 << 7, /* libtest-mimic */
    HOST_GTEST = 1 << 8,
    HOST_PYTEST = 1 << 9,
    HOST_FUTEXES = 1 << 10,      /* it orders threads with no call: std::latch, or Python's Lock */
    HOST_TESTS_UNTOLD = 1 << 11, /* a harness's worker made a call, for a test that is not known */
    HOST_PYTHON_UNKNOWN = 1 << 12,  /* a build whose frames cannot be read */
    HOST_WRAPPER_LOCKS = 1 << 13,   /* another preload has put a read and a write under one lock */
    HOST_WRAPPER_LAPSES = 1 << 14,  /* but not every one */
    HOST_SIGNALS_IN_TURN = 1 << 15, /* a thread has signalled a condition that had woken it */
};

/* What kind of program an image is. Written when it starts its first thread or test, and again if
 * more becomes known. No tail. */
struct record_host {
    struct record_head head;
};

enum test_binary_flag {
    TEST_BINARY_FILTERED = 1 << 0,  /* its arguments leave some tests out */
    TEST_BINARY_ONE_THREAD = 1 << 1 /* by --test-threads or RUST_TEST_THREADS */
};

/* How a libtest binary was started. Tail: the name of its cargo package, or "". */
struct record_test_binary {
    struct record_head head;
};

/* libtest has listed a test as failed. Tail: its name. */
struct record_failed_test {
    struct record_head head;
};

enum module_flag {
    MODULE_MACH_O = 1 << 0,
    MODULE_MAIN = 1 << 1,
    MODULE_LIBC = 1 << 2
};

/* Written before the first record that points into it; replaces earlier modules at its addresses.
 * Tail: path. */
struct record_module {
    struct record_head head;
    uint64_t start;
    uint64_t end;
    uint64_t bias;       /* run-time address minus address in the file */
    uint64_t file_size;  /* with file_mtime, identifies a file that has no build ID; else 0 */
    uint64_t file_mtime; /* nanoseconds */
    uint64_t build_id_size;
    uint8_t build_id[RECORD_BUILD_ID_BYTES]; /* or the Mach-O UUID */
};

/* Set in an address that stands for a line of a script. No module lies there. */
#define SCRIPT_ADDRESS_BIT (UINT64_C(1) << 63)

/* What such an address means, in every image of the run. Stacks hold it plus one, like a return
 * address. Tail: function, file. */
struct record_script_line {
    struct record_head head;
    uint64_t address;
    uint64_t line;
};

/* How a started child turned out. Follows an OP_SPAWN or OP_EXEC access. No tail. */
struct record_child {
    struct record_head head;
    uint32_t access_seq;
    uint32_t pid; /* 0: the start failed */
};

#define CHILD_PID_UNKNOWN UINT32_MAX

/* A signal was sent to another process. Only the first to each target is recorded. No tail. */
struct record_signal {
    struct record_head head;
    int32_t target; /* as kill() takes it */
    uint32_t unused;
};

enum exit_flag {
    EXIT_STOPS_TESTS = 1 << 3, /* it runs test binaries, and none after the first that fails */
    EXIT_RUNS_ALL = 1 << 4     /* it runs tests, and all of them whatever fails */
};

/* An image left of its own accord, having had threads or tests, or with a failure. Also
 * RECORD_THREAD_END. Tail: struct word_state[lock_word_count]. */
struct record_end {
    struct record_head head;
    uint32_t lock_word_count;
    uint32_t status; /* of an exit; 0 where it was not seen */
};

/* ---- Locks ---- */

enum lock_kind {
    LOCK_MUTEX = 1,
    LOCK_RWLOCK,
    LOCK_FILE,     /* address is a hash of device and inode */
    LOCK_DECLARED, /* through envrace.h */
    LOCK_INTERPRETER,
};

/* Two mutexes or read-write locks are the same only if address and lifetime are. */
struct held_lock {
    uint64_t address;
    uint16_t kind;
    uint16_t is_creators; /* it was held by the thread that started this one, at that moment */
    uint32_t shared : 1;
    uint32_t lifetime : 31; /* from 1 at each address; 0 for other kinds, and in version 1 */
};

/* Tail: the name of a LOCK_FILE or LOCK_DECLARED lock. */
struct record_lock_name {
    struct record_head head;
    uint64_t address;
};

/* The state of every word that cannot be a lock, so that no static's contents are stored. */
#define LOCK_WORD_OPAQUE UINT32_C(0x0badce11)

/* A sample lists the lock words whose state differs from their sampled static's initial state, in
 * ascending order. */
struct word_state {
    uint32_t lock_word; /* sampled static index * SAMPLED_MAX_WORDS + word */
    uint32_t state;
};

enum lock_words_flag {
    SAMPLED_STD_LOCK = 1 << 0, /* Rust's own environment lock */
    SAMPLED_POINTEE = 1 << 1,  /* the words lie behind a pointer that the static holds */
};

/* Up to 16 sampled words of one static. Written when one first changes. Tail: mangled name. */
struct record_sampled {
    struct record_head head;
    uint64_t address; /* of the whole static */
    uint64_t size;
    uint64_t offset; /* of word 0 within the static, or of the pointer for SAMPLED_POINTEE */
    uint32_t index;
    uint32_t words;
    uint32_t initial[SAMPLED_MAX_WORDS];
};

enum futex_step {
    FUTEX_STEP_SLEEP = 1,
    FUTEX_STEP_RESUME,
    FUTEX_STEP_WAKE
};

/* A thread blocked on a sampled lock word, or woke its waiters. No tail. */
struct record_futex {
    struct record_head head;
    uint32_t lock_word;
    uint32_t step;
};

/* A sampled word points to this mutex, as in a Rust Mutex on macOS. No tail. */
struct record_mutex_static {
    struct record_head head;
    uint64_t address;
    uint32_t lifetime;
    uint32_t lock_word;
};

/* ---- Threads and order ---- */

enum thread_flag {
    THREAD_ADOPTED = 1 << 0,       /* its creation was not seen */
    THREAD_WORDS_CUT = 1 << 1,     /* the rest are for a struct record_end; as ACCESS_WORDS_CUT */
    THREAD_UNSAMPLED = 1 << 2,     /* nothing is known of its lock words */
    THREAD_STAYED_INSIDE = 1 << 5, /* it named no file to libc, and bound or connected no socket */
    THREAD_NEVER_CONNECTED = 1 << 6
};

/* Tail: uint64_t frames[frame_count] (the creator's stack), struct word_state[lock_word_count].
 * Only version 1 has lock words here. */
struct record_thread_start {
    struct record_head head;
    uint64_t routine;
    uint64_t handle;  /* pthread_t */
    uint64_t lineage; /* the same in every run that starts its threads in the same order */
    uint32_t parent;
    uint32_t parent_seq; /* the parent's records up to here happen before this thread */
    uint32_t frame_count;
    uint32_t lock_word_count;
};

enum name_flag {
    NAME_OF_TEST = 1 << 0,
    NAME_CUT = 1 << 1
};

/* Tail: the name. For RECORD_THREAD_NAME, and for RECORD_PARTY, where "" ends the party. */
struct record_name {
    struct record_head head;
};

/* No tail. The joined thread is the last one with this handle and a number up to newest_thread. */
struct record_join {
    struct record_head head;
    uint64_t handle;
    uint64_t newest_thread;
};

enum edge_flag {
    EDGE_WEAK = 1 << 0 /* through a lock or a futex: another run may order them otherwise */
};

/* from_thread's records up to from_seq happen before this one. No tail. Either thread may be one
 * that never started: a node that stands for several others. */
struct record_edge {
    struct record_head head;
    uint32_t from_thread;
    uint32_t from_seq;
};

/* ---- Accesses ---- */

/* The names of the resources that are no variables. */
#define FOLDER_RESOURCE "<cwd>"
#define UMASK_RESOURCE "<umask>"

enum access_op {
    OP_GETENV = 1,
    OP_SECURE_GETENV,
    OP_SETENV,
    OP_UNSETENV,
    OP_PUTENV,
    OP_CLEARENV,
    OP_SPAWN, /* posix_spawn, system, popen, or exec after vfork; the name is the program */
    OP_FORK,
    OP_EXEC,   /* the name is the program */
    OP_WALK,   /* a read of the whole environment; the name is "" */
    OP_CHDIR,  /* writes FOLDER_RESOURCE */
    OP_PATH,   /* reads it: a relative path, or getcwd */
    OP_UMASK,  /* writes UMASK_RESOURCE */
    OP_CREATE, /* reads it: a new file or folder */
    OP_SWAP, /* writes a variable, by pointing environ at another list for the length of an exec */
    OP_END
};

static inline bool op_is_getenv(unsigned op)
{
    return op == OP_GETENV || op == OP_SECURE_GETENV;
}

enum access_effect {
    EFFECT_NONE,
    EFFECT_ADD,
    EFFECT_OVERWRITE,
    EFFECT_REMOVE,
    EFFECT_CLEAR
};

enum access_flag {
    ACCESS_IN_LIBC = 1 << 0, /* libc read it for itself */
    ACCESS_IN_ONCE = 1 << 1,
    ACCESS_KEEPS_OLD = 1 << 2, /* setenv without overwrite found the name set */
    ACCESS_NAME_CUT = 1 << 3,
    ACCESS_READS_CYCLED = 1 << 4, /* a write: earlier reads of this name may have cycled out */
    ACCESS_SEARCHES_PATH = 1 << 5,
    ACCESS_OWN_ENVIRONMENT =
        1 << 6,                     /* a child gets, or a read uses, something other than environ */
    ACCESS_DROPS_LIBRARY = 1 << 7,  /* the child's environment does not preload the library */
    ACCESS_PID_UNKNOWN = 1 << 8,    /* system and popen */
    ACCESS_CHILD_SPARED = 1 << 9,   /* the library kept out of a child that it would kill */
    ACCESS_BUFFER_EDITED = 1 << 10, /* a read found a putenv buffer changed in place */
    ACCESS_LOCKS_CUT = 1 << 11,     /* the thread held more locks than are listed */
    ACCESS_WORDS_CUT = 1 << 12,     /* lock words after the last one listed have unknown states */
    ACCESS_OVERRIDES_CUT = 1 << 13, /* the child's environment differs in more names than listed */
    ACCESS_OWN_FOLDER = 1 << 14,    /* the child starts in a folder that is not relative to ours */
    ACCESS_OTHER_USER = 1 << 15,    /* the child runs as a user who does not own the trace */

    /* A forked Rust child hung before it came to libc, so the variable is not known. */
    ACCESS_AT_STD_LOCK = 1 << 8,

    /* A write of a variable gives the last two bits other meanings. With neither, nobody counted.
     */
    ACCESS_AMONG_THREADS = 1 << 14, /* another thread was alive, or had not been joined */
    ACCESS_ALONE = 1 << 15,         /* every other had been joined, and the OS knew of none */
};

/* A value's fingerprint, under a key that only its process knows. */
#define VALUE_UNSET UINT64_C(0)
#define VALUE_PENDING UINT64_C(1)
#define VALUE_FAILED UINT64_C(4) /* a write that changed nothing; any fingerprint has the bit 2 */

/* In `overlaps` while a read is under way: the writes from the seq in the other bits ran meanwhile.
 */
#define OVERLAPS_FROM (UINT32_C(1) << 31)

/* The last 16 bytes of an access: the only bytes of a trace that change after their commit. */
struct access_result {
    _Atomic uint64_t value;    /* read or written */
    _Atomic uint32_t calls;    /* twice the finished calls, plus one while inside a call */
    _Atomic uint32_t overlaps; /* a read: seq of another thread's write that ran meanwhile, or 0 */
};

/*
 * Tail: uint64_t frames[frame_count] (return addresses, innermost first),
 * struct held_lock[lock_count], struct word_state[lock_word_count], name[name_size],
 * extra[extra_size], padding, struct access_result.
 *
 * For a child, extra lists the names that its environment sets or drops against the parent's, each
 * ending in NUL. Otherwise it is the value's text and a NUL under IMAGE_VALUES, or empty.
 */
struct record_access {
    struct record_head head;
    uint64_t old_value; /* writes only */
    uint32_t stack_of;  /* when frame_count is 0: seq of the earlier access with the same stack */
    uint8_t op;
    uint8_t effect;
    uint8_t frame_count;
    uint8_t lock_count;
    uint16_t lock_word_count;
    uint16_t name_size;
    uint32_t extra_size;
};

/* The result of whichever cycling read a thread is repeating. Its value is that read's image << 32
 * | seq. No tail. */
struct record_repeat {
    struct record_head head;
    uint64_t unused[4]; /* so that no two results share a cache line */
    struct access_result result;
};

enum dangling_cause {
    DANGLING_FRAME,     /* putenv was given a buffer on a stack, whose function has returned */
    DANGLING_LIBRARY,   /* or a string of a library that has been unloaded */
    DANGLING_ARRAY,     /* the write freed an array that is still in use */
    DANGLING_TEXT,      /* putenv was given a string whose memory now holds something else */
    DANGLING_OWN_FRAME, /* none yet: the buffer is putenv's caller's, but that may be inlined */
    DANGLING_CAUSES
};

enum dangling_flag {
    DANGLING_UNSURE = 1 << 0 /* a new list may lie at that address, or the host edited the string */
};

/* Made before the access that meets the pointer, if there is one. No tail. */
struct record_dangling {
    struct record_head head;
    uint32_t cause;
    uint32_t write_seq;
};

/* Under `envrace audit`: the thread was inside the call that made a read, or a later call of the
 * same function of libc's, during each write from first_write to last_write. No tail. */
struct record_meeting {
    struct record_head head;
    uint32_t read_seq;
    uint32_t first_write;
    uint32_t last_write;
    uint32_t unused;
};

enum unrecorded_flag {
    UNRECORDED_COPY = 1 << 0, /* the thread copied the whole environment, beside others */
    UNRECORDED_LOAN = 1 << 1  /* the string that putenv got is not watched to its end */
};

/* Without flags, the first such call that came while its thread was inside the library, or after
 * its end. Tail: the variable's name. */
struct record_unrecorded {
    struct record_head head;
    uint32_t op;
    uint32_t unused;
};

/* environ changed with no call, at some time when there were threads. No tail. */
struct record_direct_edit {
    struct record_head head;
    uint32_t since_seq; /* when the first of them started */
    uint32_t until_seq; /* when the last was joined; 0 if that is still to come */
};

/* ---- Directed reruns ---- */

enum scheduler_event {
    SCHEDULER_JOINED = 1, /* the thread heads a party of the group in peer */
    SCHEDULER_STEP,       /* the step in peer begins */
    SCHEDULER_HOLD,       /* the thread pauses; detail is an enum hold_place, peer the step */
    SCHEDULER_GO,         /* it goes on; detail is an enum go_reason */
    SCHEDULER_BLOCKED,    /* peer was found blocked on object; detail is an enum wait_kind */
    SCHEDULER_WOKE,       /* the thread woke peer, blocked on object; detail is an enum wait_kind */
    SCHEDULER_RESUMED,    /* its wait has ended on an object that someone was found blocked on */
    SCHEDULER_RELEASED, /* it wakes those who wait on such an object; detail is an enum wait_kind */
    SCHEDULER_LOCKED,   /* such an object is a mutex, and someone holds it at the next access */
    SCHEDULER_THREAD,   /* it begins; peer is the low half of the OS's number for it */
    SCHEDULER_EVENT_END
};

enum hold_place {
    HOLD_AT_POINT = 1,
    HOLD_HANDED_OVER,
    HOLD_ELSEWHERE
};
enum go_reason {
    GO_TURN = 1,
    GO_HAND_OVER,
    GO_STALL,
    GO_TIMEOUT
};

enum wait_kind {
    WAIT_FUTEX = 1,
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_CONDITION,
    WAIT_SEMAPHORE,
    WAIT_BARRIER,
    WAIT_ONCE,
    WAIT_JOIN,
    WAIT_FILE_LOCK,
    WAIT_POLL,
    WAIT_RUST_MUTEX, /* a futex that is used as std's Mutex uses its own */
    WAIT_PARKED,     /* in parking_lot; the object is the lock, not the thread's own futex */
    WAIT_KIND_END
};

/* Tail: uint64_t frames[frame_count]: for SCHEDULER_WOKE and _RELEASED, the waker's stack. */
struct record_scheduler {
    struct record_head head;
    uint64_t object;
    uint32_t lock_word; /* the sampled lock word at object plus one, or 0 */
    uint32_t peer;
    uint16_t event;
    uint16_t detail;
    uint32_t frame_count;
};

enum scheduler_flag {
    SCHEDULER_TIMED = 1 << 0 /* SCHEDULER_BLOCKED: the wait has a time limit */
};

#endif
