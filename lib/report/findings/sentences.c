#include "report/findings/sentences.h"

#include "report/advice/advice.h"
#include "report/advice/fix.h"
#include "report/advice/phrases.h"

enum {
    LONGEST_SUBJECT = 24
};

static const char *const hazard_names[] = {[HAZARD_NONE] = "harmless",
                                           [HAZARD_WRONG_VALUE] = "a wrong value",
                                           [HAZARD_MISSED_ENTRY] = "a missed variable",
                                           [HAZARD_FAILED_START] = "a start that fails with EFAULT",
                                           [HAZARD_HANG] = "a hang",
                                           [HAZARD_CRASH] = "a crash"};

struct texts sentences_locks(struct arena *arena, const struct lock_refs *locks, bool certain)
{
    text_list names = {0};
    for (size_t i = 0; i < locks->count; i++) {
        if (locks->items[i].certain == certain)
            VEC_PUSH(names, lock_label(arena, &locks->items[i]));
    }
    return describe_texts(arena, &names);
}

static const char *noun_of(const struct finding *finding)
{
    return finding->by_thread ? "thread" : "test";
}

static bool is_op(const struct report_access *access, const char *op)
{
    return strcmp(access->op, op) == 0;
}

/* What the title is about: for a possible read, all that it may have met. */
static const char *subject_of(struct arena *arena, const struct finding *finding)
{
    if (finding->kind != RACE_MEMORY && finding->variables.count > 1)
        return texts_resources(arena, &finding->variables);
    return texts_resource(finding->variable);
}

static const char *verb_of(const struct finding *finding)
{
    return finding->kind != RACE_MEMORY && finding->variables.count > 1 ? "are" : "is";
}

/* A lock that each party of the race holds at some access, or NULL. */
static const struct lock_ref *lock_of_all(const struct finding *finding)
{
    const struct lock_refs *first = &finding->members[0].locks;
    for (size_t l = 0; l < first->count; l++) {
        const struct lock_ref *lock = &first->items[l];
        bool all = lock->is_users && !lock->shared;
        for (size_t i = 0; all && i < finding->member_count; i++) {
            const struct lock_ref *held = fix_find_lock(&finding->members[i].locks, lock);
            all = !finding->members[i].racing || (held && held->certain);
        }
        if (all)
            return lock;
    }
    return NULL;
}

/* What follows "NAME is". */
static const char *sharing(struct arena *arena, const struct finding *finding)
{
    size_t parties = 0, readers = 0;
    for (size_t i = 0; i < finding->member_count; i++) {
        parties += finding->members[i].racing;
        readers += finding->members[i].racing && !finding->members[i].writes;
    }
    const char *noun = noun_of(finding);
    if (finding->write->outlives_test)
        return "changed by a thread that outlives its test";
    if (finding->other->outlives_test)
        return "changed by one test and used by a thread that outlives another";
    if (finding->doubt_kind == DOUBT_WORKER || finding->other->for_client)
        return "changed by one test while a shared thread uses it for another";
    if (finding->doubt_kind == DOUBT_LOCK_SPAN)
        return arena_format(arena, "still changed when one %s lets go of the lock", noun);
    if (!finding->is_suspect && lock_of_all(finding))
        return arena_format(arena, "used by %ss that hold %s, but not throughout", noun,
                            lock_of_all(finding)->name);
    if (is_op(finding->other, "walk"))
        return arena_format(arena, "changed by one %s while another reads the whole environment",
                            noun);
    if (is_op(finding->other, "loop"))
        return "changed by one thread while one of the others may loop over environ";
    if (is_op(finding->other, "path"))
        return arena_format(arena, "changed by one %s while another depends on it", noun);
    if (is_op(finding->other, "create"))
        return arena_format(arena, "changed by one %s while another creates a file", noun);
    const char *written = is_kernel_resource(finding->variable) ? "changed" : "written";
    if (!readers && parties <= 2)
        return arena_format(arena, "%s by two %ss that share no lock", written, noun);
    if (!readers)
        return arena_format(arena, "%s by %zu %ss with no common lock", written, parties, noun);
    if (parties <= 2)
        return arena_format(arena, "%s and read by two %ss that share no lock", written, noun);
    return arena_format(arena, "%s and read by %zu %ss with no common lock", written, parties,
                        noun);
}

