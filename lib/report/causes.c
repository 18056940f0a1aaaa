#include "report/causes.h"

#include "report/advice/advice.h"
#include "report/advice/fix.h"
#include "report/advice/serial_keys.h"
#include "report/findings/hazard.h"
#include "report/findings/sentences.h"
#include "report/hints.h"

/* One finding while the groups form. */
struct node {
    struct finding *finding;
    struct fix fix;
    struct node *parent; /* NULL for the one that stands for its group */
};

struct grouping {
    struct node *nodes;
    size_t count;
    struct map first_by_tie;
    struct arena arena;
};

static struct node *root_of(struct node *node)
{
    while (node->parent) {
        if (node->parent->parent)
            node->parent = node->parent->parent;
        node = node->parent;
    }
    return node;
}

/* Findings of one program and kind of fix that have NAME as their SORT of tie are one cause. */
static void tie(struct grouping *grouping, struct node *node, const char *sort, const char *name)
{
    enum fix_kind kind = node->fix.kind == FIX_USE_LOCK ? FIX_ADD_LOCK : node->fix.kind;
    const char *key = arena_format(&grouping->arena, "%d %s %zu %s%s", (int)kind, sort,
                                   strlen(name), name, node->finding->program);
    void **first = map_place(&grouping->first_by_tie, key, strlen(key));
    if (!*first)
        *first = node;
    struct node *one = root_of(*first), *other = root_of(node);
    if (one < other)
        other->parent = one;
    else if (other < one)
        one->parent = other;
}

static const char *lock_tie(struct arena *arena, const struct lock_ref *lock)
{
    return arena_format(arena, "%s(%s)", lock->name, lock->key ? lock->key : "");
}

/* Tests that leave changes through one helper are cured in that helper. */
static void tie_by_line(struct grouping *grouping, struct node *node,
                        const struct report_access *write)
{
    const struct frame *frame = fix_inner_frame(write);
    if (frame)
        tie(grouping, node, "line",
            frame->file && frame->line
                ? arena_format(&grouping->arena, "%s:%u", frame->file, frame->line)
                : arena_format(&grouping->arena, "%llx", (unsigned long long)frame->address));
}

static bool is_held(const struct finding *finding, const struct lock_ref *lock)
{
    for (size_t i = 0; i < finding->member_count; i++) {
        const struct lock_ref *held = fix_find_lock(&finding->members[i].locks, lock);
        if (held && held->certain)
            return true;
    }
    return false;
}

static void tie_node(struct grouping *grouping, struct node *node)
{
    const struct fix *fix = &node->fix;
    /* A lock that is only borrowed from elsewhere in the suite ties nothing together. */
    if (fix->kind == FIX_USE_LOCK && is_held(node->finding, fix->lock))
        tie(grouping, node, "lock", lock_tie(&grouping->arena, fix->lock));
    /* A memory race is named after what is read, which no fix changes. */
    if (node->finding->kind != RACE_MEMORY)
        tie(grouping, node, "resource", node->finding->variable);
    for (size_t i = 0; i < fix->site_count; i++) {
        const struct fix_site *site = &fix->sites[i];
        if (fix_is_locking(fix->kind) ? site->writes && site->racing : site->need != NEED_NOTHING)
            tie(grouping, node, "party", site->party);
        if (site->need == NEED_RESTORE)
            tie_by_line(grouping, node, site->access);
    }
}

static bool has_writer(const struct fix *fix, const char *party)
{
    for (size_t i = 0; i < fix->site_count && fix->sites[i].writes; i++) {
        if (strcmp(fix->sites[i].party, party) == 0)
            return true;
    }
    return false;
}

static bool covers_writers(const struct fix *wide, const struct fix *narrow)
{
    for (size_t i = 0; i < narrow->site_count && narrow->sites[i].writes; i++) {
        if (narrow->sites[i].racing && !has_writer(wide, narrow->sites[i].party))
            return false;
    }
    return true;
}

/* Writers that must change anyway take their lesser races with them. */
static void follow_changed_writers(struct grouping *grouping)
{
    struct node *end = grouping->nodes + grouping->count;
    for (const struct node *wide = grouping->nodes; wide < end; wide++) {
        if (wide->fix.kind != FIX_CHANGE_WRITER)
            continue;
        for (struct node *node = grouping->nodes; node < end; node++) {
            if (fix_is_locking(node->fix.kind) && !node->finding->by_thread &&
                strcmp(node->finding->program, wide->finding->program) == 0 &&
                covers_writers(&wide->fix, &node->fix))
                node->fix.kind = FIX_CHANGE_WRITER;
        }
    }
}

static bool shares_a_write(const struct node *leak, const struct node *race)
{
    if (!fix_is_locking(race->fix.kind) || race->finding->kind == RACE_MEMORY ||
        strcmp(leak->finding->program, race->finding->program) != 0 ||
        strcmp(leak->finding->variable, race->finding->variable) != 0)
        return false;
    for (size_t i = 0; i < leak->fix.site_count; i++) {
        const struct fix_site *site = &leak->fix.sites[i];
        if (site->need == NEED_RESTORE && has_writer(&race->fix, site->party))
            return true;
    }
    return false;
}

/* A write that races while its test runs, and leaks after it, is one mistake. A group of leaks
 * joins only one other group, since two groups may have two locks. */
static void join_leaks(struct grouping *grouping)
{
    struct node *end = grouping->nodes + grouping->count;
    for (struct node *leak = grouping->nodes; leak < end; leak++) {
        for (struct node *race = grouping->nodes;
             race < end && root_of(leak)->fix.kind == FIX_RESTORE; race++) {
            if (shares_a_write(leak, race))
                root_of(leak)->parent = root_of(race);
        }
    }
}

