#include "report/advice.h"

#include "report/fix.h"
#include "report/texts.h"

enum {
    MOST_PARTIES = 3,
    MOST_MODULES = 2,
    MOST_CALL_VARIABLES = 8
};

struct advice {
    struct arena *arena;
    const struct fix *fix;
    const struct finding *race; /* the worst */
    struct texts resources;
    const char *noun;       /* "test" or "thread" */
    struct map short_names; /* to the one party that has it, or to the map itself if several do */
};

static const char *short_name(const char *party)
{
    const char *routine = starts_with(party, "thread ") ? party + strlen("thread ") : "";
    if (*routine > '9' && !strchr(routine, ' '))
        party = routine;
    const char *last = strrchr(party, ':');
    return last && last > party && last[-1] == ':' && !strchr(party, ' ') ? last + 1 : party;
}

static const char *name_of(const struct advice *advice, const struct fix_site *site)
{
    const char *name = short_name(site->party);
    return map_get(&advice->short_names, name, strlen(name)) == site ? name : site->party;
}

typedef bool site_filter(const struct fix_site *site);

static bool lacks_lock(const struct fix_site *site)
{
    return site->need == NEED_LOCK || site->need == NEED_SAME_LOCK;
}

static bool is_lacking_writer(const struct fix_site *site)
{
    return lacks_lock(site) && site->writes;
}

static bool is_lacking_reader(const struct fix_site *site)
{
    return lacks_lock(site) && !site->writes;
}

static bool may_hold_lock(const struct fix_site *site)
{
    return site->need == NEED_CHECK;
}

static bool needs_exclusive(const struct fix_site *site)
{
    return site->need == NEED_EXCLUSIVE;
}

static bool needs_longer(const struct fix_site *site)
{
    return site->need == NEED_LONGER;
}

static bool has_need(const struct fix_site *site)
{
    return site->need != NEED_NOTHING;
}

static bool is_racing_writer(const struct fix_site *site)
{
    return site->racing && site->writes;
}

static bool is_racing_reader(const struct fix_site *site)
{
    return site->racing && !site->writes;
}

static size_t count_sites(const struct advice *advice, site_filter *fits)
{
    size_t count = 0;
    for (size_t i = 0; i < advice->fix->site_count; i++)
        count += fits(&advice->fix->sites[i]);
    return count;
}

/* Those of the tests that fit; none unless all are in one. */
static struct texts modules_of(const struct advice *advice, site_filter *fits)
{
    text_list modules = {0};
    for (size_t i = 0; i < advice->fix->site_count; i++) {
        const struct fix_site *site = &advice->fix->sites[i];
        if (!fits(site))
            continue;
        int length = (int)(short_name(site->party) - site->party) - (int)strlen("::");
        if (!site->test || length <= 0) {
            VEC_FREE(modules);
            break;
        }
        VEC_PUSH(modules, arena_format(advice->arena, "%.*s", length, site->party));
    }
    return describe_texts(advice->arena, &modules);
}

/* "a, b and c", "9 tests of x and y" or "a, b and 7 more tests"; NULL if no site fits. */
static const char *parties(const struct advice *advice, site_filter *fits)
{
    size_t count = count_sites(advice, fits);
    struct texts modules = count > MOST_PARTIES ? modules_of(advice, fits) : (struct texts){0};
    if (modules.count)
        return arena_format(advice->arena, "%zu tests of %s%s", count,
                            texts_phrase(advice->arena, &modules, MOST_MODULES),
                            modules.count > MOST_MODULES + 1 ? " modules" : "");
    const char *names[MOST_PARTIES];
    struct texts named = {names, 0};
    size_t most = count > MOST_PARTIES ? MOST_PARTIES - 1 : MOST_PARTIES;
    for (size_t i = 0; i < advice->fix->site_count && named.count < most; i++) {
        if (fits(&advice->fix->sites[i]))
            names[named.count++] = name_of(advice, &advice->fix->sites[i]);
    }
    if (count > MOST_PARTIES)
        names[named.count++] =
            arena_format(advice->arena, "%zu more %ss", count - most, advice->noun);
    return count ? texts_phrase(advice->arena, &named, MOST_PARTIES) : NULL;
}