static const char *wrong_result(const struct finding *finding)
{
    if (strcmp(finding->variable, RESOURCE_FOLDER) == 0)
        return "a relative path leads to the wrong file, or to none";
    if (strcmp(finding->variable, RESOURCE_UMASK) == 0)
        return "a new file gets the wrong permissions";
    return "wrong value";
}

static bool is_in_std(const struct finding *finding)
{
    return finding->write_in_std && finding->other_in_std;
}

static const char *value_risk(struct arena *arena, const struct finding *finding, bool all_in_std)
{
    if (is_kernel_resource(finding->variable))
        return wrong_result(finding);
    if (finding->may_crash)
        return arena_format(arena, "wrong value, or a crash on %s", finding->libc);
    if (is_op(finding->other, "walk"))
        return arena_format(arena, "the reader picks up another %s's setting, or loses its own",
                            noun_of(finding));
    return all_in_std ? "wrong value; no crash, because every access goes through std::env"
                      : "wrong value";
}

static void explain_value(struct arena *arena, struct finding *finding)
{
    finding->title = arena_format(arena, "%s %s %s", subject_of(arena, finding), verb_of(finding),
                                  sharing(arena, finding));
    finding->risk = value_risk(arena, finding, is_in_std(finding));
}

static const char *reading(struct arena *arena, const struct finding *finding)
{
    const struct report_access *other = finding->other;
    if (is_op(other, "spawn"))
        return "a child is started";
    if (is_op(other, "walk"))
        return "the whole environment is read";
    if (other->writes)
        return arena_format(arena, "%s is written", finding->variable);
    return other->through ? arena_format(arena, "%s reads %s", other->through, finding->variable)
                          : arena_format(arena, "%s is read", finding->variable);
}

/* The write comes first: the reader is often a library, and seldom at fault. */
static void explain_memory(struct arena *arena, struct finding *finding)
{
    const char *write = phrase_call(arena, finding->write);
    finding->title =
        finding->other->crashed && finding->write->in_flight
            ? arena_format(arena, "%s changed the environment, and another %s crashed reading %s",
                           write, noun_of(finding), finding->variable)
            : arena_format(arena, "%s changes the environment while %s in another %s", write,
                           reading(arena, finding), noun_of(finding));
    const char *because = finding->hazard == HAZARD_CRASH
                              ? ": the write frees memory that the read is using"
                          : finding->hazard >= HAZARD_MISSED_ENTRY
                              ? ": the write shifts the entries that are being scanned"
                              : "";
    finding->risk =
        arena_format(arena, "%s on %s%s", hazard_names[finding->hazard], finding->libc, because);
    if (finding->is_protected && finding->hazard == HAZARD_CRASH)
        finding->risk = arena_format(arena, "without ENVRACE_PROTECT, %s", finding->risk);
    finding->elsewhere = "";
    for (size_t i = 0; i < finding->other_libc_count; i++)
        finding->elsewhere = arena_format(arena, "%s%s%s on %s", finding->elsewhere, i ? "; " : "",
                                          hazard_names[finding->other_libcs[i].hazard],
                                          finding->other_libcs[i].libc);
}

static void explain_leak(struct arena *arena, struct finding *finding)
{
    const char *subject = subject_of(arena, finding), *verb = verb_of(finding);
    const char *noun = noun_of(finding);
    if (fix_needs_leftover(finding)) {
        finding->title = arena_format(
            arena, "%s %s left set by one %s, and another needs that to pass", subject, verb, noun);
        finding->risk = finding->by_thread
                            ? "the reader fails when it runs first; a lock does not help"
                            : "the test fails when it runs alone or first; a lock does not help";
        return;
    }
    finding->title = arena_format(arena, "%s %s left %s by one %s and %s by another", subject, verb,
                                  finding->write->removes ? "removed" : "changed", noun,
                                  is_kernel_resource(finding->variable) ? "used" : "read");
    finding->risk =
        arena_format(arena, "%s, depending on which %s runs first; a lock does not help",
                     wrong_result(finding), noun);
}

static const char *child_of(const struct finding *finding)
{
    return finding->other->through ? finding->other->through : "the child";
}

static void explain_inherit(struct arena *arena, struct finding *finding)
{
    bool searches = finding->searches_path && !is_kernel_resource(finding->variable);
    finding->title =
        arena_format(arena, "%s %s changed by one %s while another %s", subject_of(arena, finding),
                     verb_of(finding), noun_of(finding),
                     searches ? "finds a program through it" : "starts a child that inherits it");
    if (searches)
        finding->risk = arena_format(arena, "the search for %s finds nothing, or another program",
                                     child_of(finding));
    else
        finding->risk =
            arena_format(arena, is_kernel_resource(finding->variable) ? "%s, in %s" : "%s in %s",
                         wrong_result(finding), child_of(finding));
}

