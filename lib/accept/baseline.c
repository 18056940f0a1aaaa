#include "accept/baseline.h"

#include <ctype.h>
#include <string.h>

#include "output/json.h"

enum {
    FORMAT_VERSION = 1,
    ID_SIZE = sizeof((struct finding *)0)->id,
    MOST_NAMES = 3
};

static const char VERSION_KEY[] = "envrace_baseline";

struct entry {
    char id[ID_SIZE];
    const char *kind; /* these two are for people, and may be NULL */
    const char *variable;
    VEC(const char *) users;
    struct map known; /* the same users */
};

struct baseline {
    VEC(struct entry *) entries;
    struct map by_id;
    struct arena arena;
};

struct baseline *baseline_new(void)
{
    return must_allocate(1, sizeof(struct baseline));
}

void baseline_free(struct baseline *baseline)
{
    if (!baseline)
        return;
    VEC_EACH (entry, baseline->entries) {
        VEC_FREE((*entry)->users);
        map_free(&(*entry)->known);
    }
    VEC_FREE(baseline->entries);
    map_free(&baseline->by_id);
    arena_free(&baseline->arena);
    free(baseline);
}

static struct entry *entry_for(struct baseline *baseline, const char *id, const char *kind,
                               const char *variable)
{
    void **place = map_place(&baseline->by_id, id, strlen(id));
    if (!*place) {
        struct entry *entry = arena_allocate(&baseline->arena, 1, sizeof *entry);
        snprintf(entry->id, sizeof entry->id, "%s", id);
        entry->kind = arena_text(&baseline->arena, kind);
        entry->variable = arena_text(&baseline->arena, variable);
        VEC_PUSH(baseline->entries, entry);
        *place = entry;
    }
    return *place;
}

/* Names are kept as JSON can hold them, so that one with invalid bytes matches its stored self. */
static void add_users(struct baseline *baseline, struct entry *entry, const char *const *names,
                      size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = inert_utf8(&baseline->arena, names[i]);
        void **place = map_place(&entry->known, name, strlen(name));
        if (!*place)
            VEC_PUSH(entry->users, arena_text(&baseline->arena, name));
        *place = entry;
    }
}

void baseline_add(struct baseline *baseline, const struct finding *finding)
{
    struct entry *entry =
        entry_for(baseline, finding->id, labels_kind(finding->kind), finding->variable);
    add_users(baseline, entry, finding->users.items, finding->users.count);
    add_users(baseline, entry, finding->parties.items, finding->parties.count);
}

void baseline_merge(struct baseline *baseline, const struct baseline *from)
{
    VEC_EACH (other, from->entries) {
        struct entry *entry = entry_for(baseline, (*other)->id, (*other)->kind, (*other)->variable);
        add_users(baseline, entry, (*other)->users.items, (*other)->users.count);
    }
}

