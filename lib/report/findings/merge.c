#include "report/findings/merge.h"

#include "report/findings/finding.h"
#include "report/findings/members.h"
#include "report/programs.h"

enum {
    MOST_MERGED_PARTIES = 48
};

enum section {
    SECTION_GUARDED,
    SECTION_SUSPECTS,
    SECTION_FINDINGS
};

static enum section section_of(const struct finding *finding)
{
    if (finding->verdict == VERDICT_GUARDED)
        return SECTION_GUARDED;
    return finding->is_suspect ? SECTION_SUSPECTS : SECTION_FINDINGS;
}

static int weight_of(const struct finding *finding)
{
    bool crashed = false;
    for (size_t i = 0; i < finding->access_count; i++)
        crashed |= finding->accesses[i].crashed;
    return (int)section_of(finding) * 64 + (finding->fails || crashed) * 32 +
           (finding->hazard == HAZARD_CRASH) * 4 + (int)finding->evidence;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = COMPARE(weight_of(b), weight_of(a));
    order = order ? order : strcmp(a->variable, b->variable);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : strcmp(a->id, b->id);
    return order ? order : strcmp(a->title, b->title);
}

static bool has_party(const struct finding *finding, const char *party)
{
    for (size_t i = 0; i < finding->parties.count; i++) {
        if (strcmp(finding->parties.items[i], party) == 0)
            return true;
    }
    return false;
}

/* So that the report shows the lines of parties that only OTHER saw, up to a readable number. */
static void add_accesses(struct arena *arena, struct finding *kept, const struct finding *other)
{
    if (kept->parties.count >= MOST_MERGED_PARTIES)
        return;
    struct report_access *all =
        arena_allocate(arena, kept->access_count + other->access_count, sizeof *all);
    memcpy(all, kept->accesses, kept->access_count * sizeof *all);
    for (size_t i = 0; i < other->access_count; i++) {
        if (!has_party(kept, other->accesses[i].party))
            all[kept->access_count++] = other->accesses[i];
    }
    kept->accesses = all;
}

/* The same race from another shard, process or build of one program. */
static void merge(struct arena *arena, struct finding *kept, struct finding other)
{
    if (weight_of(&other) > weight_of(kept)) {
        struct finding weaker = *kept;
        *kept = other;
        other = weaker;
    }
    if (section_of(&other) == section_of(kept)) {
        add_accesses(arena, kept, &other);
        members_merge(arena, kept, &other);
        kept->parties = texts_unite(arena, kept->parties, other.parties);
    }
    kept->users = texts_unite(arena, kept->users, other.users);
    kept->variables = texts_unite(arena, kept->variables, other.variables);
}

/* Six digits can collide, which must not merge two variables. */
static const char *race_key(struct arena *arena, const struct finding *finding)
{
    return arena_format(arena, "%s %d %s", finding->id, (int)finding->kind, finding->variable);
}

static const char *program_title(struct arena *arena, const struct finding *finding)
{
    return programs_title(arena, programs_name(arena, finding->program), finding->package);
}

/* Tests of the same names in two programs give one id. Each race needs its own fix. */
static void tell_twins_apart(struct report *report, struct finding *const *all, size_t count)
{
    struct map first = {0}, has_twin = {0};
    for (size_t i = 0; i < count; i++) {
        const char *key = race_key(&report->arena, all[i]);
        void **place = map_place(&first, key, strlen(key));
        if (*place)
            *map_place(&has_twin, key, strlen(key)) = all[i];
        *place = all[i];
    }
    for (size_t i = 0; i < count; i++) {
        const char *key = race_key(&report->arena, all[i]);
        if (map_get(&has_twin, key, strlen(key)))
            all[i]->title = arena_format(&report->arena, "%s, in %s", all[i]->title,
                                         program_title(&report->arena, all[i]));
    }
    map_free(&first);
    map_free(&has_twin);
}

void merge_findings(struct report *report, const struct finding *findings, size_t count)
{
    VEC(struct finding *) all = {0};
    struct map by_id = {0};
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = &findings[i];
        const char *key = arena_format(&report->arena, "%s\n%s", race_key(&report->arena, finding),
                                       program_title(&report->arena, finding));
        void **place = map_place(&by_id, key, strlen(key));
        if (*place) {
            merge(&report->arena, *place, *finding);
        } else {
            *place = arena_copy(&report->arena, finding, 1, sizeof *finding);
            VEC_PUSH(all, *place);
        }
    }
    tell_twins_apart(report, all.items, all.count);
    VEC_EACH (finding, all) {
        if (section_of(*finding) == SECTION_FINDINGS)
            VEC_PUSH(report->findings, **finding);
        else if (section_of(*finding) == SECTION_SUSPECTS)
            VEC_PUSH(report->suspects, **finding);
        else
            VEC_PUSH(report->guarded, **finding);
    }
    VEC_SORT(report->findings, compare_findings);
    VEC_SORT(report->suspects, compare_findings);
    VEC_SORT(report->guarded, compare_findings);
    VEC_FREE(all);
    map_free(&by_id);
}