/* Either may be NULL. */
static const char *join(const struct advice *advice, const char *one, const char *joint,
                        const char *other)
{
    if (!one || !other)
        return one ? one : other;
    return arena_format(advice->arena, "%s%s%s", one, joint, other);
}

/* BEFORE, the parties that fit, and AFTER; NULL if there are none. */
static const char *clause(const struct advice *advice, const char *before, site_filter *fits,
                          const char *after)
{
    const char *names = parties(advice, fits);
    return names ? arena_format(advice->arena, "%s %s%s", before, names, after) : NULL;
}

/* Those stay, since other tests may rely on them, and so there has to be an order. */
static const char *other_lock_remark(const struct advice *advice)
{
    text_list names = {0};
    for (size_t i = 0; i < advice->fix->site_count; i++) {
        const struct lock_ref *other = advice->fix->sites[i].other;
        if (other)
            VEC_PUSH(names, other->style == STYLE_TEMP_ENV ? "temp-env's"
                            : other->style == STYLE_SERIAL ? lock_label(advice->arena, other)
                                                           : other->name);
    }
    struct texts others = describe_texts(advice->arena, &names);
    if (!others.count)
        return "";
    return arena_format(advice->arena, " (before %s, %s)", texts_phrase(advice->arena, &others, 2),
                        others.count == 1 ? "a different lock" : "which are different locks");
}

static const char *attribute(const struct advice *advice, bool shared)
{
    struct lock_ref lock = *advice->fix->lock;
    lock.shared = shared;
    return lock_label(advice->arena, &lock);
}

static const char *mark_serial(const struct advice *advice)
{
    const char *serial = arena_format(advice->arena, " %s", attribute(advice, false));
    const char *parallel = arena_format(advice->arena, " %s", attribute(advice, true));
    const char *text = join(advice, clause(advice, "mark", is_lacking_writer, serial), ", and ",
                            clause(advice, "mark", is_lacking_reader, parallel));
    if (text)
        text = join(advice, text, "", other_lock_remark(advice));
    if (text && !advice->fix->lock->key)
        text = join(advice, text, ", ", "with the key that the other #[serial] tests have, if any");
    const char *upgrade = arena_format(advice->arena, "replace%s with%s on", parallel, serial);
    text = join(advice, text, "; ", clause(advice, upgrade, needs_exclusive, ""));
    if (!count_sites(advice, needs_longer))
        return text;
    /* The attribute covers the whole test, so only the keys can be at fault. */
    const char *keys = arena_format(advice->arena, "give %s the same #[serial] key",
                                    join(advice, parties(advice, is_racing_writer), " and ",
                                         parties(advice, is_racing_reader)));
    return join(advice, text, "; ", keys);
}

/* temp-env has one lock for all variables, so a call that names only some of them serves too. */
static const char *temp_env_call(const struct advice *advice)
{
    const char *names = NULL;
    size_t count = 0;
    for (size_t i = 0; advice->race->kind != RACE_MEMORY && i < advice->resources.count; i++) {
        const char *name = advice->resources.items[i];
        if (!is_kernel_resource(name) && count++ < MOST_CALL_VARIABLES)
            names = join(advice, names, ", ", arena_format(advice->arena, "\"%s\"", name));
    }
    if (!names)
        return "temp_env::with_vars_unset([\"\"; 0], || ...)";
    return arena_format(advice->arena,
                        count == 1 ? "temp_env::with_var_unset(%s, || ...)"
                                   : "temp_env::with_vars_unset([%s], || ...)",
                        names);
}

static bool is_temp_env_writer(const struct fix_site *site)
{
    return has_need(site) && !may_hold_lock(site) && site->writes;
}

static bool is_temp_env_reader(const struct fix_site *site)
{
    return has_need(site) && !may_hold_lock(site) && !site->writes;
}

static const char *use_temp_env(const struct advice *advice)
{
    const char *call = arena_format(advice->arena, " in %s", temp_env_call(advice));
    const char *first =
        advice->race->kind == RACE_MEMORY || is_kernel_resource(advice->race->variable)
            ? NULL
            : advice->race->variable;
    const char *setting =
        first ? arena_format(advice->arena,
                             " inside temp_env::with_var(\"%s\", Some(value), || ...)", first)
              : " inside temp_env::with_vars";
    return join(advice, clause(advice, "make the changes of", is_temp_env_writer, setting),
                ", and ", clause(advice, "wrap the body of", is_temp_env_reader, call));
}

