#include "report/advice/advice.h"

#include "report/advice/advice_locks.h"
#include "report/advice/fix.h"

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
        return "stop changing the environment in tests";
    return race->by_thread ? "set it before the threads start" : "pass the value in";
}

static bool has_frame_in(const struct report_access *access, const char *ending)
{
    for (size_t i = 0; i < access->depth; i++) {
        const char *file = access->stack[i].file, *dot = file ? strrchr(file, '.') : NULL;
        if (dot && strcmp(dot, ending) == 0)
            return true;
    }
    return false;
}

/* A thread that a C library has started runs none of the program's code, and takes none of its
 * locks. */
static bool has_native_thread(const struct advice *advice)
{
    enum language language = advice->race->language;
    const char *ending = language == LANGUAGE_PYTHON ? ".py" : language == LANGUAGE_GO ? ".go" : "";
    for (size_t i = 0; *ending && i < advice->fix->site_count; i++) {
        const struct report_access *access = advice->fix->sites[i].access;
        if (access && !access->test && !has_frame_in(access, ending))
            return true;
    }
    return false;
}

/* What maintainers do, since any library may read the environment, and under no lock. */
static const char *advise_move_write(const struct advice *advice)
{
    const char *writes = phrase_count(advice, is_racing_writer) > 1
                             ? phrase_clause(advice, "writes of", is_racing_writer, "")
                             : phrase_call(advice->arena, advice->race->write);
    const char *text = arena_format(
        advice->arena, "move the %s to before the threads start, or pass the value in", writes);
    if (advice->race->language == LANGUAGE_SCRIPT)
        return text;
    if (has_native_thread(advice))
        return phrase_join(advice, text, "; ", "a native thread cannot take the program's locks");
    return phrase_join(advice, text, "; failing that, ", advice_locking(advice));
}

static const char *advise_lock(const struct advice *advice)
{
    const struct finding *race = advice->race;
    if (race->by_thread && !is_kernel_resource(race->variable) && race->kind != RACE_INHERIT &&
        (advice->has_memory_race || has_native_thread(advice)))
        return advise_move_write(advice);
    if (advice->fix->plan && advice->fix->plan->first_by_hand)
        return advice->fix->plan->first_by_hand;
    /* An interpreter's own reads are out of reach of any lock that a script can take. */
    if (race->language == LANGUAGE_SCRIPT)
        return without_sharing(race);
    const char *text = advice_locking(advice);
    text = phrase_join(advice, text, ", or ", without_sharing(race));
    if (race->kind == RACE_MEMORY && race->write_in_std != race->other_in_std)
        return phrase_join(advice, text, "; ", "std::env's own lock does not cover C code");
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
    bool is_one = phrase_count(advice, is_racing_writer) == 1;
    if (race->plan && race->plan->kind == FIX_CHANGE_WRITER)
        return arena_format(advice->arena,
                            "run %s%s in a process of its own, rather than lock %zu readers: have "
                            "it start the test binary again, as `envrace fix` does; or %s",
                            is_one ? "" : "each of ", phrase_parties(advice, is_racing_writer),
                            phrase_count(advice, is_racing_reader), instead);
    return arena_format(
        advice->arena, "stop changing %s in %s, rather than lock %zu readers: %s, or %s",
        changed_resources(advice, is_racing_writer), phrase_parties(advice, is_racing_writer),
        phrase_count(advice, is_racing_reader), instead,
        own_process(advice, phrase_count(advice, is_racing_writer)));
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
    return helper && phrase_count(advice, has_need) > 1 && !strchr(helper, '{')
               ? arena_format(advice->arena, "; all make the change in %s",
                              phrase_short_name(helper))
               : "";
}

/* For threads that no lock can put in order. */
static const char *advise_set_first(const struct advice *advice)
{
    return arena_format(advice->arena, "set %s before the threads start, or pass the value in",
                        texts_resources(advice->arena, &advice->resources));
}

