/* The sentences of a finding. */
#include "analysis/model/children.h"
#include "analysis/model/names.h"
#include "report/finding.h"

enum libc_family {
    GLIBC_OLD,
    GLIBC_NEW,
    MUSL,
    MACOS,
    FAMILIES
};

static const char *const family_names[FAMILIES] = {"glibc up to 2.40", "glibc from 2.41", "musl",
                                                   "macOS"};
static const char *const hazard_names[] = {"harmless", "a wrong value", "a missed variable",
                                           "a crash"};

/* By enum access_effect: none, add, overwrite, remove, clear. */
static const enum hazard lookup_hazards[FAMILIES][EFFECT_CLEAR + 1] = {
    [GLIBC_OLD] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_NONE, HAZARD_MISSED_ENTRY, HAZARD_CRASH},
    [GLIBC_NEW] = {HAZARD_NONE, HAZARD_NONE, HAZARD_NONE, HAZARD_NONE, HAZARD_WRONG_VALUE},
    [MUSL] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH},
    [MACOS] = {HAZARD_NONE, HAZARD_NONE, HAZARD_NONE, HAZARD_NONE, HAZARD_NONE},
};
static const enum hazard walk_hazards[FAMILIES][EFFECT_CLEAR + 1] = {
    [GLIBC_OLD] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_WRONG_VALUE, HAZARD_MISSED_ENTRY,
                   HAZARD_CRASH},
    [GLIBC_NEW] = {HAZARD_NONE, HAZARD_WRONG_VALUE, HAZARD_WRONG_VALUE, HAZARD_MISSED_ENTRY,
                   HAZARD_MISSED_ENTRY},
    [MUSL] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH},
    [MACOS] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH},
};

/* What the sentences are made from. */
struct facts {
    struct arena *arena;
    struct image *image;
    struct finding *finding;
    struct access *write;
    struct access *other;
    const char *noun; /* "test" or "thread" */
    const char *writer;
    const char *reader;
    struct texts write_locks;
    struct texts other_locks;
    bool is_rust;
    bool by_thread;
};

static enum libc_family family_of(const struct image *image)
{
    const struct record_image *record = image->record;
    if (record->libc == LIBC_MUSL || record->libc == LIBC_APPLE)
        return record->libc == LIBC_MUSL ? MUSL : MACOS;
    return record->libc_major * 100 + record->libc_minor >= 241 ? GLIBC_NEW : GLIBC_OLD;
}

static enum hazard hazard_of(enum libc_family family, const struct access *write,
                             const struct access *other)
{
    enum access_effect effect = write->record->effect;
    if (other->kind == ACCESS_KIND_CHILD)
        return walk_hazards[family][effect];
    if (strcmp(write->name, other->name) != 0)
        return lookup_hazards[family][effect];
    if (family == MACOS)
        return effect == EFFECT_ADD ? HAZARD_WRONG_VALUE : HAZARD_CRASH;
    bool crashes = lookup_hazards[family][effect] == HAZARD_CRASH;
    return crashes ? HAZARD_CRASH : HAZARD_WRONG_VALUE;
}

/* Over all that the writing party does, since it usually both adds and removes. */
static enum hazard worst_hazard(const struct facts *facts, enum libc_family family)
{
    enum {
        MOST_LOOKED_AT = 4096
    };
    enum hazard worst = hazard_of(family, facts->write, facts->other);
    const struct pairing pairing = {.for_memory = true};
    size_t looked = 0;
    VEC_EACH (access, facts->image->accesses) {
        if (worst == HAZARD_CRASH || looked == MOST_LOOKED_AT)
            break;
        if ((*access)->kind != ACCESS_KIND_WRITE || (*access)->thread != facts->write->thread ||
            (*access)->seq < facts->image->threaded)
            continue;
        looked++;
        enum hazard hazard = hazard_of(family, *access, facts->other);
        if (hazard > worst &&
            pairs_judge(&pairing, *access, facts->other, facts->by_thread).state >= PAIR_DOUBTFUL)
            worst = hazard;
    }
    return worst;
}

static const char *short_name(const char *party)
{
    const char *routine = starts_with(party, "thread ") ? party + strlen("thread ") : "";
    if (*routine > '9' && !strchr(routine, ' '))
        party = routine;
    const char *last = strrchr(party, ':');
    return last && last > party && last[-1] == ':' && !strchr(party, ' ') ? last + 1 : party;
}

