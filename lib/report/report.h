/* The findings model: what every output format is made from. Strings may hold any byte but NUL. */
#ifndef ENVRACE_REPORT_REPORT_H
#define ENVRACE_REPORT_REPORT_H

#include <string.h>

#include "analysis/kinds.h"
#include "base/base.h"
#include "symbols/symbols.h"

enum evidence {
    EVIDENCE_PREDICTED,
    EVIDENCE_OBSERVED,
    EVIDENCE_CONFIRMED
};
/* The worst that a race can do, mildest first. */
enum hazard {
    HAZARD_NONE,
    HAZARD_WRONG_VALUE,
    HAZARD_MISSED_ENTRY,
    HAZARD_FAILED_START,
    HAZARD_HANG,
    HAZARD_CRASH
};

struct texts {
    const char **items;
    size_t count;
};

#define RESOURCE_FOLDER "<cwd>"
#define RESOURCE_UMASK "<umask>"

static inline bool is_kernel_resource(const char *name)
{
    return strcmp(name, RESOURCE_FOLDER) == 0 || strcmp(name, RESOURCE_UMASK) == 0;
}

enum language {
    LANGUAGE_C, /* and C++, and any other compiled program that is not known */
    LANGUAGE_RUST,
    LANGUAGE_GO,
    LANGUAGE_PYTHON,
    LANGUAGE_SCRIPT /* another interpreter or virtual machine: Node, Perl, Ruby, Java */
};

enum lock_style {
    STYLE_MUTEX,
    STYLE_RWLOCK,
    STYLE_ASYNC_MUTEX, /* tokio's */
    STYLE_ASYNC_RWLOCK,
    STYLE_SERIAL, /* serial_test: #[serial], or #[parallel] if shared */
    STYLE_TEMP_ENV,
    STYLE_FILE,
    STYLE_ANONYMOUS /* known only by its address */
};

struct lock_ref {
    const char *name; /* "runner::ENV_LOCK", without the program's own crate */
    enum lock_style style;
    const char *key;     /* STYLE_SERIAL: one key, "" for none; NULL if unknown */
    bool is_file_serial; /* STYLE_SERIAL: #[file_serial] or #[file_parallel] */
    bool shared;         /* held for reading */
    bool certain;        /* else it may have been another party's, or no lock at all */
    bool partly;         /* of a member: missing at some of its accesses */
    bool is_users;       /* defined in the user's own code, so that a test can take it */
    uint64_t instance;   /* tells apart locks of one name; 0 if not known */
};

/* "ENV_LOCK", "ENV_LOCK (for reading)", "#[serial(env)]", "#[parallel]". */
static inline const char *lock_label(struct arena *arena, const struct lock_ref *lock)
{
    if (lock->style != STYLE_SERIAL)
        return lock->shared ? arena_format(arena, "%s (for reading)", lock->name) : lock->name;
    bool has_key = lock->key && *lock->key;
    return arena_format(arena, "#[%s%s%s%s%s]", lock->is_file_serial ? "file_" : "",
                        lock->shared ? "parallel" : "serial", has_key ? "(" : "",
                        has_key ? lock->key : "", has_key ? ")" : "");
}

/* Whether another party could be told to take LOCK. */
static inline bool lock_can_serve(const struct lock_ref *lock)
{
    return lock->is_users || lock->style == STYLE_SERIAL || lock->style == STYLE_TEMP_ENV;
}