static const char *advise_restore(const struct advice *advice)
{
    static const char *const ways[] = {[LANGUAGE_C] = "",
                                       [LANGUAGE_RUST] =
                                           ", in a guard's Drop so that a panic does too",
                                       [LANGUAGE_GO] = ", as t.Setenv and t.Chdir do",
                                       [LANGUAGE_PYTHON] = ", as pytest's monkeypatch does",
                                       [LANGUAGE_SCRIPT] = ""};
    if (advice->race->by_thread)
        return arena_format(
            advice->arena, "restore %s before the writer lets go of the lock, or pass the value in",
            texts_resources(advice->arena, &advice->resources));
    bool has_way = strcmp(advice->race->variable, RESOURCE_UMASK) != 0 ||
                   advice->race->language == LANGUAGE_RUST;
    const char *way = has_way ? ways[advice->race->language] : "";
    if (advice->race->write->removes)
        way = phrase_join(advice, ", to the value that it had", "", way);
    const struct lock_ref *lock = advice->fix->lock;
    if (lock && lock->is_users && fix_find_lock(&advice->race->write->held, lock))
        way = arena_format(advice->arena, "%s; save and restore under %s", way,
                           advice_lock_name(advice));
    return arena_format(advice->arena, "restore %s before %s end%s%s%s",
                        texts_resources(advice->arena, &advice->resources),
                        phrase_parties(advice, has_need),
                        phrase_count(advice, has_need) == 1 ? "s" : "", way, helper_remark(advice));
}

static const char *advise_own_setup(const struct advice *advice)
{
    if (advice->race->by_thread)
        return advise_set_first(advice);
    const char *needy = phrase_parties(advice, has_need);
    return arena_format(advice->arena, "set %s in %s, rather than %s, and restore it there",
                        texts_resources(advice->arena, &advice->resources),
                        needy ? needy : "each test that needs it",
                        advice->race->doubt_kind == DOUBT_ONCE ? "once for all"
                                                               : "rely on another test");
}

/* Reading it on every use is no cure by itself: that leaves a race on the value. */
static const char *advise_uncache(const struct advice *advice)
{
    const struct finding *race = advice->race;
    const char *resources = texts_resources(advice->arena, &advice->resources);
    if (race->by_thread)
        return advise_set_first(advice);
    const char *writers = phrase_parties(advice, has_need);
    const char *apart = own_process(advice, phrase_count(advice, has_need));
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
    const char *owners = phrase_parties(advice, has_need);
    return arena_format(advice->arena,
                        "join the thread before %s ends, %s, or read the value before starting "
                        "it; a lock alone does not help",
                        owners ? owners : "its test", lock);
}

static const char *advise_lock_clients(const struct advice *advice)
{
    const struct lock_ref *lock = advice->fix->lock;
    const char *name = !lock || lock->style == STYLE_TEMP_ENV ? "one lock"
                       : lock->style == STYLE_SERIAL          ? advice_attribute(advice, false)
                                                              : advice_lock_name(advice);
    const char *clients = phrase_parties(advice, has_need);
    return arena_format(advice->arena,
                        "hold %s in %s%sany %stest that gives the thread work, until that is "
                        "done; do not lock in the thread itself",
                        name, clients ? clients : "", clients ? ", and in " : "",
                        clients ? "other " : "");
}

static const char *advise_before_fork(const struct advice *advice)
{
    const struct report_access *call = advice->race->child_read;
    if (call && !call->writes)
        return "read the variable before the fork, and use that copy in the child";
    return advice->race->language == LANGUAGE_RUST
               ? "give the child its values with Command::env, and leave std::env alone after the "
                 "fork"
               : "build the child's list before the fork and pass it to execve, or finish all "
                 "writes before the threads start";
}

static const char *advise_copy_buffer(const struct advice *advice)
{
    if (advice->race->kind == RACE_DANGLING && strcmp(advice->race->variable, "environ") == 0)
        return "read environ at the moment of its use, or keep a copy of the array and its strings";
    if (advice->race->kind == RACE_DANGLING)
        return arena_format(advice->arena, "set %s with setenv, which copies",
                            texts_resources(advice->arena, &advice->resources));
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
        [FIX_COPY_BUFFER] = advise_copy_buffer,
        [FIX_BEFORE_FORK] = advise_before_fork};
    struct arena scratch = {0};
    struct advice advice = {.arena = &scratch,
                            .fix = fix,
                            .race = races[0],
                            .noun = races[0]->by_thread ? "thread" : "test"};
    text_list resources = {0};
    for (size_t r = 0; r < count; r++) {
        bool has_several = races[r]->kind != RACE_MEMORY && races[r]->variables.count > 1;
        advice.has_memory_race |= races[r]->kind == RACE_MEMORY;
        for (size_t i = 0; has_several && i < races[r]->variables.count; i++)
            VEC_PUSH(resources, races[r]->variables.items[i]);
        if (!has_several && (races[r]->kind != RACE_MEMORY || races[0]->kind == RACE_MEMORY))
            VEC_PUSH(resources, races[r]->variable);
    }
    advice.resources = describe_texts(&scratch, &resources);
    phrase_learn_names(&advice);
    const char *text = arena_text(arena, advise[fix->kind](&advice));
    map_free(&advice.short_names);
    arena_free(&scratch);
    return text;
}