static void explain_cached(struct arena *arena, struct finding *finding)
{
    finding->title = arena_format(arena, "%s %s read once and kept, but a %s changes it",
                                  subject_of(arena, finding), verb_of(finding), noun_of(finding));
    finding->risk = arena_format(
        arena, "the %s that comes first decides the value for all; a lock does not help",
        noun_of(finding));
}

static void explain_fork(struct arena *arena, struct finding *finding)
{
    finding->title = arena_format(
        arena, "a child can be forked while %s holds the environment's lock, and then takes it",
        phrase_call(arena, finding->write));
    finding->risk = arena_format(arena,
                                 "the child hangs%s%s: the %s that would let go of %s lock is not "
                                 "in it",
                                 finding->child_read ? " in its own " : "",
                                 finding->child_read ? finding->child_read->op : "",
                                 noun_of(finding), finding->write_in_std ? "std's" : "libc's");
}

static void explain_dangling(struct arena *arena, struct finding *finding)
{
    const char *write = phrase_call(arena, finding->write);
    if (strcmp(finding->variable, "environ") == 0) {
        finding->title =
            arena_format(arena, "%s freed the array that a saved environ still points at", write);
        finding->risk = "whoever is given that list gets garbage, or fails with EFAULT, or crashes";
        return;
    }
    finding->title =
        arena_format(arena, "%s leaves %s pointing at %s", write, finding->variable, finding->gone);
    finding->risk = arena_format(arena, "%s is lost or garbled, and a getenv of any name can crash",
                                 finding->variable);
}

static const char *possible_read(struct arena *arena, const struct finding *finding)
{
    if (is_op(finding->other, "spawn") || finding->kind == RACE_INHERIT)
        return arena_format(arena,
                            "%s takes in its whole environment, and what it uses is not seen",
                            child_of(finding));
    if (is_op(finding->other, "loop"))
        return "the program names environ, and a loop over that is not seen";
    return "the reader takes in the whole environment, and what it uses is not seen";
}

const char *sentences_doubt(struct arena *arena, const struct finding *finding)
{
    const char *lock = finding->doubt_lock ? finding->doubt_lock : "a lock";
    switch (finding->doubt_kind) {
    case DOUBT_OWNER:
        return arena_format(arena, "%s was held, but perhaps by another %s", lock,
                            noun_of(finding));
    case DOUBT_READ_LOCK:
        return arena_format(arena, "%s was held, but perhaps only for reading", lock);
    case DOUBT_NOT_A_LOCK:
        return arena_format(arena, "%s changes like a lock, but may be a counter or a flag", lock);
    case DOUBT_SERIAL_KEY:
        return "both are #[serial], but perhaps under different keys";
    case DOUBT_ONCE:
        return "the write is inside a Once or another set-up, which the other may or may not pass "
               "through";
    case DOUBT_ATOMICS:
        return "the threads may have met through atomics or channels, which leave no trace";
    case DOUBT_LOCK_ORDER:
        return "only a lock that neither held at its access put them in order";
    case DOUBT_CHILD:
        return arena_format(arena, "%s may read it without calling getenv, or have its own value",
                            child_of(finding));
    case DOUBT_EDITED_BUFFER:
        return "a buffer given to putenv was edited in place, by a thread that no call shows";
    case DOUBT_CLEANUP:
        return "the reader goes through the environment first, and may remove what was left there";
    case DOUBT_POSSIBLE_READ:
        return possible_read(arena, finding);
    case DOUBT_CACHED:
        return "the value is read once and kept, and the tests that use it later are not seen";
    case DOUBT_FIRST_CALLER:
        return "a library may read it only on the first call, which another test might make";
    case DOUBT_WORKER:
        return "the thread outlives its test or serves several, so whose work it does is not seen";
    case DOUBT_SAVES:
        return "the reader then writes it too, and may only be saving the old value";
    case DOUBT_LOCK_SPAN:
        return arena_format(arena, "%s was held at each access, but perhaps not between them",
                            lock);
    case DOUBT_LIMIT:
        return "a limit was reached, so not every pair of accesses was judged";
    case DOUBT_SPIN:
        return "one seems to spin until the other is done";
    case DOUBT_NAMES:
        return "the tests are not all known by their names, so reruns cannot be trusted with it";
    case DOUBT_HISTORY:
        return "the events between them have given way, and may have put them in order";
    case DOUBT_NEW_LIST:
        return "the list looks sound, and may be a new one at the same address";
    case DOUBT_HOST:
        return "this build of Python is not known, so its fixtures and locks may be misread";
    case DOUBT_NONE:
        break;
    }
    return "one trace cannot settle it";
}