struct lock_refs {
    struct lock_ref *items;
    size_t count;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
struct report_access {
    const char *op; /* "getenv", "setenv", ..., "spawn" */
    bool writes;
    const char *variable; /* for "spawn", the variable that the child inherits */
    const char *value;    /* only under ENVRACE_VALUES=1, else NULL */
    const char *test;     /* NULL outside a test */
    const char *thread;   /* the OS's name for it, or "thread N" */
    const char *party;    /* what to call it: the test, or the thread with its start routine */
    const char *through;  /* the libc function that read it for itself, or the child's program */
    struct texts locks;
    struct texts doubtful_locks; /* held at that moment, perhaps by another party */
    struct lock_refs held;       /* both lists, as structure */
    const struct frame *stack;
    size_t depth;
    uint64_t count;
    bool removes;       /* a write that leaves the variable unset */
    bool crashed;       /* the process ended inside this call */
    bool in_flight;     /* a write that was under way then */
    bool possible;      /* a read whose use cannot be seen: a walk, a shell, a cached value */
    bool outlives_test; /* made by a thread that its test had not joined by its end */
    bool for_client;    /* made by another test's thread, which may be working for this one */
    bool only_in_rerun; /* the recording lacks it, so its locks are not known */
};

struct failing_test {
    const char *test;    /* NULL for a plain program */
    const char *failure; /* its own message, values masked */
    bool hangs;
    bool needs_leftover; /* it fails unless the other party has run before it */
    struct trials trials;
    struct damaged_files damage;
};

/* One party's part in a race. */
struct member {
    const char *party;
    const char *test; /* NULL outside a test */
    bool racing;      /* else it uses the resource too, but is kept apart already */
    bool could_race;  /* not racing, but a writer that another run may pin the memory race on */
    bool writes;
    bool has_stray; /* a thread of its test goes on to use the resource after that has ended */
    struct texts changes;   /* the resources that it writes, as far as this race goes */
    struct lock_refs locks; /* over all its accesses in the race */
    const struct report_access
        *access; /* its first write, else its first read; NULL unless racing */
    const struct report_access *write; /* its first, if it could race */
};

/* Whether it is counted and named among the parties. */
static inline bool member_counts(const struct member *member)
{
    return member->racing || member->could_race;
}

struct libc_hazard {
    const char *libc;
    enum hazard hazard;
};

enum fix_kind {
    FIX_USE_LOCK,      /* hold `lock`, which the program has, in every site */
    FIX_ADD_LOCK,      /* the same with a new lock, as none can serve */
    FIX_CHANGE_WRITER, /* few writers trouble many readers; locking every site works too */
    FIX_RESTORE,       /* put back what was changed before the test ends */
    FIX_OWN_SETUP,     /* set what a test needs in that test, not in another or in a Once */
    FIX_UNCACHE,       /* stop keeping the first value; no lock helps */
    FIX_JOIN,          /* end a thread before its test ends */
    FIX_LOCK_CLIENTS,  /* lock the tests that a shared thread works for */
    FIX_COPY_BUFFER,   /* use setenv in place of putenv, or a copy of a list */
    FIX_BEFORE_FORK    /* do before the fork what the child does with the environment */
};

/* What one party has to change. */
enum site_need {
    NEED_NOTHING,
    NEED_LOCK,      /* take the lock */
    NEED_SAME_LOCK, /* likewise, though it holds `other` */
    NEED_CHECK,     /* take it unless it does: it was held then, but perhaps by another party */
    NEED_EXCLUSIVE, /* it writes, and holds the lock for reading */
    NEED_LONGER, /* it holds the lock, but not from before its first access until after its last */
    NEED_RESTORE,
    NEED_SETUP,
    NEED_JOIN,
    NEED_NO_CHANGE /* stop changing the resource */
};

struct fix_site {
    const char *party;
    const char *test; /* NULL outside a test */
    enum site_need need;
    bool racing;
    bool writes;
    struct texts changes;               /* the resources that it writes */
    struct texts uses;                  /* the resources of the races that it is in */
    const struct lock_ref *other;       /* NEED_SAME_LOCK */
    const struct report_access *access; /* with its stack; may be NULL */
    const char *file;                   /* of a line in the test's own function; NULL if unknown */
    unsigned line;
};

/* What `envrace fix` would write for a race. It takes the sources to know that. */
struct patch_plan {
    enum fix_kind kind;
    struct lock_ref lock;
    const char *label;         /* what tests call it: a path, with "()" for a function's; or NULL */
    struct texts merged;       /* the labels of the rivals that become this lock */
    struct texts newcomers;    /* the tests that get a line, sorted */
    struct texts latecomers;   /* those whose own line moves to the start */
    bool nests;                /* one of them calls another */
    bool is_on_top;            /* some hold other locks, which stay */
    bool has_parallel;         /* readers get serial_test's #[parallel] */
    const char *first_by_hand; /* what has to change before any lock can be added, or NULL */
};

struct fix {
    enum fix_kind kind;
    const struct lock_ref *lock;   /* the program's lock that can serve, or NULL */
    const struct patch_plan *plan; /* that it follows, or NULL */
    struct fix_site *sites;        /* every party, with or without a need: writers first */
    size_t site_count;
};

/* How bad a race is known to be, mildest first. */
enum severity {
    SEVERITY_LATENT,
    SEVERITY_UNPROVEN, /* not shown to fail a test, nor to be harmless */
    SEVERITY_CRASH,
    SEVERITY_FAILS
};

/* The races that one change cures. */
struct cause {
    const struct finding **races; /* into report.findings, the worst first */
    size_t race_count;
    struct texts resources;
    enum severity severity;         /* of its worst race */
    const struct finding *riskiest; /* one that can crash may rank below one that fails a test */
    struct texts parties;           /* those that count in any of its races, sorted */
    size_t writer_count;            /* among them */
    struct fix fix;
    struct fix restoring; /* where the writers that `fix` locks also leave changes; else no sites */
    const char *title;
    const char *risk;
    const char *advice; /* both fixes as a sentence */
};

/* A lock that tests hold while they use the environment, racing or not. */
struct suite_lock {
    const char *program;
    struct lock_ref lock;
    struct texts holders; /* the tests, sorted */
};

/* A test used the environment while a lock was held, if perhaps by another test. */
struct lock_use {
    const char *program;
    const char *lock;
    const char *test;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
struct finding {
    char id[8];
    enum race_kind kind;
    enum evidence evidence;
    enum hazard hazard; /* on the recorded libc */
    const char *variable;
    struct texts variables; /* all of them; more than one only for RACE_MEMORY */
    const char *program;    /* path of the executable */
    const char *package;    /* cargo's; NULL if unknown */
    bool is_suspect;        /* one trace cannot settle it; doubt_kind says why */