static int compare_races(const void *left, const void *right)
{
    const struct finding *a = *(const struct finding *const *)left,
                         *b = *(const struct finding *const *)right;
    int order = COMPARE(finding_severity(b), finding_severity(a));
    return order ? order : COMPARE(a, b);
}

static int compare_causes(const void *left, const void *right)
{
    return compare_races(((const struct cause *)left)->races, ((const struct cause *)right)->races);
}

/* Its own parties' share of FIX. */
static void advise(struct report *report, struct finding *finding, const struct fix *fix)
{
    const struct finding *race = finding;
    struct arena scratch = {0};
    struct fix share = fix_plan(&scratch, report, fix->kind, fix->lock, &race, 1);
    finding->fix = advice_for(&report->arena, &share, &race, 1);
    arena_free(&scratch);
}

typedef VEC(const struct finding *) finding_refs;

/* One fix of KIND for RACES, which it sorts. Returns the fix as a sentence. */
static const char *plan(struct report *report, enum fix_kind kind, finding_refs *races,
                        struct fix *fix)
{
    vec_sort(races->items, races->count, sizeof(const struct finding *), compare_races);
    const struct lock_ref *lock = fix_choose_lock(report, races->items, races->count);
    kind = kind == FIX_ADD_LOCK && lock ? FIX_USE_LOCK : kind;
    *fix = fix_plan(&report->arena, report, kind, lock, races->items, races->count);
    VEC_EACH (race, *races)
        advise(report, &report->findings.items[*race - report->findings.items], fix);
    return advice_for(&report->arena, fix, races->items, races->count);
}

/* Whether FIX leaves nothing for RESTORING to put back. */
static bool ends_the_changes(const struct fix *fix, const struct fix *restoring)
{
    return fix->kind == FIX_CHANGE_WRITER && covers_writers(fix, restoring);
}

static void name_cause(struct arena *arena, struct cause *cause)
{
    text_list resources = {0}, parties = {0}, writers = {0};
    for (size_t r = 0; r < cause->race_count; r++) {
        const struct finding *race = cause->races[r];
        VEC_PUSH(resources, race->variable);
        for (size_t i = 0; i < race->member_count; i++) {
            const struct member *member = &race->members[i];
            if (member_counts(member))
                VEC_PUSH(parties, member->party);
            if (member_counts(member) && member->writes)
                VEC_PUSH(writers, member->party);
        }
    }
    cause->resources = describe_texts(arena, &resources);
    cause->parties = describe_texts(arena, &parties);
    cause->writer_count = describe_texts(arena, &writers).count;
    sentences_explain_cause(arena, cause);
}

static struct cause gather_cause(struct report *report, struct grouping *grouping,
                                 struct node *root)
{
    struct arena *arena = &report->arena;
    finding_refs races = {0}, leaks = {0};
    for (struct node *node = grouping->nodes; node < grouping->nodes + grouping->count; node++) {
        if (root_of(node) != root)
            continue;
        if (node->fix.kind == FIX_RESTORE && root->fix.kind != FIX_RESTORE)
            VEC_PUSH(leaks, node->finding);
        else
            VEC_PUSH(races, node->finding);
    }
    struct cause cause = {0};
    cause.advice = plan(report, root->fix.kind, &races, &cause.fix);
    if (leaks.count) {
        const char *restore = plan(report, FIX_RESTORE, &leaks, &cause.restoring);
        bool is_left_to_hand = cause.fix.plan && cause.fix.plan->first_by_hand;
        if (!is_left_to_hand && !ends_the_changes(&cause.fix, &cause.restoring))
            cause.advice = arena_format(arena, "%s; also %s", cause.advice, restore);
    }
    VEC_EACH (leak, leaks)
        VEC_PUSH(races, *leak);
    vec_sort(races.items, races.count, sizeof(const struct finding *), compare_races);
    cause.races = arena_copy(arena, races.items, races.count, sizeof(const struct finding *));
    cause.race_count = races.count;
    cause.severity = finding_severity(cause.races[0]);
    cause.riskiest = hazard_riskiest(cause.races, cause.race_count);
    name_cause(arena, &cause);
    VEC_FREE(races);
    VEC_FREE(leaks);
    return cause;
}

void causes_find(struct report *report)
{
    struct arena *arena = &report->arena;
    serial_keys_find(report);
    struct grouping grouping = {.count = report->findings.count};
    grouping.nodes = arena_allocate(&grouping.arena, grouping.count, sizeof *grouping.nodes);
    for (size_t i = 0; i < grouping.count; i++) {
        struct finding *finding = &report->findings.items[i];
        grouping.nodes[i] =
            (struct node){.finding = finding, .fix = fix_choose(&grouping.arena, report, finding)};
    }
    follow_changed_writers(&grouping);
    for (size_t i = 0; i < grouping.count; i++)
        tie_node(&grouping, &grouping.nodes[i]);
    join_leaks(&grouping);

    report->causes = arena_allocate(arena, grouping.count, sizeof *report->causes);
    report->cause_count = 0;
    for (size_t i = 0; i < grouping.count; i++) {
        if (!grouping.nodes[i].parent)
            report->causes[report->cause_count++] =
                gather_cause(report, &grouping, &grouping.nodes[i]);
    }
    vec_sort(report->causes, report->cause_count, sizeof *report->causes, compare_causes);

    VEC_EACH (suspect, report->suspects) {
        struct fix fix = fix_choose(&grouping.arena, report, suspect);
        advise(report, suspect, &fix);
    }
    map_free(&grouping.first_by_tie);
    arena_free(&grouping.arena);
    hints_give(report);
}
