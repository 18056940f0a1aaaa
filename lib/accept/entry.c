#include "accept/entry.h"

#include "accept/test_source.h"
#include "report/programs.h"
#include "report/texts.h"

struct baseline *baseline_new(void)
{
    struct baseline *baseline = must_allocate(1, sizeof *baseline);
    baseline->documents = json_array();
    return baseline;
}

void baseline_free(struct baseline *baseline)
{
    if (!baseline)
        return;
    VEC_EACH (entry, baseline->entries) {
        VEC_FREE((*entry)->users);
        map_free(&(*entry)->users_by_name);
    }
    VEC_FREE(baseline->entries);
    map_free(&baseline->by_key);
    json_decref(baseline->documents);
    arena_free(&baseline->arena);
    free(baseline);
}

static struct entry *add_entry(struct baseline *baseline, const struct entry *model)
{
    struct entry *entry = arena_copy(&baseline->arena, model, 1, sizeof *model);
    memset(&entry->users, 0, sizeof entry->users);
    entry->users_by_name = (struct map){0};
    VEC_PUSH(baseline->entries, entry);
    return entry;
}

struct entry *entry_for(struct baseline *baseline, const struct entry *model)
{
    const char *parts[] = {model->kind, model->variable, model->program, model->package};
    const char *key = model->id;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = arena_format(&baseline->arena, "%s\n%s", key, parts[i] ? parts[i] : "");
    void **place = map_place(&baseline->by_key, key, strlen(key));
    if (!*place)
        *place = add_entry(baseline, model);
    return *place;
}

struct user *entry_user(const struct entry *entry, const char *name)
{
    return map_get(&entry->users_by_name, name, strlen(name));
}

struct user *entry_add_user(struct baseline *baseline, struct entry *entry, const struct user *user)
{
    void **place = map_place(&entry->users_by_name, user->name, strlen(user->name));
    if (!*place) {
        *place = arena_copy(&baseline->arena, user, 1, sizeof *user);
        VEC_PUSH(entry->users, *place);
    }
    return *place;
}

const char *entry_user_name(struct arena *arena, const char *party)
{
    const char *thread = strstr(party, ", thread");
    return inert_utf8(arena,
                      thread ? arena_format(arena, "%.*s", (int)(thread - party), party) : party);
}

static const char *lock_name(struct arena *arena, const struct lock_ref *lock)
{
    /* An address changes with every run. */
    const char *name = lock->style == STYLE_ANONYMOUS ? "an unnamed lock"
                       : lock->style == STYLE_SERIAL  ? "#[serial]"
                                                      : inert_utf8(arena, lock->name);
    return lock->shared ? arena_format(arena, "%s" SHARED_SUFFIX, name) : name;
}

static struct texts lock_names(struct arena *arena, const struct lock_refs *locks,
                               bool only_certain)
{
    text_list names = {0};
    for (size_t i = 0; i < locks->count; i++) {
        if (!locks->items[i].partly && (locks->items[i].certain || !only_certain))
            VEC_PUSH(names, lock_name(arena, &locks->items[i]));
    }
    return describe_texts(arena, &names);
}

static struct texts in_both(struct arena *arena, const struct texts *one, const struct texts *other)
{
    text_list common = {0};
    for (size_t i = 0; i < one->count; i++) {
        if (texts_have(other, one->items[i]))
            VEC_PUSH(common, one->items[i]);
    }
    return describe_texts(arena, &common);
}

static bool runs_once(const struct report_access *access)
{
    static const char *const initialisers[] = {"::once::",      "::once_lock::", "::lazy_lock::",
                                               "once_cell::",   "lazy_static::", "pthread_once",
                                               "std::call_once"};
    for (size_t i = 0; access && i < access->depth; i++) {
        for (size_t n = 0; access->stack[i].function && n < COUNT_OF(initialisers); n++) {
            if (strstr(access->stack[i].function, initialisers[n]))
                return true;
        }
    }
    return false;
}

/* A test's threads are members of their own, and add up to one user. */
static void add_member(struct baseline *baseline, struct entry *entry,
                       const struct finding *finding, const struct member *member)
{
    struct arena *arena = &baseline->arena;
    bool keeps_first_value = finding->kind == RACE_CACHED && !member->writes;
    struct user added = {.name = keeps_first_value ? FIRST_CALLER
                                                   : entry_user_name(arena, member->party),
                         .role = member->writes ? ROLE_WRITES : ROLE_READS,
                         .guarded = !member->racing,
                         .is_first_caller = keeps_first_value || runs_once(member->access),
                         .access = member->access};
    if (!keeps_first_value) {
        added.locks = lock_names(arena, &member->locks, true);
        added.possible_locks = lock_names(arena, &member->locks, false);
    }
    struct user *user = entry_add_user(baseline, entry, &added);
    user->role = added.role > user->role ? added.role : user->role;
    user->guarded &= added.guarded;
    user->locks = in_both(arena, &user->locks, &added.locks);
    user->possible_locks = in_both(arena, &user->possible_locks, &added.possible_locks);
    user->access = user->access ? user->access : added.access;
    if (added.is_first_caller)
        entry_add_user(baseline, entry, &(struct user){.name = FIRST_CALLER, .guarded = true});
}

/* Add users that are known only by name, such as the writers that a memory race was not pinned on
 * this time. */
static void add_names(struct baseline *baseline, struct entry *entry, const struct texts *names,
                      bool guarded)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = entry_user_name(&baseline->arena, names->items[i]);
        entry_add_user(baseline, entry, &(struct user){.name = name, .guarded = guarded});
    }
}

struct entry *entry_from_finding(struct baseline *baseline, const struct finding *finding,
                                 struct source_tree *tree)
{
    struct arena *arena = &baseline->arena;
    struct entry model = {.kind = labels_kind(finding->kind),
                          .variable = inert_utf8(arena, finding->variable),
                          .program = inert_utf8(arena, programs_name(arena, finding->program)),
                          .package = finding->package ? inert_utf8(arena, finding->package) : NULL,
                          .outcome = finding->fails    ? LISTED_FAILS
                                     : finding->latent ? LISTED_LATENT
                                                       : LISTED_UNTRIED};
    memcpy(model.id, finding->id, sizeof model.id);
    if (finding->kind != RACE_MEMORY && finding->variables.count > 1)
        model.variables = finding->variables;
    struct entry *entry = add_entry(baseline, &model);
    for (size_t i = 0; i < finding->member_count; i++)
        add_member(baseline, entry, finding, &finding->members[i]);
    if (finding->kind != RACE_CACHED) {
        add_names(baseline, entry, &finding->parties, false);
        add_names(baseline, entry, &finding->users, true);
    }
    VEC_EACH (user, entry->users) {
        if (tree && (*user)->access && (*user)->access->test)
            (*user)->file = test_source_file(tree, (*user)->name, (*user)->access);
    }
    return entry;
}
