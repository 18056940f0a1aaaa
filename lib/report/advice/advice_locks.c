#include "report/advice/advice_locks.h"

#include "report/advice/sources.h"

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

const char *advice_attribute(const struct advice *advice, bool shared)
{
    struct lock_ref lock = *advice->fix->lock;
    lock.shared = shared;
    return lock_label(advice->arena, &lock);
}

static const char *mark_serial(const struct advice *advice)
{
    const struct patch_plan *plan = advice->fix->plan;
    const char *serial = arena_format(advice->arena, " %s", advice_attribute(advice, false));
    const char *parallel =
        arena_format(advice->arena, " %s", advice_attribute(advice, !plan || plan->has_parallel));
    const char *text =
        phrase_join(advice, phrase_clause(advice, "mark", is_lacking_writer, serial), ", and ",
                    phrase_clause(advice, "mark", is_lacking_reader, parallel));
    if (text)
        text = phrase_join(advice, text, "", other_lock_remark(advice));
    if (text && !advice->fix->lock->key)
        text = phrase_join(advice, text, ", ",
                           "with the key that the other #[serial] tests have, if any");
    const char *upgrade = arena_format(advice->arena, "replace%s with%s on", parallel, serial);
    text = phrase_join(advice, text, "; ", phrase_clause(advice, upgrade, needs_exclusive, ""));
    if (!phrase_count(advice, needs_longer))
        return text;
    /* The attribute covers the whole test, so only the keys can be at fault. */
    const char *keys = arena_format(advice->arena, "give %s the same #[serial] key",
                                    phrase_join(advice, phrase_parties(advice, is_racing_writer),
                                                " and ", phrase_parties(advice, is_racing_reader)));
    return phrase_join(advice, text, "; ", keys);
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
    /* temp-env has one lock for all variables, and an empty list changes none of them. */
    const char *call = " in temp_env::with_vars_unset([\"\"; 0], || ...)";
    const char *first =
        advice->race->kind == RACE_MEMORY || is_kernel_resource(advice->race->variable)
            ? NULL
            : advice->race->variable;
    const char *setting =
        first ? arena_format(advice->arena,
                             " inside temp_env::with_var(\"%s\", Some(value), || ...)", first)
              : " inside temp_env::with_vars";
    return phrase_join(
        advice, phrase_clause(advice, "make the changes of", is_temp_env_writer, setting), ", and ",
        phrase_clause(advice, "wrap the body of", is_temp_env_reader, call));
}

const char *advice_lock_name(const struct advice *advice)
{
    const struct patch_plan *plan = advice->fix->plan;
    const char *label = plan ? plan->label : sources_name_inner_lock(advice->arena, advice->fix);
    return label ? label : advice->fix->lock->name;
}

static const char *hold_lock(const struct advice *advice)
{
    struct arena *arena = advice->arena;
    const struct lock_ref *lock = advice->fix->lock;
    const char *name = advice_lock_name(advice);
    const char *hold =
        advice->fix->plan && advice->fix->plan->merged.count
            ? "hold that"
            : arena_format(arena, strchr(name, '(') ? "call %s and hold its lock" : "hold %s",
                           name);
    const char *exclusively = arena_format(arena, "%s for writing in", hold);
    const char *text = phrase_clause(advice, arena_format(arena, "%s in", hold), lacks_lock, "");
    if (lock->style == STYLE_RWLOCK || lock->style == STYLE_ASYNC_RWLOCK)
        text =
            phrase_join(advice, phrase_clause(advice, exclusively, is_lacking_writer, ""), ", and ",
                        phrase_clause(advice, arena_format(arena, "%s for reading in", hold),
                                      is_lacking_reader, ""));
    if (text)
        text = phrase_join(advice, text, "", other_lock_remark(advice));
    text = phrase_join(advice, text, "; ",
                       phrase_clause(advice, exclusively, needs_exclusive, ", not for reading"));
    return phrase_join(
        advice, text, "; ",
        phrase_clause(advice, arena_format(arena, "take %s just once in", name), needs_longer,
                      ", before the first access, and keep it until after the last"));
}

static const char *add_lock(const struct advice *advice)
{
    static const char *const locks[] = {[LANGUAGE_C] = "mutex",
                                        [LANGUAGE_RUST] = "static Mutex",
                                        [LANGUAGE_GO] = "sync.Mutex",
                                        [LANGUAGE_PYTHON] = "threading.Lock",
                                        [LANGUAGE_SCRIPT] = "lock of your own"};
    struct arena *arena = advice->arena;
    const struct patch_plan *plan = advice->fix->plan;
    bool is_rwlock = plan && plan->lock.style == STYLE_RWLOCK;
    const char *lock = is_rwlock             ? "static RwLock"
                       : plan && plan->nests ? "re-entrant lock"
                                             : locks[advice->race->language];
    const char *hold =
        plan && plan->merged.count ? "hold that" : arena_format(arena, "hold one %s", lock);
    const char *text = phrase_clause(
        advice,
        arena_format(arena, "%s in%s", hold, phrase_count(advice, lacks_lock) == 2 ? " both" : ""),
        lacks_lock, "");
    if (is_rwlock && phrase_count(advice, is_lacking_writer))
        text =
            phrase_join(advice,
                        phrase_clause(advice, arena_format(arena, "%s for writing in", hold),
                                      is_lacking_writer, ""),
                        ", and ", phrase_clause(advice, "for reading in", is_lacking_reader, ""));
    return text && plan && plan->is_on_top
               ? phrase_join(advice, text, " ", "(before any other lock)")
               : text;
}

static const char *merge_rivals(const struct advice *advice)
{
    const struct patch_plan *plan = advice->fix->plan;
    if (!plan || !plan->merged.count)
        return NULL;
    const char *rivals = texts_phrase(advice->arena, &plan->merged, 2);
    if (plan->lock.style == STYLE_SERIAL)
        return arena_format(advice->arena, "replace %s with %s", rivals,
                            advice_attribute(advice, false));
    if (plan->kind == FIX_USE_LOCK)
        return arena_format(advice->arena, "merge %s into %s", rivals, advice_lock_name(advice));
    return arena_format(advice->arena, "replace %s with one static %s that all can name", rivals,
                        plan->lock.style == STYLE_RWLOCK ? "RwLock" : "Mutex");
}

static const char *use_lock(const struct advice *advice)
{
    const struct lock_ref *lock = advice->fix->lock;
    if (lock->style == STYLE_SERIAL)
        return mark_serial(advice);
    return lock->style == STYLE_TEMP_ENV ? use_temp_env(advice) : hold_lock(advice);
}

/* Taking a lock twice would deadlock, so those who may hold it are only to be checked. */
const char *advice_locking(const struct advice *advice)
{
    const struct lock_ref *lock = advice->fix->lock;
    const char *text = phrase_join(advice, merge_rivals(advice), ", and ",
                                   lock ? use_lock(advice) : add_lock(advice));
    size_t doubtful = phrase_count(advice, may_hold_lock);
    if (!lock || !doubtful)
        return text;
    const char *name = lock->style == STYLE_SERIAL     ? advice_attribute(advice, false)
                       : lock->style == STYLE_TEMP_ENV ? "temp-env's lock"
                                                       : lock->name;
    if (text && doubtful > 1)
        return arena_format(advice->arena, "%s, and check the %zu that may hold it already", text,
                            doubtful);
    return phrase_join(advice, text, ", and ",
                       arena_format(advice->arena, "check that %s hold%s %s",
                                    phrase_parties(advice, may_hold_lock), doubtful == 1 ? "s" : "",
                                    text ? "it" : name));
}