static const char *hold_lock(const struct advice *advice)
{
    struct arena *arena = advice->arena;
    const struct lock_ref *lock = advice->fix->lock;
    const char *hold = arena_format(arena, "hold %s in", lock->name);
    const char *exclusively = arena_format(arena, "hold %s for writing in", lock->name);
    const char *text = clause(advice, hold, lacks_lock, "");
    if (lock->style == STYLE_RWLOCK || lock->style == STYLE_ASYNC_RWLOCK)
        text = join(advice, clause(advice, exclusively, is_lacking_writer, ""), ", and ",
                    clause(advice, arena_format(arena, "hold %s for reading in", lock->name),
                           is_lacking_reader, ""));
    if (text)
        text = join(advice, text, "", other_lock_remark(advice));
    text =
        join(advice, text, "; ", clause(advice, exclusively, needs_exclusive, ", not for reading"));
    return join(advice, text, "; ",
                clause(advice, arena_format(arena, "keep %s held in", lock->name), needs_longer,
                       " from before the first access until after the last"));
}

static const char *add_lock(const struct advice *advice)
{
    static const char *const locks[] = {[LANGUAGE_C] = "mutex",
                                        [LANGUAGE_RUST] = "static Mutex",
                                        [LANGUAGE_GO] = "sync.Mutex",
                                        [LANGUAGE_PYTHON] = "threading.Lock",
                                        [LANGUAGE_SCRIPT] = "lock of your own"};
    size_t count = count_sites(advice, lacks_lock);
    const char *lock = locks[advice->race->language];
    return clause(advice,
                  arena_format(advice->arena, "hold one %s in%s", lock, count == 2 ? " both" : ""),
                  lacks_lock, "");
}

static const char *use_lock(const struct advice *advice)
{
    const struct lock_ref *lock = advice->fix->lock;
    if (lock->style == STYLE_SERIAL)
        return mark_serial(advice);
    return lock->style == STYLE_TEMP_ENV ? use_temp_env(advice) : hold_lock(advice);
}

/* Taking a lock twice would deadlock, so those who may hold it are only to be checked. */
static const char *locking(const struct advice *advice)
{
    const struct lock_ref *lock = advice->fix->lock;
    if (!lock)
        return add_lock(advice);
    const char *text = use_lock(advice);
    size_t doubtful = count_sites(advice, may_hold_lock);
    if (!doubtful)
        return text;
    const char *name = lock->style == STYLE_SERIAL     ? attribute(advice, false)
                       : lock->style == STYLE_TEMP_ENV ? "temp-env's lock"
                                                       : lock->name;
    if (text && doubtful > 1)
        return arena_format(advice->arena, "%s, and check the %zu that may hold it already", text,
                            doubtful);
    return join(advice, text, ", and ",
                arena_format(advice->arena, "check that %s hold%s %s",
                             parties(advice, may_hold_lock), doubtful == 1 ? "s" : "",
                             text ? "it" : name));
}

static const char *childs_own(const struct finding *race)
{
    static const char *const folders[] = {[LANGUAGE_C] = "change the folder in the child only",
                                          [LANGUAGE_RUST] =
                                              "give the child its folder with Command::current_dir",
                                          [LANGUAGE_GO] = "give the child its folder with Cmd.Dir",
                                          [LANGUAGE_PYTHON] = "give the child its folder with cwd=",
                                          [LANGUAGE_SCRIPT] = "give the child a folder of its own"};
    static const char *const values[] = {
        [LANGUAGE_C] = "give the child an environment of its own",
        [LANGUAGE_RUST] = "give the child its own value with Command::env or env_remove",
        [LANGUAGE_GO] = "give the child its own value with Cmd.Env",
        [LANGUAGE_PYTHON] = "give the child its own value with env=",
        [LANGUAGE_SCRIPT] = "give the child an environment of its own"};
    if (strcmp(race->variable, RESOURCE_FOLDER) == 0)
        return folders[race->language];
    return race->searches_path ? "start it by its full path" : values[race->language];
}