static const char *take_lock(const struct facts *facts, const char *lock, const char *party)
{
    if (starts_with(lock, "#[serial"))
        return arena_format(facts->arena, "mark %s #[serial] too", party);
    if (starts_with(lock, "temp_env::"))
        return arena_format(facts->arena, "use temp_env::with_var in %s too", party);
    const char *mode = strstr(lock, " (for reading)");
    int length = mode ? (int)(mode - lock) : (int)strlen(lock);
    return arena_format(facts->arena, "hold %.*s in %s", length, lock, party);
}

static bool holds_elsewhere(const struct facts *facts, const struct access *access,
                            const char *lock)
{
    const char *party = names_party(access_party(access, facts->by_thread));
    for (size_t i = 0; i < facts->finding->access_count; i++) {
        const struct report_access *shown = &facts->finding->accesses[i];
        if (strcmp(shown->party, party) == 0 && shown->locks.count &&
            strcmp(shown->locks.items[0], lock) == 0)
            return true;
    }
    return false;
}

/* PARTY, which lacks LOCK at ACCESS, with the others who lack it: one more lock would not do. */
static const char *all_lacking(const struct facts *facts, const struct access *access,
                               const char *party, const char *lock)
{
    const struct finding *finding = facts->finding;
    const char *own = names_party(access_party(access, facts->by_thread)), *last = NULL;
    size_t listed = 0, lacking = 0;
    for (size_t i = 0; i < finding->access_count; i++) {
        const struct report_access *shown = &finding->accesses[i];
        bool holds = false;
        for (size_t l = 0; l < shown->locks.count; l++)
            holds |= strcmp(shown->locks.items[l], lock) == 0;
        for (size_t l = 0; l < shown->doubtful_locks.count; l++)
            holds |= strcmp(shown->doubtful_locks.items[l], lock) == 0;
        listed += !i || strcmp(shown->party, shown[-1].party) != 0;
        if (holds || strcmp(shown->party, own) == 0 || (last && strcmp(shown->party, last) == 0))
            continue;
        last = shown->party;
        lacking++;
    }
    if (listed < finding->parties.count)
        return arena_format(facts->arena, "%s and any other %s that lacks it", party, facts->noun);
    if (lacking > 1)
        return arena_format(facts->arena, "%s and %zu more %ss", party, lacking, facts->noun);
    if (!last)
        return party;
    bool alike = strcmp(short_name(last), party) == 0;
    return arena_format(facts->arena, "%s and %s", party, alike ? last : short_name(last));
}

static const char *locking_fix(const struct facts *facts)
{
    const struct texts *own = &facts->write_locks, *theirs = &facts->other_locks;
    if (own->count && theirs->count) {
        const char *lock = own->items[0];
        if (strstr(lock, "(for reading)"))
            return arena_format(facts->arena, "%s for writing",
                                take_lock(facts, lock, facts->writer));
        if (starts_with(lock, "#[serial") && starts_with(theirs->items[0], "#["))
            return arena_format(facts->arena, "give %s and %s the same #[serial] key",
                                facts->writer, facts->reader);
        if (strcmp(lock, theirs->items[0]) == 0)
            return arena_format(facts->arena,
                                "hold %s exclusively, from the write until the old value is back",
                                lock);
        return arena_format(facts->arena, "replace %s and %s with one lock", lock,
                            theirs->items[0]);
    }
    if (!own->count && !theirs->count && facts->finding->parties.count > 2)
        return arena_format(facts->arena, "hold one %s in all %zu %ss",
                            facts->is_rust ? "static Mutex" : "mutex",
                            facts->finding->parties.count, facts->noun);
    if (!own->count && !theirs->count)
        return arena_format(facts->arena, "hold one %s in both %s and %s",
                            facts->is_rust ? "static Mutex" : "mutex", facts->writer,
                            facts->reader);
    const char *lock = own->count ? own->items[0] : theirs->items[0];
    const char *party = own->count ? facts->reader : facts->writer;
    const struct access *unlocked = own->count ? facts->other : facts->write;
    bool drops_it = holds_elsewhere(facts, unlocked, lock);
    party = all_lacking(facts, unlocked, party, lock);
    return arena_format(facts->arena, "%s%s", take_lock(facts, lock, party),
                        drops_it ? " for every access, not just some" : "");
}