static bool parse_entry(struct baseline *baseline, const json_t *race, struct error *error)
{
    const char *typed = json_string_value(json_object_get(race, "id"));
    if (!typed)
        return error_set(error, "has no \"id\" string");
    typed += strspn(typed, " \t");
    size_t length = strspn(typed, "0123456789abcdefABCDEF");
    if (!length || length >= ID_SIZE || typed[length + strspn(typed + length, " \t")])
        return error_set(error, "has the id '%.40s'; ids look like 3f9a1c", typed);
    char id[ID_SIZE] = {0};
    for (size_t i = 0; i < length; i++)
        id[i] = (char)tolower((unsigned char)typed[i]);

    const json_t *users = json_object_get(race, "users");
    if (!json_is_array(users))
        return error_set(error, "has no \"users\" list");
    struct entry *entry = entry_for(baseline, id, json_string_value(json_object_get(race, "kind")),
                                    json_string_value(json_object_get(race, "variable")));
    for (size_t i = 0; i < json_array_size(users); i++) {
        const char *name = json_string_value(json_array_get(users, i));
        if (!name)
            return error_set(error, "has something other than a name among its \"users\"");
        add_users(baseline, entry, &name, 1);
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

bool baseline_parse(struct baseline *baseline, const char *path, const char *text,
                    struct error *error)
{
    if (!text[strspn(text, " \t\n")])
        return error_set(error, "%s: is empty; --write-baseline makes a baseline", path);
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root)
        return error_set(error, "%s:%d: is not a valid baseline: %s", path, problem.line,
                         strstr(text, "\n<<<<<<<") ? "it holds an unresolved merge conflict"
                                                   : problem.text);
    bool parsed = parse_root(baseline, path, root, error);
    json_decref(root);
    return parsed;
}

static const struct entry *find(const struct baseline *baseline, const char *id)
{
    return map_get(&baseline->by_id, id, strlen(id));
}

static struct texts new_parties(const struct entry *entry, const struct finding *finding,
                                struct arena *arena)
{
    struct texts found = {
        (const char **)arena_allocate(arena, finding->parties.count, sizeof(const char *)), 0};
    for (size_t i = 0; i < finding->parties.count; i++) {
        const char *name = inert_utf8(arena, finding->parties.items[i]);
        if (!map_get(&entry->known, name, strlen(name)))
            found.items[found.count++] = name;
    }
    return found;
}

bool baseline_accepts(const struct baseline *baseline, const struct finding *finding)
{
    const struct entry *entry = find(baseline, finding->id);
    struct arena arena = {0};
    bool accepted = entry && !new_parties(entry, finding, &arena).count;
    arena_free(&arena);
    return accepted;
}

static void remember_ids(struct map *ids, const struct finding *findings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *map_place(ids, findings[i].id, strlen(findings[i].id)) = ids;
}

void baseline_review(const struct baseline *baseline, struct report *report)
{
    struct labels labels = {.report = report};
    VEC_EACH (finding, report->findings) {
        const struct entry *entry = find(baseline, finding->id);
        if (!entry)
            continue;
        struct texts joined = new_parties(entry, finding, &labels.arena);
        if (joined.count)
            VEC_PUSH(report->notes,
                     arena_format(&report->arena, "race %s is in the baseline, but %s %s new to it",
                                  finding->id, labels_list(&labels, &joined, MOST_NAMES),
                                  joined.count == 1 ? "is" : "are"));
    }
    arena_free(&labels.arena);
    if (!report->complete)
        return;

    struct map present = {0};
    remember_ids(&present, report->findings.items, report->findings.count);
    remember_ids(&present, report->suspects.items, report->suspects.count);
    remember_ids(&present, report->accepted.items, report->accepted.count);
    VEC_EACH (item, baseline->entries) {
        const struct entry *entry = *item;
        if (!map_get(&present, entry->id, strlen(entry->id)))
            VEC_PUSH(report->notes,
                     arena_format(&report->arena,
                                  "baseline entry %s (%s) is fixed, or its tests did not run; "
                                  "--write-baseline drops it",
                                  entry->id, entry->variable ? entry->variable : "no variable"));
    }
    map_free(&present);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = *(const struct entry *const *)left;
    const struct entry *b = *(const struct entry *const *)right;
    int order = strcmp(a->variable ? a->variable : "", b->variable ? b->variable : "");
    return order ? order : strcmp(a->id, b->id);
}

size_t baseline_write(const struct baseline *baseline, FILE *out)
{
    VEC(const struct entry *) sorted = {0};
    VEC_EACH (entry, baseline->entries)
        VEC_PUSH(sorted, *entry);
    VEC_SORT(sorted, compare_entries);

    json_t *races = json_array();
    VEC_EACH (item, sorted) {
        const struct entry *entry = *item;
        VEC(const char *) users = {0};
        VEC_EACH (user, entry->users)
            VEC_PUSH(users, *user);
        VEC_SORT(users, compare_names);
        json_array_append_new(races, json_pack("{ss so so so}", "id", entry->id, "kind",
                                               json_from_text(entry->kind), "variable",
                                               json_from_text(entry->variable), "users",
                                               json_from_texts(users.items, users.count)));
        VEC_FREE(users);
    }
    json_print(out, json_pack("{si so}", VERSION_KEY, FORMAT_VERSION, "races", races),
               JSON_INDENT(2));
    VEC_FREE(sorted);
    return baseline->entries.count;
}