/* The way that needs no lock. */
static const char *without_sharing(const struct finding *race)
{
    if (strcmp(race->variable, RESOURCE_UMASK) == 0)
        return "set each file's permissions and leave the umask alone";
    if (race->kind == RACE_INHERIT)
        return childs_own(race);
    if (strcmp(race->variable, RESOURCE_FOLDER) == 0)
        return "use absolute paths and leave the folder alone";
    if (race->kind == RACE_MEMORY)
        return race->by_thread ? "finish all writes before the threads start"
                               : "stop changing the environment in tests";
    return race->by_thread ? "set it before the threads start" : "pass the value in";
}

static const char *advise_lock(const struct advice *advice)
{
    const struct finding *race = advice->race;
    /* An interpreter's own reads are out of reach of any lock that a script can take. */
    if (race->language == LANGUAGE_SCRIPT)
        return without_sharing(race);
    const char *text = locking(advice);
    text = join(advice, text, ", or ", without_sharing(race));
    if (race->kind == RACE_MEMORY && race->write_in_std != race->other_in_std)
        return join(advice, text, "; ", "std::env's own lock does not cover C code");
    return text;
}

static const char *own_process(const struct advice *advice, size_t tests)
{
    if (advice->race->language == LANGUAGE_RUST)
        return tests == 1 ? "move that test to a file of its own under tests/"
                          : "move each of those tests to a file of its own under tests/";
    return tests == 1 ? "run that test in a process of its own"
                      : "run each of those tests in a process of its own";
}

static const char *changed_resources(const struct advice *advice, site_filter *fits)
{
    if (advice->race->kind != RACE_MEMORY)
        return texts_resources(advice->arena, &advice->resources);
    struct texts all = {0};
    for (size_t i = 0; i < advice->fix->site_count; i++) {
        if (fits(&advice->fix->sites[i]))
            all = texts_unite(advice->arena, all, advice->fix->sites[i].changes);
    }
    return texts_resources(advice->arena, &all);
}

static const char *advise_change_writer(const struct advice *advice)
{
    const struct finding *race = advice->race;
    const char *instead = is_kernel_resource(race->variable) && race->kind != RACE_INHERIT
                              ? without_sharing(race)
                          : race->language == LANGUAGE_RUST && !is_kernel_resource(race->variable)
                              ? "pass the value in (to a child, with Command::env)"
                              : "pass the value in";
    return arena_format(advice->arena,
                        "stop changing %s in %s, rather than lock %zu readers: %s, or %s",
                        changed_resources(advice, is_racing_writer),
                        parties(advice, is_racing_writer), count_sites(advice, is_racing_reader),
                        instead, own_process(advice, count_sites(advice, is_racing_writer)));
}

/* Where several tests make their change through one function, that is the place for the cure. */
static const char *helper_remark(const struct advice *advice)
{
    const char *helper = NULL;
    for (size_t i = 0; i < advice->fix->site_count; i++) {
        const struct fix_site *site = &advice->fix->sites[i];
        if (!has_need(site))
            continue;
        const struct frame *frame = fix_inner_frame(site->access);
        if (!frame || !frame->function || (helper && strcmp(helper, frame->function) != 0))
            return "";
        helper = frame->function;
    }
    return count_sites(advice, has_need) > 1 && !strchr(helper, '{')
               ? arena_format(advice->arena, "; all make the change in %s", short_name(helper))
               : "";
}

static const char *advise_restore(const struct advice *advice)
{
    static const char *const ways[] = {[LANGUAGE_C] = "",
                                       [LANGUAGE_RUST] =
                                           ", in a guard's Drop so that a panic does too",
                                       [LANGUAGE_GO] = ", as t.Setenv and t.Chdir do",
                                       [LANGUAGE_PYTHON] = ", as pytest's monkeypatch does",
                                       [LANGUAGE_SCRIPT] = ""};
    bool has_way = strcmp(advice->race->variable, RESOURCE_UMASK) != 0 ||
                   advice->race->language == LANGUAGE_RUST;
    return arena_format(advice->arena, "restore %s before %s end%s%s%s",
                        texts_resources(advice->arena, &advice->resources),
                        parties(advice, has_need), count_sites(advice, has_need) == 1 ? "s" : "",
                        has_way ? ways[advice->race->language] : "", helper_remark(advice));
}