    /* The facts that sentences and fixes are made from. */
    enum language language;
    bool by_thread;                    /* the parties are threads, not tests */
    const struct report_access *write; /* the pair that shows the race best */
    const struct report_access *other;
    struct member *members; /* every party and user, the best pair first */
    size_t member_count;
    enum doubt doubt_kind;                 /* stays set after reruns have confirmed the race */
    const char *doubt_lock;                /* the lock that the doubt is about, or NULL */
    const char *libc;                      /* "glibc 2.36" */
    const struct libc_hazard *other_libcs; /* RACE_MEMORY */
    size_t other_libc_count;
    bool is_protected; /* it ran with ENVRACE_PROTECT=1 */
    bool may_crash;    /* RACE_VALUE: the write can also free what the other is reading */
    bool write_in_std; /* the pair's accesses were made under Rust's own environment lock */
    bool other_in_std;
    bool searches_path; /* RACE_INHERIT: the parent itself looks for the program through it */

    const char *gone; /* RACE_DANGLING: what the pointer leads to, as "a buffer on a stack" */

    /* The sentences: see sentences.h. */
    const char *title; /* "APP_SOCKET is written by two tests that share no lock" */
    const char *risk;
    const char *elsewhere; /* RACE_MEMORY: the risk on other libcs; else NULL */
    const char *fix;
    const char *doubt;  /* suspects: why one trace cannot settle it */
    const char *replay; /* the command that forces it, or that settles a suspect */

    /* Grouped by party, the two that show the race best first. At least two parties, except when
     * a crash or an edited putenv buffer left only one. Parties past a limit have none here. */
    struct report_access *accesses;
    size_t access_count;
    struct texts parties; /* every party in the race, sorted */
    struct texts users;   /* every party that uses the variable, racing or not, sorted */
    const struct report_access *child_read; /* RACE_INHERIT, RACE_FORK: the child's own call */

    enum verdict_kind verdict;
    const char *guard;        /* VERDICT_GUARDED */
    const char *reason;       /* VERDICT_UNDECIDED */
    bool fails;               /* a directed order makes a test, or the program, fail */
    const char *failing_test; /* NULL for a plain program */
    const char *failure;      /* its own message, values masked; may have several lines */

    const struct failing_test *failing_tests; /* all that fail, failing_test first */
    size_t failing_test_count;
    struct trials trials; /* summed over them */
    bool latent;          /* confirmed, and no test noticed in any order up to the depth */
    size_t orders_tried;
    unsigned depth;   /* of the search; 0 if there was none */
    bool unexplained; /* a forced run failed, and no control did */
    bool unfinished;  /* the budget or an interrupt ended its reruns, so it may be worse */

    const struct patch_plan *plan; /* NULL unless the sources are at hand, and can be patched */

    /* Set by a baseline. */
    const struct report_access *newcomer; /* of the party that makes a listed race new */
    bool accepted_as_latent;              /* so it counts as soon as it fails a test */