void sentences_explain(struct arena *arena, struct finding *finding)
{
    static void (*const explain[RACE_KINDS])(struct arena *, struct finding *) = {
        [RACE_VALUE] = explain_value,      [RACE_MEMORY] = explain_memory,
        [RACE_LEAK] = explain_leak,        [RACE_INHERIT] = explain_inherit,
        [RACE_CACHED] = explain_cached,    [RACE_FORK] = explain_fork,
        [RACE_DANGLING] = explain_dangling};
    const struct finding *race = finding;
    explain[finding->kind](arena, finding);
    finding->doubt = finding->is_suspect ? sentences_doubt(arena, finding) : NULL;
    struct arena scratch = {0};
    struct fix fix = fix_choose(&scratch, NULL, finding);
    finding->fix = advice_for(arena, &fix, &race, 1);
    arena_free(&scratch);
}

/* What follows "A and B are". */
static const char *cause_predicate(struct arena *arena, const struct cause *cause)
{
    size_t parties = cause->parties.count, writers = cause->writer_count, lacking = 0;
    for (size_t i = 0; i < cause->fix.site_count; i++)
        lacking +=
            cause->fix.sites[i].need != NEED_NOTHING && cause->fix.sites[i].need != NEED_LONGER;
    const char *noun = noun_of(cause->races[0]);
    switch (cause->fix.kind) {
    case FIX_CHANGE_WRITER:
        return arena_format(arena, "changed by %zu %s%s while %zu others use %s", writers, noun,
                            writers == 1 ? "" : "s", parties - writers,
                            cause->resources.count == 1 ? "it" : "them");
    case FIX_RESTORE:
        return arena_format(arena, "left changed for the %ss that come later", noun);
    case FIX_OWN_SETUP:
        return arena_format(arena, "set up outside the %ss that need it", noun);
    case FIX_UNCACHE:
        return arena_format(arena, "read once and kept, though %ss make changes", noun);
    case FIX_JOIN:
        return "used by a thread that outlives its test";
    case FIX_LOCK_CLIENTS:
        return "used by a thread that serves several tests";
    case FIX_COPY_BUFFER:
        return cause->races[0]->kind == RACE_DANGLING
                   ? "left pointing at memory that is gone"
                   : "edited in a buffer that was given to putenv";
    case FIX_BEFORE_FORK:
        return "locked by one thread while another forks a child that uses it";
    default:
        if (!lacking && cause->fix.lock)
            return arena_format(arena, "used by %ss that hold %s, but not throughout", noun,
                                lock_label(arena, cause->fix.lock));
        return parties <= 2
                   ? arena_format(arena, "used by two %ss that share no lock", noun)
                   : arena_format(arena, "used by %zu %ss with no common lock", parties, noun);
    }
}

static const char *cause_title(struct arena *arena, const struct cause *cause)
{
    if (cause->race_count == 1)
        return cause->races[0]->title;
    size_t count = cause->resources.count;
    const char *subject = texts_resources(arena, &cause->resources);
    if (count > 2 && strlen(subject) > LONGEST_SUBJECT)
        subject = arena_format(arena, "%s and %zu more", texts_resource(cause->races[0]->variable),
                               count - 1);
    return arena_format(arena, "%s %s %s%s", subject, count == 1 ? "is" : "are",
                        cause_predicate(arena, cause),
                        cause->restoring.site_count ? ", and left changed" : "");
}

/* What a race rules out holds for its cause only if it holds for the other races too. */
static const char *cause_risk(struct arena *arena, const struct cause *cause)
{
    const struct finding *riskiest = cause->riskiest;
    bool all_in_std = true;
    for (size_t i = 0; i < cause->race_count; i++)
        all_in_std &= is_in_std(cause->races[i]);
    return riskiest->kind == RACE_VALUE ? value_risk(arena, riskiest, all_in_std) : riskiest->risk;
}

void sentences_explain_cause(struct arena *arena, struct cause *cause)
{
    cause->title = cause_title(arena, cause);
    cause->risk = cause_risk(arena, cause);
}