static void explain_value(const struct facts *facts)
{
    struct finding *finding = facts->finding;
    size_t writers = 0;
    for (size_t i = 0, first = 0; i < finding->access_count; i++) {
        if (strcmp(finding->accesses[i].party, finding->accesses[first].party) != 0)
            first = i;
        size_t earliest = first;
        while (earliest < i && !finding->accesses[earliest].writes)
            earliest++;
        writers += finding->accesses[i].writes && earliest == i;
    }
    size_t parties = finding->parties.count, readers = parties - writers;
    const char *noun = facts->noun, *name = finding->variable;
    if (!readers && parties == 2)
        finding->title =
            arena_format(facts->arena, "%s is written by two %ss that share no lock", name, noun);
    else if (!readers)
        finding->title = arena_format(
            facts->arena, "%s is written by %zu %ss with no lock in common", name, parties, noun);
    else if (parties == 2)
        finding->title = arena_format(
            facts->arena, "%s is written by one %s and read by another, and they share no lock",
            name, noun);
    else
        finding->title =
            arena_format(facts->arena, "%s is written and read by %zu %ss with no lock in common",
                         name, parties, noun);

    enum hazard hazard = hazard_of(family_of(facts->image), facts->write, facts->other);
    bool under_std = lockset_has_std_lock(facts->write) && lockset_has_std_lock(facts->other);
    finding->risk = under_std ? "wrong value; no crash, because every access goes through std::env"
                    : hazard == HAZARD_CRASH
                        ? arena_format(facts->arena, "wrong value, or a crash on %s",
                                       describe_libc(facts->image))
                        : "wrong value";
    finding->fix =
        arena_format(facts->arena, "%s, or %s", locking_fix(facts),
                     facts->by_thread ? "set it before the threads start" : "pass the value in");
}

static void explain_memory(const struct facts *facts)
{
    struct finding *finding = facts->finding;
    enum libc_family own = family_of(facts->image);
    const char *entry = names_libc_entry(facts->other);
    const char *reading = facts->other->kind == ACCESS_KIND_CHILD ? "a child is started"
                          : facts->other->kind == ACCESS_KIND_WRITE
                              ? arena_format(facts->arena, "%s is written", finding->variable)
                          : entry
                              ? arena_format(facts->arena, "%s reads %s", entry, finding->variable)
                              : arena_format(facts->arena, "%s is read", finding->variable);
    bool crashed = facts->other->unfinished && !facts->image->exit;
    finding->title =
        crashed ? arena_format(
                      facts->arena,
                      "the process crashed while reading %s, as another %s changed the environment",
                      finding->variable, facts->noun)
                : arena_format(facts->arena, "%s while another %s may be changing the environment",
                               reading, facts->noun);
    finding->hazard = worst_hazard(facts, own);
    const char *because = finding->hazard == HAZARD_CRASH
                              ? ": the write frees memory that the read is using"
                          : finding->hazard == HAZARD_MISSED_ENTRY
                              ? ": the write shifts the entries that are being scanned"
                              : "";
    finding->risk = arena_format(facts->arena, "%s on %s%s", hazard_names[finding->hazard],
                                 describe_libc(facts->image), because);
    const char *elsewhere = "";
    for (int family = 0; family < FAMILIES; family++) {
        if (family != (int)own)
            elsewhere =
                arena_format(facts->arena, "%s%s%s on %s", elsewhere, *elsewhere ? "; " : "",
                             hazard_names[worst_hazard(facts, family)], family_names[family]);
    }
    finding->elsewhere = elsewhere;
    bool bypasses_std = lockset_has_std_lock(facts->write) != lockset_has_std_lock(facts->other);
    finding->fix = arena_format(facts->arena, "%s%s, or %s",
                                bypasses_std ? "std::env's own lock does not cover C code: " : "",
                                locking_fix(facts),
                                facts->by_thread ? "finish all writes before the threads start"
                                                 : "stop changing the environment in tests");
}

static void explain_leak(const struct facts *facts)
{
    struct finding *finding = facts->finding;
    finding->title =
        arena_format(facts->arena, "%s is left %s by one test and read by another",
                     finding->variable, facts->write->value == VALUE_UNSET ? "removed" : "changed");
    finding->risk = "wrong value, depending on which test runs first; a lock does not help";
    finding->fix = arena_format(facts->arena, "restore %s before %s ends, or set it in %s",
                                finding->variable, facts->writer, facts->reader);
}

