#include "accept/baseline_file.h"

#include <ctype.h>

#include "output/json.h"
#include "report/texts.h"

enum {
    FORMAT_VERSION = 1
};

static const char VERSION_KEY[] = "envrace_baseline";
static const char *const outcome_names[] = {[LISTED_LATENT] = "latent", [LISTED_FAILS] = "fails"};
static const char *const role_names[] = {[ROLE_READS] = "reads", [ROLE_WRITES] = "writes"};

/* These three leave their result alone if KEY is missing or null. */
static bool read_text(const json_t *object, const char *key, const char **text, struct error *error)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_string(value))
        *text = json_string_value(value);
    else if (value && !json_is_null(value))
        return error_set(error, "has a \"%s\" that is not a string", key);
    return true;
}

static bool read_texts(struct arena *arena, const json_t *object, const char *key,
                       struct texts *texts, struct error *error)
{
    const json_t *list = json_object_get(object, key);
    if (!list || json_is_null(list))
        return true;
    if (!json_is_array(list))
        return error_set(error, "has a \"%s\" that is not a list", key);
    *texts = (struct texts){
        (const char **)arena_allocate(arena, json_array_size(list), sizeof(const char *)),
        json_array_size(list)};
    for (size_t i = 0; i < texts->count; i++) {
        if (!(texts->items[i] = json_string_value(json_array_get(list, i))))
            return error_set(error, "has something other than a name among its \"%s\"", key);
    }
    return true;
}

/* CHOICE gets 1 or 2, the value's place in NAMES; place 0 stands for none. */
static bool read_choice(const json_t *object, const char *key, const char *const *names,
                        int *choice, struct error *error)
{
    const char *text = NULL;
    if (!read_text(object, key, &text, error))
        return false;
    if (text)
        *choice = strcmp(text, names[1]) == 0 ? 1 : strcmp(text, names[2]) == 0 ? 2 : 0;
    return !text || *choice ||
           error_set(error, "has the %s '%.40s'; it must be %s or %s", key, text, names[1],
                     names[2]);
}

static bool read_id(struct entry *entry, const json_t *race, struct error *error)
{
    const char *typed = json_string_value(json_object_get(race, "id"));
    if (!typed)
        return error_set(error, "has no \"id\" string");
    typed += strspn(typed, " \t");
    size_t length = strspn(typed, "0123456789abcdefABCDEF");
    if (!length || length >= sizeof entry->id || typed[length + strspn(typed + length, " \t")])
        return error_set(error, "has the id '%.40s'; ids look like 3f9a1c", typed);
    for (size_t i = 0; i < length; i++)
        entry->id[i] = (char)tolower((unsigned char)typed[i]);
    return true;
}

static bool parse_user(struct baseline *baseline, struct entry *entry, const char *name,
                       json_t *details, struct error *error)
{
    const json_t *guarded = json_object_get(details, "guarded");
    struct user user = {.name = entry_user_name(&baseline->arena, name),
                        .guarded = json_is_true(guarded),
                        .stored = details};
    int role = ROLE_UNKNOWN;
    if (details && !json_is_object(details))
        return error_set(error, "has details of '%.80s' that are not an object", name);
    if (guarded && !json_is_boolean(guarded) && !json_is_null(guarded))
        return error_set(error, "has a \"guarded\" that is neither true nor false");
    if (!read_choice(details, "role", role_names, &role, error) ||
        !read_texts(&baseline->arena, details, "locks", &user.locks, error) ||
        !read_text(details, "file", &user.file, error))
        return false;
    user.role = (enum role)role;
    entry_add_user(baseline, entry, &user);
    return true;
}

static bool parse_entry(struct baseline *baseline, json_t *race, struct error *error)
{
    struct entry model = {.kind = json_string_value(json_object_get(race, "kind")),
                          .variable = json_string_value(json_object_get(race, "variable")),
                          .stored = race};
    const json_t *details = json_object_get(race, "details");
    struct texts users = {0};
    int outcome = LISTED_UNTRIED;
    if (!read_id(&model, race, error))
        return false;
    if (!json_is_array(json_object_get(race, "users")))
        return error_set(error, "has no \"users\" list");
    if (!read_texts(&baseline->arena, race, "users", &users, error))
        return false;
    /* Without details the entry is the first release's, where any other key is its owner's. */
    if (json_is_object(details) &&
        !(read_text(race, "program", &model.program, error) &&
          read_text(race, "package", &model.package, error) &&
          read_texts(&baseline->arena, race, "variables", &model.variables, error) &&
          read_choice(race, "outcome", outcome_names, &outcome, error)))
        return false;
    model.outcome = (enum listed_outcome)outcome;
    struct entry *entry = entry_for(baseline, &model);
    if (entry->stored != race)
        json_object_update_missing(entry->stored, race);
    for (size_t i = 0; i < users.count; i++) {
        json_t *own = model.program ? json_object_get(details, users.items[i]) : NULL;
        if (!parse_user(baseline, entry, users.items[i], own, error))
            return false;
    }
    return true;
}