    const struct race *race; /* the analysis's own notes */
};

static inline enum severity finding_severity(const struct finding *finding)
{
    bool crashed = false;
    for (size_t i = 0; i < finding->access_count; i++)
        crashed |= finding->accesses[i].crashed;
    if (finding->fails)
        return SEVERITY_FAILS;
    if (crashed || finding->hazard >= HAZARD_HANG)
        return SEVERITY_CRASH;
    return finding->latent ? SEVERITY_LATENT : SEVERITY_UNPROVEN;
}

/* The latest write of one site in a process that crashed. */
struct crash_write {
    struct report_access access;
    bool is_culprit;
    uint64_t age; /* nanoseconds before the last record */
};

/* A process that ended inside a call. Nothing shows the signal, so it may have been killed. */
struct crash {
    const char *program;
    uint32_t pid;
    uint32_t run;
    uint32_t later_run; /* that has followed it on the same trace, or 0 */
    int64_t time;       /* of its last record, in Unix seconds; 0 if unknown */
    struct report_access call;
    const struct crash_write *writes; /* the culprit, and then the newest first */
    size_t write_count;
    const char *reason;
};

/* One line of a variable's timeline. Times are nanoseconds since the process started. */
struct timeline_event {
    uint64_t time;
    bool racing;
    struct report_access access; /* stack is empty past a limit of events per variable */
    bool in_memory_race;         /* a write that can pull the environment from under a reader */
};

struct timeline_lane {
    const char *party;
    uint64_t start;
    uint64_t end;
    uint64_t changed_from; /* the window in which it has the variable changed; both 0 if none */
    uint64_t changed_until;
    struct timeline_event *events;
    size_t event_count;
};

enum variable_state {
    VARIABLE_READ_ONLY,
    VARIABLE_PRIVATE,
    VARIABLE_GUARDED,
    VARIABLE_SUSPECT,
    VARIABLE_RACY
};

struct variable_use {
    const char *name;
    const char *program;
    enum variable_state state;
    struct texts guards;
    struct timeline_lane *lanes; /* by start */
    size_t lane_count;
};

/* One executable of the runs. */
struct report_program {
    const char *path;
    const char *name;        /* steady from build to build: without cargo's hash */
    const char *package;     /* cargo's; NULL if unknown */
    struct texts tests;      /* those that began, sorted */
    struct texts neighbours; /* the most of them that shared one process, sorted */
    bool ran_every_test;     /* neither this nor the next is set where the harness does not tell */
    bool filtered;
};

struct report_run {
    const char *trace; /* path */
    uint32_t number;
    const char *command;
    const char *folder;
    const char *libc; /* "glibc 2.36" */
    bool is_service;  /* so that nobody is told to run its command again */
};

/* What makes a report fail, fewest first. */
enum fail_on {
    FAIL_ON_FAILING = -1,
    FAIL_ON_RACE,
    FAIL_ON_SUSPECT
};

struct report {
    VEC(struct crash) crashes;    /* the latest first */
    VEC(struct finding) findings; /* those that fail a test first */
    struct cause *causes;         /* of the findings, the worst first: see causes.h */
    size_t cause_count;
    struct suite_lock *locks;
    size_t lock_count;
    VEC(struct lock_use) lock_uses;
    VEC(struct finding) suspects;
    VEC(struct finding) guarded;        /* findings and suspects that reruns cleared */
    VEC(struct finding) accepted;       /* set aside by a baseline or a suppression */
    VEC(struct variable_use) variables; /* by name; only if asked for */
    VEC(struct report_run) runs;
    VEC(struct report_program) programs;
    VEC(const char *) blind_spots; /* each names its cause and cure */
    VEC(const char *) warnings;    /* about symbols */
    VEC(const char *) notes;       /* fixed baseline entries, unused suppressions, advice */
    struct texts masked;           /* variables whose races this machine's own values may hide */
    struct texts untried;          /* resources on which only reruns could show a race */
    const char *unnoticed;         /* that possible reads were tried and did no harm, or NULL */
    const char *lines_hint;        /* how to get source lines, if the findings have none */
    const char *sequential_hint;   /* that --sequential may suit the suite, or NULL */
    const char *next_command;      /* or NULL */
    const char *next_purpose;      /* "for a patch" */
    bool complete;
    bool is_long; /* its older events have given way to the newest */
    bool command_failed;
    enum fail_on fail_on;
    bool unfinished; /* reruns left open something that fail_on would count */
    size_t guarded_variables;
    size_t tests;
    size_t threads;
    size_t processes;
    uint64_t lost_events;
    uint64_t cycled_events; /* repeated reads and build tools' events that gave way */
    size_t reruns;
    struct arena arena;
};

#endif