static void explain_inherit(const struct facts *facts)
{
    struct finding *finding = facts->finding;
    bool searches = !facts->other->child_read && !facts->other->inherited_in_doubt;
    finding->title = arena_format(
        facts->arena,
        searches ? "%s is changed by one %s while another finds a program through it"
                 : "%s is changed by one %s while another starts a child that inherits it",
        finding->variable, facts->noun);
    finding->risk = arena_format(
        facts->arena, searches ? "%s is not found, or another program is" : "wrong value in %s",
        children_program(facts->other));
    finding->fix = arena_format(facts->arena, "%s, or %s", locking_fix(facts),
                                searches ? "start it by its full path"
                                : facts->is_rust
                                    ? "give the child its own value with Command::env or env_remove"
                                    : "give the child an environment of its own");
}

static const char *explain_doubt(const struct facts *facts, const struct pair_status *status)
{
    const char *lock = status->lock && status->lock->name
                           ? names_lock(facts->image, status->lock->name)
                           : "a lock";
    switch (status->doubt) {
    case DOUBT_OWNER:
        return arena_format(facts->arena, "%s was held, but perhaps by another %s", lock,
                            facts->noun);
    case DOUBT_READ_LOCK:
        return arena_format(facts->arena, "%s was held, but perhaps only for reading", lock);
    case DOUBT_NOT_A_LOCK:
        return arena_format(facts->arena, "%s changes like a lock, but may be a counter or a flag",
                            lock);
    case DOUBT_SERIAL_KEY:
        return "both are #[serial], but perhaps under different keys";
    case DOUBT_ONCE:
        return "the write is inside a Once, which the other may or may not pass through";
    case DOUBT_ATOMICS:
        return "the threads may have met through atomics or channels, which leave no trace";
    case DOUBT_LOCK_ORDER:
        return "only a lock that neither held at its access put them in order";
    case DOUBT_CHILD:
        return arena_format(facts->arena,
                            "%s may read it without calling getenv, or have its own value",
                            children_program(facts->other));
    case DOUBT_SWEEP:
        return "the reader may first remove what other tests left set, which shows only when there "
               "is some";
    case DOUBT_EDITED_BUFFER:
        return "a buffer given to putenv was edited in place, by a thread that no call shows";
    default:
        return NULL;
    }
}

void wording_explain(struct finding *finding, const struct pair *pair)
{
    const struct race *race = finding->race;
    struct facts facts = {.arena = &race->image->model->arena,
                          .image = race->image,
                          .finding = finding,
                          .write = pair_write(pair),
                          .other = pair_other(pair),
                          .noun = pair->by_thread ? "thread" : "test",
                          .is_rust = race->image->host & HOST_RUST,
                          .by_thread = pair->by_thread};
    struct report_access write = describe_access(facts.write, pair->by_thread, false);
    struct report_access other = describe_access(facts.other, pair->by_thread, false);
    bool alike = strcmp(short_name(write.party), short_name(other.party)) == 0;
    facts.writer = alike ? write.party : short_name(write.party);
    facts.reader = alike ? other.party : short_name(other.party);
    facts.write_locks = write.locks;
    facts.other_locks = other.locks;
    /* A lock that was free at one's access and held at the other's is the one to suggest. */
    if (!write.locks.count && !other.locks.count &&
        !write.doubtful_locks.count != !other.doubtful_locks.count) {
        facts.write_locks = write.doubtful_locks;
        facts.other_locks = other.doubtful_locks;
    }

    static void (*const explain[])(const struct facts *) = {[RACE_VALUE] = explain_value,
                                                            [RACE_MEMORY] = explain_memory,
                                                            [RACE_LEAK] = explain_leak,
                                                            [RACE_INHERIT] = explain_inherit};
    finding->hazard = HAZARD_WRONG_VALUE;
    explain[finding->kind](&facts);
    if (race->ruling && race->ruling->demoted)
        finding->doubt = "one seems to spin until the other is done";
    else if (finding->verdict != VERDICT_CONFIRMED && race->state != PAIR_RACING)
        finding->doubt = explain_doubt(&facts, &pair->status);
}