static const char *advise_own_setup(const struct advice *advice)
{
    const char *needy = parties(advice, has_need);
    return arena_format(
        advice->arena,
        "set %s in %s on every run, not once or in another test, and restore it there",
        texts_resources(advice->arena, &advice->resources),
        needy ? needy : "each test that needs it");
}

/* Reading it on every use is no cure by itself: that leaves a race on the value. */
static const char *advise_uncache(const struct advice *advice)
{
    const struct finding *race = advice->race;
    const char *resources = texts_resources(advice->arena, &advice->resources);
    if (race->by_thread)
        return arena_format(advice->arena, "set %s before the threads start, or pass the value in",
                            resources);
    const char *writers = parties(advice, has_need);
    const char *apart = own_process(advice, count_sites(advice, has_need));
    if (race->other->through && strcmp(race->variable, "TZ") == 0)
        return arena_format(advice->arena,
                            "in %s, call tzset() after each change of TZ and after restoring it, "
                            "under one lock with the readers, or %s",
                            writers, apart);
    return arena_format(advice->arena, "stop changing %s in %s: pass the value in, or %s",
                        resources, writers, apart);
}

static const char *advise_join(const struct advice *advice)
{
    const char *lock = advice->fix->lock
                           ? "while it still holds its lock"
                           : "and hold one lock until then, there and in the other tests";
    const char *owners = parties(advice, has_need);
    return arena_format(advice->arena,
                        "join the thread before %s ends, %s; a lock alone does not help",
                        owners ? owners : "its test", lock);
}

static const char *advise_lock_clients(const struct advice *advice)
{
    const struct lock_ref *lock = advice->fix->lock;
    const char *name = !lock || lock->style == STYLE_TEMP_ENV ? "one lock"
                       : lock->style == STYLE_SERIAL          ? attribute(advice, false)
                                                              : lock->name;
    return arena_format(
        advice->arena,
        "hold %s in every test that changes %s or gives that thread work, until the "
        "work is done; do not lock in the thread itself",
        name, texts_resources(advice->arena, &advice->resources));
}

static const char *advise_copy_buffer(const struct advice *advice)
{
    return arena_format(
        advice->arena,
        "set %s with setenv, which copies, and under the lock that its readers hold; "
        "never edit a buffer that was given to putenv",
        texts_resources(advice->arena, &advice->resources));
}

const char *advice_for(struct arena *arena, const struct fix *fix,
                       const struct finding *const *races, size_t count)
{
    static const char *(*const advise[])(const struct advice *) = {
        [FIX_USE_LOCK] = advise_lock,
        [FIX_ADD_LOCK] = advise_lock,
        [FIX_CHANGE_WRITER] = advise_change_writer,
        [FIX_RESTORE] = advise_restore,
        [FIX_OWN_SETUP] = advise_own_setup,
        [FIX_UNCACHE] = advise_uncache,
        [FIX_JOIN] = advise_join,
        [FIX_LOCK_CLIENTS] = advise_lock_clients,
        [FIX_COPY_BUFFER] = advise_copy_buffer};
    struct arena scratch = {0};
    struct advice advice = {.arena = &scratch,
                            .fix = fix,
                            .race = races[0],
                            .noun = races[0]->by_thread ? "thread" : "test"};
    text_list resources = {0};
    for (size_t r = 0; r < count; r++) {
        bool has_several = races[r]->kind != RACE_MEMORY && races[r]->variables.count > 1;
        for (size_t i = 0; has_several && i < races[r]->variables.count; i++)
            VEC_PUSH(resources, races[r]->variables.items[i]);
        if (!has_several && (races[r]->kind != RACE_MEMORY || races[0]->kind == RACE_MEMORY))
            VEC_PUSH(resources, races[r]->variable);
    }
    advice.resources = describe_texts(&scratch, &resources);
    for (size_t i = 0; i < fix->site_count; i++) {
        const char *name = short_name(fix->sites[i].party);
        void **place = map_place(&advice.short_names, name, strlen(name));
        *place = *place ? (void *)&advice.short_names : &fix->sites[i];
    }
    const char *text = arena_text(arena, advise[fix->kind](&advice));
    map_free(&advice.short_names);
    arena_free(&scratch);
    return text;
}