static bool parse_root(struct baseline *baseline, const char *path, const json_t *root,
                       struct error *error)
{
    const json_t *version = json_object_get(root, VERSION_KEY);
    if (!json_is_number(version))
        return error_set(error,
                         "%s: is not a baseline: \"%s\" is missing or not a number; "
                         "--write-baseline makes one",
                         path, VERSION_KEY);
    if (json_number_value(version) != FORMAT_VERSION)
        return error_set(error,
                         "%s: has baseline format %g, and this envrace reads format %d; "
                         "upgrade envrace",
                         path, json_number_value(version), FORMAT_VERSION);
    const json_t *races = json_object_get(root, "races");
    if (!json_is_array(races))
        return error_set(error, "%s: has no \"races\" list", path);
    for (size_t i = 0; i < json_array_size(races); i++) {
        struct error cause;
        if (!parse_entry(baseline, json_array_get(races, i), &cause))
            return error_set(error, "%s: entry %zu %s", path, i + 1, cause.message);
    }
    return true;
}

static const char *explain(const char *text, const json_error_t *problem)
{
    if (strstr(text, "\n<<<<<<<"))
        return "it holds an unresolved merge conflict";
    /* Deleting the last entry by hand often leaves a comma before the bracket. */
    size_t at = problem->position > 0 ? (size_t)problem->position - 1 : 0;
    bool closes = text[at] == ']' || text[at] == '}';
    while (at && isspace((unsigned char)text[at - 1]))
        at--;
    return closes && at && text[at - 1] == ',' ? "remove the comma before this closing bracket"
                                               : problem->text;
}

bool baseline_parse(struct baseline *baseline, const char *path, const char *text,
                    struct error *error)
{
    if (!text[strspn(text, " \t\n")])
        return error_set(error, "%s: is empty; --write-baseline makes a baseline", path);
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root)
        return error_set(error, "%s:%d: is not a valid baseline: %s", path, problem.line,
                         explain(text, &problem));
    json_array_append_new(baseline->documents, root);
    return parse_root(baseline, path, root, error);
}

/* A new object with the keys of STORED, which may be NULL. */
static json_t *object_like(json_t *stored)
{
    return stored ? json_copy(stored) : json_object();
}

static void set_or_drop(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new(object, key, value);
    else
        json_object_del(object, key);
}

static json_t *text_if_any(const char *text)
{
    return text ? json_from_text(text) : NULL;
}

static json_t *texts_if_any(const struct texts *texts)
{
    return texts->count ? json_from_texts(texts->items, texts->count) : NULL;
}

static json_t *from_user(const struct user *user)
{
    json_t *details = object_like(user->stored);
    set_or_drop(details, "role", text_if_any(role_names[user->role]));
    set_or_drop(details, "guarded", user->guarded ? json_true() : NULL);
    set_or_drop(details, "locks", texts_if_any(&user->locks));
    set_or_drop(details, "file", text_if_any(user->file));
    return details;
}

static json_t *from_entry(struct arena *arena, const struct entry *entry)
{
    text_list list = {0};
    VEC_EACH (user, entry->users)
        VEC_PUSH(list, (*user)->name);
    struct texts names = describe_texts(arena, &list);

    json_t *race = object_like(entry->stored);
    set_or_drop(race, "id", json_string(entry->id));
    if (entry->program) {
        set_or_drop(race, "kind", text_if_any(entry->kind));
        set_or_drop(race, "variable", text_if_any(entry->variable));
        set_or_drop(race, "variables", texts_if_any(&entry->variables));
        set_or_drop(race, "program", text_if_any(entry->program));
        set_or_drop(race, "package", text_if_any(entry->package));
        set_or_drop(race, "outcome", text_if_any(outcome_names[entry->outcome]));
    }
    set_or_drop(race, "users", json_from_texts(names.items, names.count));
    if (entry->program) {
        json_t *details = json_object();
        for (size_t i = 0; i < names.count; i++)
            json_object_set_new(details, names.items[i],
                                from_user(entry_user(entry, names.items[i])));
        set_or_drop(race, "details", details);
    }
    return race;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = *(const struct entry *const *)left;
    const struct entry *b = *(const struct entry *const *)right;
    const char *pairs[][2] = {{a->variable, b->variable},
                              {a->package, b->package},
                              {a->program, b->program},
                              {a->kind, b->kind},
                              {a->id, b->id}};
    int order = 0;
    for (size_t i = 0; !order && i < COUNT_OF(pairs); i++)
        order = strcmp(pairs[i][0] ? pairs[i][0] : "", pairs[i][1] ? pairs[i][1] : "");
    return order;
}

size_t baseline_write(const struct baseline *baseline, FILE *out)
{
    VEC(const struct entry *) sorted = {0};
    VEC_EACH (entry, baseline->entries)
        VEC_PUSH(sorted, *entry);
    VEC_SORT(sorted, compare_entries);

    struct arena arena = {0};
    json_t *races = json_array(), *root = object_like(json_array_get(baseline->documents, 0));
    VEC_EACH (entry, sorted)
        json_array_append_new(races, from_entry(&arena, *entry));
    json_object_set_new(root, VERSION_KEY, json_integer(FORMAT_VERSION));
    json_object_set_new(root, "races", races);
    json_print(out, root, JSON_INDENT(2));
    arena_free(&arena);
    VEC_FREE(sorted);
    return baseline->entries.count;
}
